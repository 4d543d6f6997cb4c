"""A call that waits for anything else gives up its turn, and a deadline waits for no turn."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcpgen.runtime.system.big_replies import HUGE
from tests.support import Upstream, build, operation, rest_spec, serve
from tests.support.serving import wait_until
from tests.support.small_wsdl import small_wsdl

pytestmark = pytest.mark.slow

PADDING = "x" * HUGE
PATIENCE = 20
DEADLINE = 4
RECORD = {"type": "object", "properties": {"name": {"type": "string"}, "note": {"type": "string"}}}
SPEC = rest_spec(
    {
        "GET /plain": operation("plain"),
        "GET /slow": operation("slow"),
        "GET /paged": operation("paged", query={"after": "string"}),
        "GET /record": operation("get_record")
        | {"responses": {"200": {"content": {"application/json": {"schema": RECORD}}}}},
        "PUT /record": operation("put_record", body=RECORD["properties"]),
    }
)
OVERLAY = """
name: turns
prefix: ""
policy: {write: allow, danger: allow}
limits: {rate: 100000/second, timeout: 120}
sources:
  api:
    openapi: a.json
    url: ${URL}
    tools:
      plain: {select: name}
      paged: {select: rows, paging: {cursor: after, next: next}}
      put_record: {merge: get_record}
  soap:
    wsdl: a.wsdl
    url: ${URL}
    tools:
      AddRow: {select: name, limits: {timeout: DEADLINE}}
""".replace("DEADLINE", str(DEADLINE))
HOOKS = """
import asyncio, gc, pathlib, time

from _runtime import tool

FLAG = pathlib.Path(__file__).with_name("waiting")


class Slow:
    def __str__(self):
        FLAG.touch()
        while FLAG.exists():
            time.sleep(0.02)
        return "done"


@tool(risk="read")
async def collects(call):
    "Whether the garbage collector is on."
    return gc.isenabled()


async def before_call(call):
    if call.arguments.get("after"):
        FLAG.touch()
        while FLAG.exists():
            await asyncio.sleep(0.02)


def after_call(call, data):
    return [Slow(), data] if call.tool == "slow" else None
"""


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    gives = '<x:element name="name" type="x:string"/><x:element name="note" type="x:string"/>'
    files = {"a.json": SPEC, "a.wsdl": small_wsdl("AddRow", "", gives)}
    server = build(tmp_path_factory.mktemp("turns"), OVERLAY, files)
    (server / "hooks.py").write_text(HOOKS)
    return server


@pytest.fixture(scope="module")
def turns(folder, upstream):
    with serve(folder, env={"URL": upstream.url}) as session:
        yield session


def assert_no_turn_is_held(turns):
    assert turns.data("collects") is True
    assert turns.data("plain", read_timeout_seconds=PATIENCE) == "Ann"


def test_a_merge_holds_no_turn_while_its_update_is_under_way(turns, upstream):
    release = threading.Event()

    def answer(request):
        if request.method == "PUT":
            return release.wait(60) and {"saved": True}
        return {"name": "Ann", "note": PADDING}

    upstream.reset(answer)
    with ThreadPoolExecutor() as pool:
        merged = pool.submit(turns.data, "put_record", {"name": "Bob"})
        wait_until(lambda: len(upstream.requests) == 2 or merged.done())
        try:
            assert_no_turn_is_held(turns)
        finally:
            release.set()
        assert merged.result() == {"saved": True}
    assert upstream.requests[1].json == {"name": "Bob", "note": PADDING}


def test_a_hook_that_waits_before_the_next_page_holds_no_turn(turns, upstream, folder):
    def answer(request):
        page = {"rows": [2]} if request.query else {"rows": [1], "next": "b"}
        return {"name": "Ann", "note": PADDING, **page}

    upstream.reset(answer)
    with ThreadPoolExecutor() as pool:
        gathered = pool.submit(turns.data, "paged", {"result_limit": 5})
        wait_until(lambda: (folder / "waiting").exists() or gathered.done())
        try:
            assert_no_turn_is_held(turns)
        finally:
            (folder / "waiting").unlink()
        assert gathered.result() == [1, 2]


def test_a_writes_huge_reply_is_read_within_its_deadline_during_another_turn(
    turns, upstream, folder
):
    envelope = (
        '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>'
        f'<t:AddRowResponse xmlns:t="urn:t"><name>Ann</name><note>{PADDING}</note>'
        "</t:AddRowResponse></e:Body></e:Envelope>"
    )
    written = 200, envelope.encode(), {"Content-Type": "text/xml"}
    upstream.reset(lambda request: written if request.method == "POST" else {"note": PADDING})
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(turns.call, "slow")
        wait_until((folder / "waiting").exists)
        try:
            write = pool.submit(turns.call, "add_row")
            wait_until(lambda: len(upstream.requests) == 2)
            time.sleep(DEADLINE + 1)
        finally:
            (folder / "waiting").unlink()
        assert write.result() == {"data": "Ann"}
        assert "data" in slow.result()
