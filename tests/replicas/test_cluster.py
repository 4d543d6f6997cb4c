"""Three replicas behind nginx act as one server."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from tests.support import ERAS, Upstream, connect
from tests.support.redis import PASSWORD
from tests.support.serving import log_file, wait_until

from .cluster import CAP, running_cluster

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shop():
    with Upstream() as server:
        yield server


@pytest.fixture
def upstream(shop):
    shop.reset()
    return shop


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, redis, shop):
    with running_cluster(tmp_path_factory.mktemp("cluster"), redis, shop, timeout=30) as running:
        yield running


@pytest.fixture(scope="module")
def direct(cluster):
    """A session with each replica, past nginx."""
    with ExitStack() as stack:
        yield [stack.enter_context(connect(replica.url)) for replica in cluster.replicas]


def slowly(request):
    time.sleep(0.1)
    return {"ok": True}


@pytest.mark.parametrize("era", ERAS)
def test_a_cap_holds_across_replicas(cluster, upstream, era):
    upstream.reset(slowly)
    before = [len(replica.audit()) for replica in cluster.replicas]
    with connect(cluster.url, era) as session:
        results = session.parallel([("read", {"ticket": ticket}) for ticket in range(30)])
    assert results == [{"data": {"ok": True}}] * 30
    assert upstream.peak == CAP
    for replica, earlier in zip(cluster.replicas, before, strict=True):
        assert len(replica.audit()) > earlier + CAP


def test_a_confirmation_works_on_another_replica_and_only_once(direct, upstream):
    order = {"ticket": 1}
    order["confirm_token"] = direct[0].error("write", order)["confirm_token"]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda session: session.call("write", order), direct[1:] * 4))
    codes = [result["error"]["code"] for result in results if "error" in result]
    assert codes == ["confirmation_required"] * 7
    assert direct[0].error("write", order)["code"] == "confirmation_required"
    assert [request.json for request in upstream.requests] == [{"ticket": 1}]


def test_an_approval_works_on_another_replica_and_only_once(cluster, direct, upstream):
    refund = {"approval_id": direct[0].error("refund", {"ticket": 2})["approval_id"], "ticket": 2}
    command = [cluster.folder / "server.py", "approvals", "approve", refund["approval_id"]]
    env = os.environ | cluster.replicas[1].env | {"MCPGEN_USER": "approver"}
    subprocess.run([sys.executable, *command], env=env, check=True)
    direct[2].data("refund", refund)
    assert direct[0].error("refund", refund)["code"] == "approval_required"
    assert len(upstream.requests) == 1


def test_more_works_on_another_replica(direct, upstream):
    upstream.reset(lambda request: list(range(13)))
    pages = [direct[0].call("list")]
    for session in direct[1:]:
        pages.append(session.call(pages[-1]["more"]["tool"], pages[-1]["more"]["arguments"]))
    assert [item for page in pages for item in page["data"]] == list(range(13))
    assert len(upstream.requests) == 1


def test_a_cap_holds_across_a_restart_of_redis(cluster, upstream, redis):
    release = threading.Event()
    upstream.reset(lambda request: {"ok": release.wait(60)})
    with connect(cluster.url) as session, ThreadPoolExecutor(1) as pool:
        results = pool.submit(session.parallel, [("read", {})] * 15)
        wait_until(lambda: len(upstream.requests) == CAP)
        with redis.down():
            time.sleep(0.1)
        time.sleep(1.5)
        release.set()
        assert results.result() == [{"data": {"ok": True}}] * 15
    assert upstream.peak == CAP


def test_without_redis_a_change_is_refused_and_works_later(cluster, direct, upstream, redis):
    session, order = direct[0], {"ticket": 3}
    order["confirm_token"] = session.error("write", order)["confirm_token"]
    with redis.down():
        refusal = session.error("write", order)
        assert refusal["code"] == "unavailable" and "Redis" in refusal["message"]
        session.data("read")
    wait_until(lambda: "data" in session.call("write", order))
    assert [request.method for request in upstream.requests] == ["GET", "POST"]
    assert PASSWORD not in refusal["message"] + log_file(cluster.folder).read_text("utf-8")


def test_a_dead_replicas_slots_come_back(cluster, upstream):
    release, doomed = threading.Event(), cluster.replicas[2]
    upstream.reset(lambda request: {"ok": release.wait(60)})
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read"}}
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    with ExitStack() as stack:
        for _ in range(CAP):
            connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", doomed.port)))
            connection.request("POST", "/mcp", json.dumps(call), headers)
        wait_until(lambda: len(upstream.requests) == CAP)
        doomed.kill()
    release.set()
    together = threading.Barrier(CAP)
    upstream.reset(lambda request: {"ok": together.wait(30) >= 0})
    with connect(cluster.url) as session:
        assert session.parallel([("read", {})] * CAP) == [{"data": {"ok": True}}] * CAP
