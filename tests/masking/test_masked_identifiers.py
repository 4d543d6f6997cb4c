"""A build says so when a value that one tool needs is masked in another's reply."""

import pytest

from tests.support import mcpgen, operation, rest_spec, write_files

REPLY = {"type": "object", "properties": {"token": {"type": "string"}}}
DECLARED = {"200": {"description": "ok", "content": {"application/json": {"schema": REPLY}}}}


@pytest.mark.parametrize(
    ("argument", "is_declared", "reveal", "named"),
    [
        ("invite_token", True, [], "token"),
        ("invite_token", False, [], "invite_token"),
        ("invite_token", True, ["token"], None),
        ("page_token", True, [], None),
    ],
)
def test_the_fix_is_named_at_build(tmp_path, argument, is_declared, reveal, named):
    operations = {
        "GET /invite": operation("invite"),
        "GET /guest": operation("guest", query={argument: "string"}, required=[argument]),
    }
    if is_declared:
        operations = {key: each | {"responses": DECLARED} for key, each in operations.items()}
    source = {"openapi": "a.json", "url": "http://127.0.0.1:1"}
    overlay = {"name": "shop", "mask": {"reveal": reveal}, "sources": {"api": source}}
    write_files(tmp_path, {"a.mcpgen.yaml": overlay, "a.json": rest_spec(operations)})
    result = mcpgen("build", tmp_path, "-o", tmp_path / "out", "--strict")
    assert result.exit_code == 0, result.output
    assert ("[masked-identifier]" in result.output) == bool(named)
    assert not named or f"add {named} to `mask.reveal`" in result.output
