"""What particular hosts need of a server."""

import json

import mcp_types as types
import pytest

from tests.support import ERAS, build, mcpgen, rest_spec, serve

pytestmark = pytest.mark.slow

SPEC = rest_spec({"GET /logo": "logo", "POST /save": "save", "DELETE /all": "purge"})
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
HOOKS = """\
import asyncio

def after_call(call, data):
    if call.tool == "purge":
        return call.deadline - asyncio.get_running_loop().time()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, running_upstream):
    source = {"openapi": "a.json", "url": running_upstream.url, "limits": {"timeout": "long"}}
    overlay = {"name": "s", "prefix": "", "policy": {"danger": "confirm"}, "sources": {"a": source}}
    folder = build(tmp_path_factory.mktemp("hosts"), overlay, {"a.json": SPEC})
    (folder / "hooks.py").write_text(HOOKS, encoding="utf-8")
    return folder


@pytest.mark.parametrize("era", ERAS)
def test_the_confirmation_has_a_field_and_a_bare_accept_still_counts(folder, upstream, era):
    answers = [{"confirm": False}, {"confirm": "false"}, {"confirm": True}, {}, None]
    unsent, forms = iter(answers), []

    async def answer(context, params):
        forms.append(params.requested_schema)
        return types.ElicitResult(action="accept", content=next(unsent))

    with serve(folder, era, elicitation_callback=answer) as shop:
        assert ["data" in shop.call("save") for _ in answers] == [False, False, True, True, True]
    assert len(upstream.requests) == 3
    assert forms[0]["required"] == ["confirm"]
    assert forms[0]["properties"]["confirm"]["type"] == "boolean"


@pytest.mark.parametrize(
    ("name", "era", "keeps_it"),
    [
        ("codex-mcp-client", "modern", False),
        ("claude-code", "legacy", False),
        ("x", "modern", True),
    ],
)
def test_structured_content_gives_way_to_a_file_where_it_would_hide_it(
    folder, upstream, name, era, keeps_it
):
    with serve(folder, era, client_info=types.Implementation(name=name, version="1")) as shop:
        assert shop.raw("logo").structured_content == {"data": {"ok": True}}
        upstream.reset(lambda request: (200, PNG, {"Content-Type": "image/png"}))
        result = shop.raw("logo")
    assert [block.type for block in result.content] == ["text", "image"]
    assert result.structured_content == (json.loads(result.content[0].text) if keeps_it else None)


def test_the_command_line_tells_write_from_danger(folder):
    risks = dict(line.split()[:2] for line in mcpgen("tools", folder).stdout.splitlines())
    assert [risks[name] for name in ("logo", "save", "purge")] == ["read", "write", "danger"]


def test_a_long_call_ends_before_claude_desktop_gives_up(folder, upstream):
    snippet = json.loads(mcpgen("register", folder, "--client", "claude-desktop").stdout)
    with serve(folder, env=snippet["mcpServers"]["s"]["env"]) as shop:
        token = shop.error("purge")["confirm_token"]
        seconds_left = shop.data("purge", {"confirm_token": token})
    assert 10 < seconds_left <= 55
