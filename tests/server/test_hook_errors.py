"""An exception in hooks.py is the hook's failure, and says what was sent."""

import pytest

from tests.support import build, operation, rest_spec, serve
from tests.support.serving import audit_lines, log_file

FIELDS = {"fail": "string"}
SPEC = rest_spec(
    {"GET /stock": operation("stock", query=FIELDS), "POST /ship": operation("ship", body=FIELDS)}
)
HOOKS = """\
import sys

from _runtime import tool


def fail_in(place, call):
    if call.arguments.get("fail") == place:
        raise KeyError("sku")


def before_call(call):
    fail_in("before_call", call)
    if call.arguments.get("fail") == "exit":
        sys.exit(3)


async def before_send(call, request):
    fail_in("before_send", call)


def after_call(call, data):
    fail_in("after_call", call)


@tool(risk="read")
def divide(call):
    return 1 / 0


@tool()
async def ship_and_divide(call):
    await call.call_tool("ship", {})
    return 1 / 0


@tool()
async def ship_twice(call):
    await call.call_tool("ship", {})
    await call.call_tool("ship", {"fail": "before_send"})
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, running_upstream):
    source = {"openapi": "a.json", "url": running_upstream.url, "breaker": {"failures": 1}}
    overlay = {"name": "s", "prefix": "", "policy": {"write": "allow"}, "sources": {"a": source}}
    folder = build(tmp_path_factory.mktemp("hook-errors"), overlay, {"a.json": SPEC})
    (folder / "hooks.py").write_text(HOOKS, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def shop(folder):
    with serve(folder) as session:
        yield session


@pytest.mark.parametrize("tool", ["stock", "ship"])
@pytest.mark.parametrize("hook", ["before_call", "before_send", "after_call"])
def test_the_error_names_the_hook_and_leaves_the_source_in_use(shop, folder, upstream, hook, tool):
    error = shop.error(tool, {"fail": hook})
    message, was_sent = error["message"], hook == "after_call"
    assert error["code"] == audit_lines(folder)[-1]["status"] == "hook_error"
    assert f"{hook} in the server's hooks.py failed at line 8: KeyError: 'sku'" in message
    assert len(upstream.requests) == was_sent
    assert ("Nothing was sent" in message) == (not was_sent)
    assert ("The change itself was made" in message) == (was_sent and tool == "ship")
    assert f"{hook} in hooks.py failed" in log_file(folder).read_text(encoding="utf-8")
    assert shop.data(tool) == {"ok": True}


def test_a_hook_that_exits_does_not_end_the_server(shop):
    assert "SystemExit" in shop.error("stock", {"fail": "exit"})["message"]
    assert shop.data("stock") == {"ok": True}


@pytest.mark.parametrize(
    ("tool", "code"), [("divide", "hook_error"), ("ship_and_divide", "outcome_unknown")]
)
def test_an_extra_tool_that_fails_is_named(shop, tool, code):
    error = shop.error(tool)
    assert error["code"] == code
    assert f"{tool} in the server's hooks.py failed at line" in error["message"]


def test_an_extra_tool_that_stops_half_way_says_what_it_had_changed(shop, upstream):
    assert "after it had made changes with ship" in shop.error("ship_twice")["message"]
    assert len(upstream.requests) == 1
