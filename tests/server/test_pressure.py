"""The caps and rates that an upstream is promised hold when callers leave and when it stalls."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.support import ERAS, build, connect, rest_spec, serve, serve_http
from tests.support.databases import postgres
from tests.support.redis import redis_server
from tests.support.serving import audit_lines, wait_until
from tests.support.small_wsdl import small_wsdl

pytestmark = pytest.mark.slow

CAP = 4
SPEC = rest_spec({"GET /read": "read", "GET /report": "report", "POST /write": "write"})
LIMITS = {
    "rest": {"concurrency": CAP, "timeout": 60},
    "paced": {"concurrency": 1, "rate": "3/second", "timeout": 60},
    "hurried": {"concurrency": 1, "rate": "1/3 seconds", "timeout": 5},
    "retried": {"rate": "3/hour", "retries": 5},
    "guarded": {"concurrency": CAP, "rate": "2/second", "timeout": 60},
    "personal": {"concurrency": 1, "rate": "1000/second", "timeout": 60},
}
SOAP_REPLY = (
    b'<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body>'
    b'<GetStockResponse xmlns="urn:t"/></Body></Envelope>'
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, running_upstream):
    common = {"url": running_upstream.url, "breaker": {"failures": 0}}
    sources = {}
    for name, limits in LIMITS.items():
        tools = {key: {"name": f"{name}_{key}"} for key in ("read", "report", "write")}
        tools["report"]["job"] = name == "rest"
        sources[name] = {"openapi": "a.json", "limits": limits, "tools": tools, **common}
    sources["personal"]["tools"]["read"]["limits"] = {"rate_per_caller": "1/second"}
    login = {"token_url": f"{running_upstream.url}/token", "client_id": "shop"}
    sources["guarded"]["auth"] = {"type": "oauth2", "client_secret": "${SECRET}", **login}
    tools = {"GetStock": {"name": "soap_read", "risk": "read"}}
    sources["soap"] = {"wsdl": "a.wsdl", "limits": LIMITS["rest"], "tools": tools, **common}
    overlay = {"name": "shop", "prefix": "", "state": "${STATE:-}", "sources": sources}
    files = {"a.json": SPEC, "a.wsdl": small_wsdl("GetStock", "")}
    return build(tmp_path_factory.mktemp("pressure"), overlay, files)


@pytest.fixture(scope="module", params=["local", "redis"])
def server(request, folder):
    with ExitStack() as stack:
        url = stack.enter_context(redis_server()).url if request.param == "redis" else ""
        yield stack.enter_context(
            serve_http(folder, env={"STATE": url, "SECRET": "word-for-tests"})
        )


@pytest.fixture(scope="module")
def shop(server):
    with connect(server.url) as session:
        yield session


class Gate(threading.Event):
    """The upstream answers only once this is set."""

    def __init__(self):
        super().__init__()
        self.arrivals = []

    def answer(self, request):
        self.arrivals.append(time.monotonic())
        self.wait(60)
        is_soap = b"Envelope" in request.body
        return (200, SOAP_REPLY, {"Content-Type": "text/xml"}) if is_soap else {}

    def largest_burst(self):
        """Within less than a second, since a busy machine notes some arrivals late."""
        return max(sum(0 <= at - first < 0.6 for at in self.arrivals) for first in self.arrivals)


@pytest.fixture
def gate(upstream):
    gate = Gate()
    upstream.reset(gate.answer)
    yield gate
    gate.set()


def cancelled_count(folder):
    return sum(line["status"] == "cancelled" for line in audit_lines(folder))


def cancel_in_rounds(session, tool, is_full):
    for _ in range(3):
        calls = [
            session.portal.start_task_soon(session.client.call_tool, tool, {}) for _ in range(CAP)
        ]
        wait_until(is_full)
        time.sleep(0.3)
        for call in calls:
            call.cancel()


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("tool", ["rest_read", "soap_read"])
def test_cancelled_reads_keep_their_slots(server, upstream, gate, tool, era):
    with connect(server.url, era) as session:
        cancel_in_rounds(session, tool, lambda: upstream.peak >= CAP)
        gate.set()
        assert "data" in session.call(tool)
    assert upstream.peak == CAP


def test_the_reads_of_clients_that_hang_up_keep_their_slots(server, shop, upstream, gate):
    era = "2026-07-28"
    meta = {"protocolVersion": era, "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    params = {"name": "rest_read", "_meta": meta}
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    headers |= {"Mcp-Protocol-Version": era, "Mcp-Method": "tools/call", "Mcp-Name": "rest_read"}
    for _ in range(3):
        with ExitStack() as stack:
            for _ in range(CAP):
                client = stack.enter_context(closing(HTTPConnection(urlsplit(server.url).netloc)))
                client.request("POST", "/mcp", call, headers)
            wait_until(lambda: upstream.peak >= CAP)
            time.sleep(0.3)
    gate.set()
    assert shop.data("rest_read") == {}
    assert upstream.peak == CAP


def test_cancelled_jobs_keep_their_slots(shop, upstream, gate):
    for _ in range(2):
        jobs = [shop.data("rest_report") for _ in range(CAP)]
        wait_until(lambda: upstream.peak >= CAP)
        time.sleep(0.3)
        for job in jobs:
            assert shop.data("cancel_job", {"job_id": job["job_id"]})["status"] == "cancelled"
    gate.set()
    assert shop.data("rest_read") == {}
    assert (upstream.peak, len(upstream.requests)) == (CAP, CAP + 1)


def test_a_cancelled_read_is_not_tried_again(shop, folder, upstream, gate):
    shop.call("list_jobs")
    upstream.reset(lambda request: gate.wait(60) and (502, {}))
    before = cancelled_count(folder)
    call = shop.portal.start_task_soon(shop.client.call_tool, "rest_read", {})
    wait_until(lambda: upstream.requests)
    call.cancel()
    wait_until(lambda: cancelled_count(folder) > before)
    gate.set()
    time.sleep(0.4)
    assert len(upstream.requests) == 1


def test_a_cancelled_read_does_not_hold_up_the_shutdown(folder, upstream, gate):
    with serve_http(folder) as process, connect(process.url) as session:
        cancel_in_rounds(session, "rest_read", lambda: upstream.peak >= CAP)
        process.terminate()
        process.wait(15)  # A write would be given 20 s.


def test_cancelled_queries_are_stopped_before_others_start(tmp_path):
    running = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with postgres() as database, database.connect() as watcher:
        counts = []

        def is_full():
            counts.append(watcher.execute(running).fetchone()[0])
            return counts[-1] >= CAP

        queries = {"slow": {"sql": "SELECT 1 AS n FROM pg_sleep(60)", "description": "Waits."}}
        source = {"sql": "a.sql", "dialect": "postgres", "url": "${URL}", "queries": queries}
        source["tools"] = {"slow": {"risk": "read"}}
        overlay = {"name": "db", "prefix": "", "limits": {"timeout": 60}, "sources": {"db": source}}
        folder = build(tmp_path, overlay, {"a.sql": "CREATE TABLE t (id int PRIMARY KEY);"})
        with serve(folder, env={"URL": database.url}) as session:
            cancel_in_rounds(session, "slow", is_full)
            wait_until(lambda: not is_full() and counts[-1] == 0)
    assert max(counts) == CAP


def test_calls_that_a_stall_held_up_leave_at_the_rate(shop, upstream, gate):
    with ThreadPoolExecutor(7) as pool:
        calls = []
        for _ in range(7):
            calls.append(pool.submit(shop.call, "paced_read"))
            time.sleep(0.55)
        gate.set()
    assert [call.result() for call in calls] == [{"data": {}}] * 7
    assert gate.largest_burst() <= 3


def test_calls_that_a_slow_login_held_up_leave_at_the_rate(shop, upstream, gate):
    def answer(request):
        if request.path == "/token":
            return gate.wait(60) and {"access_token": "token-for-tests", "token_type": "Bearer"}
        return gate.answer(request)

    upstream.reset(answer)
    with ThreadPoolExecutor(CAP) as pool:
        calls = []
        for _ in range(CAP):
            calls.append(pool.submit(shop.call, "guarded_read"))
            time.sleep(0.8)
        gate.set()
    assert [call.result() for call in calls] == [{"data": {}}] * CAP
    assert gate.largest_burst() <= 2


def test_calls_that_nothing_held_up_may_use_the_whole_rate(folder, upstream):
    """With 50 ms added to each window, a steady load just under the rate falls behind."""
    with redis_server() as redis, serve(folder, env={"STATE": redis.url}) as session:
        departures = []

        def has_left_promptly():
            if "data" in session.call("personal_read"):
                (key,) = redis.client.keys("*/sent:tool:personal_read/*")
                departures.append(float(redis.client.lindex(key, 0)))
            return len(departures) > 1 and departures[-1] - departures[-2] < 1.05

        wait_until(has_left_promptly)
    assert len(upstream.requests) == len(departures)


def test_a_call_that_waits_for_its_own_rate_holds_no_slot(shop, upstream, gate):
    with ThreadPoolExecutor(4) as pool:
        for tool, pause in ("report", 0.3), ("read", 1.4), ("read", 0.3), ("report", 0.3):
            pool.submit(shop.call, f"personal_{tool}")
            time.sleep(pause)
        gate.set()
    assert [request.path for request in upstream.requests] == ["/report", "/read"] * 2


def test_a_write_that_the_rate_holds_back_keeps_its_confirmation(shop, upstream, gate):
    agreed = {"confirm_token": shop.error("hurried_write")["confirm_token"]}
    with ThreadPoolExecutor(3) as pool:
        for tool, arguments in ("read", {}), ("read", {}), ("write", agreed):
            last = pool.submit(shop.call, f"hurried_{tool}", arguments)
            time.sleep(0.3 if arguments else 3.4)
        gate.set()
    assert last.result()["error"]["code"] == "rate_limited"
    assert [request.method for request in upstream.requests] == ["GET", "GET"]
    wait_until(
        lambda: shop.call("hurried_write", agreed).get("error", {}).get("retry_after") is None
    )
    assert [request.method for request in upstream.requests] == ["GET", "GET", "POST"]


def test_retries_count_against_the_rate(shop, upstream):
    upstream.reset(lambda request: (502, {}))
    assert shop.error("retried_read")["status"] == 502
    assert shop.error("retried_read")["code"] == "rate_limited"
    assert len(upstream.requests) == 3
