"""Nothing reaches an upstream but through the consent step, not even the rest of an old call."""

import ast
from pathlib import Path

import pytest

from mcpgen import runtime
from tests.server.test_paging import SPEC, overlay, page, scripted
from tests.support import build, serve

pytestmark = pytest.mark.slow

RUNTIME = Path(runtime.__file__).parent


def files_that_call(name):
    return {
        path.relative_to(RUNTIME).as_posix()
        for path in RUNTIME.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == name
    }


@pytest.mark.parametrize(
    ("stage", "maker"),
    [
        ("Allowed", "call/registry.py"),
        ("Validated", "guards/arguments.py"),
        ("PreparedCall", "call/preparing.py"),
        ("AdmittedCall", "guards/consent.py"),
        # Its own methods: for a login that an admitted call needs, and for the `check` command.
        ("Admitted", "model/backend.py"),
    ],
)
def test_only_its_own_step_makes_each_stage(stage, maker):
    assert files_that_call(stage) == {maker}


def confirmed(session, tool):
    token = session.error(tool)["confirm_token"]
    return session.call(tool, {"confirm_token": token})


@pytest.mark.parametrize(
    ("before", "after", "refusal"),
    [
        ({}, {"risk": "write"}, "is no longer a read"),
        ({}, {"risk": "write", "policy": "allow"}, "is no longer a read"),
        ({}, {"policy": "confirm"}, "now has the policy confirm"),
        ({"policy": "confirm"}, {"policy": "approve"}, "now has the policy approve"),
        ({"policy": "confirm"}, {"policy": "confirm"}, None),
        ({"policy": "confirm"}, {}, None),
    ],
)
def test_an_old_more_goes_on_only_under_the_terms_of_its_first_call(
    tmp_path, upstream, before, after, refusal
):
    upstream.reset(scripted(page(1, next="?page=2"), page(2)))
    env = {"URL": upstream.url}
    with serve(build(tmp_path, overlay({"plain": before}), {"a.json": SPEC}), env=env) as session:
        more = (confirmed(session, "plain") if before else session.call("plain"))["more"]
    with serve(build(tmp_path, overlay({"plain": after})), env=env) as session:
        if refusal:
            error = session.error(more["tool"], more["arguments"])
            assert error["code"] == "forbidden" and refusal in error["message"]
        else:
            assert session.data(more["tool"], more["arguments"])
    assert len(upstream.requests) == (1 if refusal else 2)
