"""Reads that ask the host nothing skip the SDK's event stream, and lose none of what it gave."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import mcp_types as types
import pytest

from tests.support import build, connect, operation, rest_spec, serve_http
from tests.support.serving import audit_lines, wait_until

from .team import TOKENS, Team, bearer, events, message, new_http
from .test_resuming import follow

READ = message("tools/call", 7, name="shop_read")
BOTH = {"Accept": "application/json, text/event-stream"}
HOOKS = """
import gc

from _runtime import tool


@tool(risk="read")
async def kept(call):
    "How many requests in memory hold the word."
    gc.collect()
    requests = [each for each in gc.get_objects() if type(each).__name__ == "Request"]
    return sum(b"forget-me" in each.scope["body"] for each in requests)
"""
ERAS = pytest.mark.parametrize("era", ["legacy", "modern"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shop):
    tools = {"secret": {"policy": "confirm"}, "note": {"policy": "allow"}}
    source = {"openapi": "a.json", "url": shop.url, "tools": tools}
    writes = {"POST /save": "save", "POST /note": "note"}
    spec = rest_spec({"GET /read": "read", "GET /secret": "secret", **writes})
    overlay = {"name": "shop", "policy": {"write": "confirm"}, "sources": {"api": source}}
    built = build(tmp_path_factory.mktemp("plain"), overlay, {"a.json": spec})
    (built / "hooks.py").write_text(HOOKS)
    return built


@pytest.fixture(scope="module")
def server(folder):
    with serve_http(folder, "--stream-seconds", "0.4") as running:
        yield Team(running.url)


@pytest.fixture
def release(upstream):
    event = threading.Event()
    upstream.reset(lambda _: event.wait(30) and {"name": "旺财"})
    yield event
    event.set()


def test_a_legacy_session_gets_its_answer_as_an_event(server, release):
    release.set()
    with server.legacy_session("ann") as http:
        response = http.post(server.url, json=READ, headers=BOTH)
        assert response.headers["Mcp-Session-Id"] == http.headers["Mcp-Session-Id"]
    assert response.headers["Content-Type"].startswith("text/event-stream")
    *_, (_, answer) = events(response.iter_lines())
    assert (answer["id"], answer["result"]["structuredContent"]) == (7, {"data": {"name": "旺财"}})


def test_a_later_modern_read_is_answered_and_judged_as_the_first(server, upstream, release):
    release.set()
    own = BOTH | {"Mcp-Param-Unused": "1"}  # No other test's call has gone before with these.
    first, later = (server.post(own, "tools/call", name="shop_read") for _ in range(2))
    assert (first.content, first.headers["Content-Type"]) == (later.content, "application/json")
    assert later.json()["result"]["structuredContent"] == {"data": {"name": "旺财"}}
    faults = [{"Mcp-Name": "shop_save"}, {"Mcp-Method": "ping"}, {"Content-Type": "text/plain"}]
    refusals = [server.post(own | fault, "tools/call", name="shop_read") for fault in faults]
    assert all(refusal.is_client_error for refusal in refusals)
    assert len(upstream.requests) == 2


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("shop_note", {"password": "forget-me"}), ("shop_read", {"forget-me" * 20_000: 1})],
    ids=["a write", "a long read"],
)
def test_only_a_short_reads_request_stays_in_memory(server, tool, arguments):
    own = BOTH | {"Mcp-Param-Unused": "2"}
    assert server.post(own, "tools/call", name=tool, arguments=arguments).is_success
    kept = server.post(own, "tools/call", name="kept").json()["result"]["structuredContent"]
    assert kept == {"data": 0}


def test_an_unknown_session_is_still_not_found(server):
    with new_http(headers=BOTH) as http:
        response = http.post(server.url, json=READ, headers={"Mcp-Session-Id": "gone"})
    assert (response.status_code, response.json()["error"]["message"]) == (404, "Session not found")


def test_a_slow_read_can_be_resumed_without_calling_again(server, upstream, release):
    with server.legacy_session("ann") as http:
        http.headers.update(BOTH)
        with http.stream("POST", server.url, json=READ) as response:
            last, _ = next(events(response.iter_lines()))
        release.set()
        answer = follow(server, http, last)[-1]
    assert answer["result"]["structuredContent"] == {"data": {"name": "旺财"}}
    assert len(upstream.requests) == 1


@ERAS
def test_a_slow_read_reports_progress(server, release, era):
    async def note(done, total, text):
        release.set()

    with connect(server.url, era) as session:
        assert session.data("shop_read", progress_callback=note) == {"name": "旺财"}


def test_each_call_of_a_session_hears_only_its_own_progress(server, release):
    def first_report(number):
        name = "shop_read" if number % 2 else "shop_note"
        call = message("tools/call", number, name=name, _meta={"progressToken": number})
        with http.stream("POST", server.url, json=call, headers=BOTH) as response:
            return next(data for _, data in events(response.iter_lines()) if data)["params"]

    # The streams of this version stay open.
    with server.legacy_session("ann", "2025-06-18") as http, ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(first_report, range(1, 5)))
    assert [report["progressToken"] for report in reports] == [1, 2, 3, 4]


def test_a_slow_read_reports_progress_without_sessions(folder, release):
    async def note(done, total, text):
        release.set()

    with serve_http(folder, "--stateless") as running, connect(running.url, "legacy") as session:
        assert session.data("shop_read", progress_callback=note) == {"name": "旺财"}


@ERAS
def test_a_read_can_be_cancelled(server, folder, upstream, release, era):
    with connect(server.url, era) as session:
        waiting, upstream.answer = upstream.answer, lambda _: {}
        session.data("shop_read")
        upstream.reset(waiting)
        before = len(audit_lines(folder))
        call = session.portal.start_task_soon(session.client.call_tool, "shop_read", {})
        wait_until(lambda: upstream.requests)
        call.cancel()
        with pytest.raises(CancelledError):
            call.result()
        wait_until(lambda: audit_lines(folder)[before:])
    assert audit_lines(folder)[-1]["status"] == "cancelled"


def test_without_sessions_a_read_ends_when_its_client_leaves(folder, upstream, release):
    before = len(audit_lines(folder))
    with serve_http(folder, "--stateless") as running, new_http(headers=BOTH) as http:
        with http.stream("POST", running.url, json=READ):
            wait_until(lambda: upstream.requests)
        wait_until(lambda: audit_lines(folder)[before:])
        release.set()
    assert audit_lines(folder)[-1]["status"] == "cancelled"


@ERAS
@pytest.mark.parametrize("tool", ["shop_secret", "shop_save"])
def test_a_gated_call_still_asks_on_the_same_connection(server, release, era, tool):
    release.set()
    questions = []

    async def user(context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept")

    with connect(server.url, era, elicitation_callback=user) as session:
        for name in ("shop_read", tool, "shop_read"):
            assert session.data(name) == {"name": "旺财"}
    assert [question.partition("?")[0] for question in questions] == [f"Allow {tool}"]


def test_a_later_modern_read_is_its_own_callers(tmp_path, upstream):
    tokens = [{"token": token, "user": user} for user, token in TOKENS.items()]
    tools = {"read": {"params": {"user": {"caller": "user"}}}}
    source = {"openapi": "a.json", "url": upstream.url, "tools": tools}
    overlay = {"name": "shop", "access": {"tokens": tokens}, "sources": {"api": source}}
    spec = rest_spec({"GET /read": operation("read", query={"user": "string"})})
    with serve_http(build(tmp_path, overlay, {"a.json": spec})) as running:
        for user in ("ann", "bob", "ann", "stranger"):
            Team(running.url).post(BOTH | bearer(user), "tools/call", name="shop_read")
    asked = [request.target.removeprefix("/read?user=") for request in upstream.requests]
    assert asked == ["ann", "bob", "ann"]
