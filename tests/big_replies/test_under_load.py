"""A big reply leaves the event loop free, and huge ones are in memory one at a time."""

import gzip
import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from mcpgen.runtime.system.big_replies import HUGE
from tests.support import Upstream, build, connect, operation, rest_spec, serve, serve_http
from tests.support.serving import wait_until
from tests.support.small_wsdl import small_wsdl

pytestmark = pytest.mark.slow

COUNT = 20_011
NOTE = "旺财 " + "x" * 80
ROWS = [{"id": str(n), "phone": f"138{n:08}", "note": NOTE} for n in range(COUNT)]
FIRST = {"id": "0", "phone": "[masked]", "note": NOTE}
AS_JSON = json.dumps(ROWS, ensure_ascii=False)
AS_XML = "".join(
    f"<row><id>{row['id']}</id><phone>{row['phone']}</phone><note>{NOTE}</note></row>"
    for row in ROWS
)
AS_CSV = "\n".join(["id,phone,note", *(",".join(row.values()) for row in ROWS)])
ENVELOPE = (
    '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{}</e:Body>'
    "</e:Envelope>"
)
SOAP = ENVELOPE.format(f'<t:GetRowsResponse xmlns:t="urn:t">{AS_XML}</t:GetRowsResponse>')
FAULT = ENVELOPE.format(
    f"<e:Fault><faultcode>e:Server</faultcode><detail>{AS_XML}</detail></e:Fault>"
)
READS = ("plain", "selected", "parsed", "failing", "paged", "watched", "waiting")
SPEC = rest_spec({f"GET /{name}": operation(name, query={"after": "string"}) for name in READS})
OVERLAY = """
name: big
prefix: ""
listing: all
mask: {fields: [phone], patterns: [email]}
limits: {rate: 100000/second, timeout: 300}
sources:
  api:
    openapi: a.json
    url: ${URL}
    tools:
      selected: {select: "[].{id: id, phone: phone, note: note}"}
      parsed: {parse: true, select: d}
      failing: {error_when: "length([?id == 'none']) == `0`"}
      paged: {select: "rows[?id]", paging: {cursor: after, next: next}}
  soap: {wsdl: a.wsdl, url: "${URL}"}
  db:
    sql: a.db
    max_rows: 30000
    queries:
      all_rows: {sql: "SELECT id, phone, note FROM people", description: All.}
"""
HOOKS = f"""
import asyncio, gc, pathlib, sys

from _runtime import tool

calls = depth = most_calls = most_replies = 0


def note(frame, event, argument):
    global calls, depth, most_calls
    if event == "call":
        calls, depth = calls + 1, depth + 1
    elif event == "return" and (depth := depth - 1) <= 0:
        calls, depth, most_calls = 0, 0, max(calls, most_calls)


def replies_held():
    return sum(type(each) is list and len(each) == {COUNT} for each in gc.get_objects())


@tool(risk="read")
async def start_counting(call):
    "Counts Python's calls on the event loop, from one chance for other callers to the next."
    global calls, depth, most_calls
    calls = depth = most_calls = 0
    gc.collect()
    gc.set_threshold(0)  # What only the collector can free may stay for a long time.
    asyncio.get_running_loop().call_soon(sys.setprofile, note)


@tool(risk="read")
async def counts(call):
    "Ends the counting."
    sys.setprofile(None)
    return {{"calls": most_calls, "most_replies": most_replies, "replies": replies_held()}}


@tool(risk="read")
async def passed_on(call):
    "Gives another tool's data."
    return await call.call_tool("plain", {{}})


async def after_call(call, data):
    global most_replies
    if call.tool == "watched":
        most_replies = max(replies_held(), most_replies)
    if call.tool == "waiting":
        (flag := pathlib.Path(__file__).with_name("waiting")).touch()
        while flag.exists():
            await asyncio.sleep(0.02)
"""


def reply(text, media_type="application/json", status=200):
    return status, text.encode(), {"Content-Type": media_type}


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("big")
    with closing(sqlite3.connect(home / "a.db")) as database, database:
        database.execute("CREATE TABLE people (id TEXT, phone TEXT, note TEXT)")
        database.executemany("INSERT INTO people VALUES (:id, :phone, :note)", ROWS)
    wsdl = small_wsdl("GetRows", "", '<x:any minOccurs="0" maxOccurs="unbounded"/>')
    server = build(home, OVERLAY, {"a.json": SPEC, "a.wsdl": wsdl})
    (server / "hooks.py").write_text(HOOKS)
    return server


@pytest.fixture(scope="module")
def big(folder, upstream):
    with serve(folder, env={"URL": upstream.url}) as session:
        yield session


GZIPPED = {"Content-Type": "application/json; charset=gbk", "Content-Encoding": "gzip"}
SHAPES = {
    "JSON": ("plain", reply(AS_JSON), {}),
    "gzip and GBK": ("plain", (200, gzip.compress(AS_JSON.encode("gbk"), 1), GZIPPED), {}),
    "XML": ("plain", reply(f"<rows>{AS_XML}</rows>", "text/xml"), {}),
    "CSV": ("plain", reply(AS_CSV, "text/csv"), {}),
    "SOAP": ("get_rows", reply(SOAP, "text/xml"), {}),
    "SQL": ("all_rows", None, {}),
    "select": ("selected", reply(AS_JSON), {}),
    "parse": ("parsed", reply(json.dumps({"d": AS_JSON})), {}),
    "paging, result_fields": (
        "paged",
        reply(f'{{"rows":{AS_JSON},"next":"b"}}'),
        {"result_fields": ["phone", "note"]},
    ),
    "extra tool": ("passed_on", reply(AS_JSON), {}),
    "error_when": ("failing", reply(AS_JSON), {}),
    "fault": ("get_rows", reply(FAULT, "text/xml", 500), {}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_loop_never_goes_through_all_the_items_and_none_stay_in_memory(big, upstream, shape):
    tool, answer, arguments = SHAPES[shape]
    upstream.reset(lambda request: reply(ENVELOPE.format(""), "text/xml"))
    big.call(tool)  # The first call loads the tool's code.
    upstream.reset(lambda request: answer)
    big.call("start_counting")
    result = big.call(tool, arguments)
    counts = big.data("counts")
    assert 0 < counts["calls"] < 2 * COUNT
    assert counts["replies"] == 0
    assert ("error" in result) == (shape in ("error_when", "fault")), result
    assert "[masked]" in str(result) and ROWS[0]["phone"] not in str(result)


def test_huge_replies_are_parsed_one_at_a_time(big, upstream):
    assert len(AS_JSON) > HUGE
    upstream.reset(lambda request: reply(AS_JSON))
    results = big.parallel([("watched", {})] * 4)
    assert [result["data"][0] for result in results] == [FIRST] * 4
    assert big.data("counts")["most_replies"] == 1


def test_a_hook_that_waits_holds_up_no_other_reply(big, upstream, folder):
    upstream.reset(lambda request: reply(AS_JSON))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(big.data, "waiting")
        wait_until((folder / "waiting").exists)
        try:
            assert pool.submit(big.data, "plain").result(120)[0] == FIRST
        finally:
            (folder / "waiting").unlink()
        assert waiting.result()[0] == FIRST


def test_a_reply_that_fails_ends_its_turn(big, upstream):
    upstream.reset(lambda request: reply("[" * 300 + AS_JSON + "]" * 300))
    assert "200 levels" in big.error("plain")["message"]
    upstream.reset(lambda request: reply(AS_JSON))
    assert big.data("plain", read_timeout_seconds=120)[0] == FIRST


def test_a_huge_soap_reply_that_breaks_off_is_asked_for_again(big, upstream):
    answers = iter([SOAP[:-100], SOAP])
    upstream.reset(lambda request: reply(next(answers), "text/xml"))
    assert big.data("get_rows")["row"][0] == FIRST


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's peak memory")
def test_four_replies_of_31_megabytes_fit_in_600(tmp_path, upstream):
    rows = ",".join([AS_JSON[1:-1]] * (31 * 2**20 // len(AS_JSON.encode())))
    answer = reply(f"[{rows}]")
    upstream.reset(lambda request: answer)
    source = {"openapi": "a.json", "url": upstream.url}
    mask = {"fields": ["phone"], "patterns": ["email"]}
    overlay = {"name": "big", "mask": mask, "limits": {"timeout": 300}, "sources": {"api": source}}
    with serve_http(build(tmp_path, overlay, {"a.json": SPEC})) as process:
        with connect(process.url) as session:
            results = session.parallel([("big_plain", {})] * 4)
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert [result["data"][0] for result in results] == [FIRST] * 4
    assert int(peak[1]) < 600 * 1024
