"""Budgets, deadlines, retries and the breaker, counted at the upstream."""

import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

from tests.support import ERAS, Upstream, build, rest_spec, serve
from tests.support.serving import audit_lines, free_port, wait_until

SPEC = rest_spec({"GET /read": "read", "GET /other": "other", "POST /write": "write"})
SOURCES = {
    "plain": {"breaker": {"failures": 0}},
    "hasty": {"limits": {"timeout": 0.5, "concurrency": 2}, "breaker": {"failures": 0}},
    "narrow": {"limits": {"concurrency": 1, "queue": 2}},
    "rated": {"limits": {"rate": "5/hour"}, "tools": {"read": {"limits": {"rate": "2/hour"}}}},
    "fragile": {"limits": {"retries": 0}, "breaker": {"failures": 2, "cooldown": 1}},
    "down": {"url": f"http://127.0.0.1:{free_port()}"},
    "unset": {"url": "${NOWHERE_URL}"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, running_upstream):
    sources = {}
    for name, source in SOURCES.items():
        tools = {
            key: {"name": f"{name}_{key}", **source.get("tools", {}).get(key, {})}
            for key in ("read", "other", "write")
        }
        sources[name] = {"openapi": "a.json", "url": running_upstream.url, **source, "tools": tools}
    overlay = {"name": "shop", "policy": {"write": "allow"}, "sources": sources}
    return build(tmp_path_factory.mktemp("limits"), overlay, {"a.json": SPEC})


@pytest.fixture(scope="module", params=ERAS)
def shop(request, folder):
    with serve(folder, request.param) as session:
        yield session


@pytest.fixture
def gate(upstream, shop):
    """The upstream answers only once this is set."""
    opened = threading.Event()
    upstream.reset(lambda request: {"opened": opened.wait(60)})
    yield opened
    opened.set()
    shop.parallel([("plain_read", {})])


def codes(results):
    return sorted(result["error"]["code"] if "error" in result else "ok" for result in results)


def test_forty_parallel_calls_put_four_on_the_upstream(shop, upstream):
    upstream.reset(lambda request: wait_until(lambda: upstream.peak >= 4) or time.sleep(0.02) or {})
    assert codes(shop.parallel([("plain_read", {})] * 40)) == ["ok"] * 40
    assert (len(upstream.requests), upstream.peak) == (40, 4)


def test_a_write_that_times_out_arrived_once(shop, upstream, gate):
    error = shop.error("hasty_write")
    assert error["code"] == "outcome_unknown"
    assert "before you try again" in error["message"]
    assert len(upstream.requests) == 1


def test_a_timed_out_call_keeps_its_slot_until_the_upstream_answers(shop, upstream, gate):
    assert codes(shop.parallel([("hasty_read", {})] * 2)) == ["timeout"] * 2
    assert codes(shop.parallel([("hasty_read", {}), ("hasty_write", {})])) == ["busy"] * 2
    assert len(upstream.requests) == 2
    gate.set()
    wait_until(lambda: "data" in shop.call("hasty_read"))
    assert {request.method for request in upstream.requests} == {"GET"}


def test_a_full_queue_refuses_at_once(shop, upstream, gate):
    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(shop.call, "narrow_read") for _ in range(6)]
        wait_until(lambda: sum(call.done() for call in calls) == 3)
        gate.set()
    assert codes(call.result() for call in calls) == ["busy"] * 3 + ["ok"] * 3
    assert upstream.peak == 1


def test_every_level_enforces_its_rate_and_a_refusal_costs_nothing(shop, upstream):
    assert codes(shop.call("rated_read") for _ in range(6)) == ["ok"] * 2 + ["rate_limited"] * 4
    assert codes(shop.call("rated_other") for _ in range(3)) == ["ok"] * 3
    error = shop.error("rated_other")
    assert error["code"] == "rate_limited"
    assert 3000 < error["retry_after"] <= 3600
    assert len(upstream.requests) == 5


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_passed_on_and_not_waited_for(shop, upstream, status):
    upstream.reset(lambda request: (status, {}, {"Retry-After": "17"}))
    assert shop.error("plain_read")["retry_after"] == 17
    assert len(upstream.requests) == 1


@pytest.mark.parametrize("failure", [Upstream.DROP, (502, {})])
def test_a_read_is_tried_again_and_a_write_is_not(shop, upstream, failure):
    upstream.reset(lambda request: failure if len(upstream.requests) == 1 else [1])
    assert shop.data("plain_read") == [1]
    upstream.reset(lambda request: failure)
    assert "error" in shop.call("plain_read")
    assert shop.error("plain_write")["code"] == "outcome_unknown"
    assert [request.method for request in upstream.requests] == ["GET", "GET", "POST"]


def test_a_write_that_could_not_leave_says_so(shop):
    assert shop.error("down_write")["code"] == "unavailable"


def test_an_unset_variable_fails_only_its_own_calls(shop, upstream):
    error = shop.error("unset_read")
    assert (error["code"], error["variable"]) == ("not_configured", "NOWHERE_URL")
    assert shop.data("plain_read") == {"ok": True}


def test_the_breaker_opens_and_closes_again(shop, upstream):
    upstream.reset(lambda request: (503, {}))
    *_, refused = (shop.error("fragile_read") for _ in range(3))
    assert (refused["code"], refused["retry_after"]) == ("unavailable", 1)
    assert len(upstream.requests) == 2
    upstream.reset()
    wait_until(lambda: "data" in shop.call("fragile_read"))
    assert codes(shop.parallel([("fragile_read", {})] * 4)) == ["ok"] * 4


def test_refusals_by_the_upstream_do_not_open_the_breaker(shop, upstream):
    upstream.reset(lambda request: (404, {}))
    assert codes(shop.call("fragile_other") for _ in range(4)) == ["not_found"] * 4


def test_a_slow_call_reports_progress(shop, gate):
    async def on_progress(done, total, message):
        gate.set()

    assert shop.data("plain_read", progress_callback=on_progress) == {"opened": True}


def test_a_cancelled_read_is_audited_and_frees_its_slot_when_answered(shop, folder, upstream, gate):
    call = shop.portal.start_task_soon(shop.client.call_tool, "narrow_read", {})
    wait_until(lambda: upstream.requests)
    call.cancel()
    with pytest.raises(CancelledError):
        call.result()
    wait_until(lambda: audit_lines(folder)[-1]["status"] == "cancelled")
    upstream.answer = lambda request: "free"
    gate.set()
    assert (shop.data("narrow_read"), upstream.peak) == ("free", 1)
