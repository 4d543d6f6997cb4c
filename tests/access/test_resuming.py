"""Legacy clients pick a call's event stream up again."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import mcp_types as types
import pytest
from starlette.responses import StreamingResponse

from mcpgen.runtime.model.caller import Caller
from mcpgen.runtime.serve.http import resuming
from mcpgen.runtime.serve.http.identity import Identity
from tests.support.serving import wait_until

from .team import bearer, events, message

CALL = message("tools/call", 7, name="team_list_items", _meta={"progressToken": 1})


@pytest.fixture
def release(upstream):
    """The upstream answers once this is set."""
    event = threading.Event()
    upstream.reset(lambda _: event.wait(30) and {"late": True})
    yield event
    event.set()


def follow(team, http, last):
    """Reconnects until the answer comes, and returns all that was sent on the way."""
    seen = []
    while not seen or "result" not in seen[-1]:
        response = http.get(team.url, headers={"Last-Event-ID": last})
        assert response.status_code == 200
        for last, data in events(response.iter_lines()):  # noqa: B007
            seen.append(data)
    return seen


@pytest.mark.parametrize("version", ["2025-11-25", "2025-03-26"])
def test_a_dropped_stream_is_resumed_without_calling_again(team, upstream, release, version):
    with team.legacy_session("ann", version) as http:
        with http.stream("POST", team.url, json=CALL) as response:
            last, data = next(events(response.iter_lines()))
        assert (data is None) == (version == "2025-11-25"), "older clients fail on an empty event"
        release.set()
        seen = follow(team, http, last)
    assert data not in seen
    assert (seen[-1]["id"], seen[-1]["result"]["structuredContent"]) == (
        7,
        {"data": {"late": True}},
    )
    assert len(upstream.requests) == 1


def test_the_server_ends_a_long_stream_and_only_its_session_resumes_it(team, release):
    with team.legacy_session("ann") as http, team.legacy_session("ann") as other:
        *_, (last, _) = events(http.post(team.url, json=CALL).iter_lines())
        resume = {"Last-Event-ID": last}
        assert "result" not in http.get(team.url, headers=resume).text
        release.set()
        assert "late" in str(follow(team, http, last))
        assert other.get(team.url, headers=resume).status_code == 410
        assert http.get(team.url, headers=resume | bearer("bob")).status_code == 410
        assert http.get(team.url, headers={"Last-Event-ID": f"{last}x"}).status_code == 410


def test_the_sdk_client_confirms_and_outlasts_the_stream(team, upstream, release):
    progress = []

    async def user(context, params):
        return types.ElicitResult(action="accept")

    async def note(done, total, text):
        progress.append(done)

    with (
        team.connect("ann", "legacy", elicitation_callback=user) as session,
        ThreadPoolExecutor(1) as pool,
    ):
        call = pool.submit(session.data, "team_add_order", {"note": "x"}, progress_callback=note)
        wait_until(lambda: progress or call.done())
        release.set()
        assert call.result() == {"late": True}
    assert len(upstream.requests) == 1
    assert progress == sorted(set(progress))


@pytest.mark.parametrize(
    ("limit", "value", "statuses"),
    [
        ("_MAX_KEPT_STREAMS", 2, [410, 200, 200]),
        ("_MAX_KEPT_BYTES", 100, [410, 410, 200]),
        ("_KEPT_SECONDS", -1, [410, 410, 410]),
    ],
)
def test_kept_streams_are_bounded_and_expire(monkeypatch, limit, value, statuses):
    monkeypatch.setattr(resuming, limit, value)

    async def answer(scope, receive, send):
        event = b"event: message\r\ndata: {}\r\n\r\n" + b" " * 20
        await StreamingResponse([event], media_type="text/event-stream").stream_response(send)

    streams = resuming.ResumableStreams(answer, 0)

    async def app(scope, receive, send):
        known = {"named_headers": dict(scope["headers"]), "user": Identity(Caller("ann"))}
        await streams(scope | known, receive, send)

    async def resume_each():
        transport, url = httpx2.ASGITransport(app), "http://127.0.0.1/mcp"
        async with httpx2.AsyncClient(transport=transport, headers={"Mcp-Session-Id": "1"}) as http:
            ids = [next(events((await http.post(url)).iter_lines()))[0] for _ in range(3)]
            return [
                (await http.get(url, headers={"Last-Event-ID": id_})).status_code for id_ in ids
            ]

    assert asyncio.run(resume_each()) == statuses
