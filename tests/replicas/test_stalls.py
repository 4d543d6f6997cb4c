"""Two replicas on one Redis, while one of them stalls or Redis is emptied."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcpgen.runtime.state.redis.slots import LEASE_SECONDS
from tests.jobs.depot import SPEC, Depot, ended, overlay, replica, until
from tests.support import build
from tests.support.building import write_files
from tests.support.serving import log_file

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="it calls the C library"),
]
CAP = 2
# PyDLL keeps the GIL, as a collection or a parser in C does, so that no other thread runs either.
HOOKS = f"""
    import ctypes

    async def before_call(call):
        if call.arguments.get("key") == "stall":
            ctypes.PyDLL(None).sleep({LEASE_SECONDS + 3:.0f})
"""


@pytest.fixture(scope="module")
def depot():
    with Depot() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def folder(tmp_path_factory, depot):
    tools = {"scan": {"job": True}, "post": {"job": True}, "book": {"policy": "approve"}}
    rules = overlay(depot, tools, state="${STATE}", jobs={"lease": 3})
    rules["sources"]["depot"]["limits"] = {"concurrency": CAP, "timeout": 60}
    folder = build(tmp_path_factory.mktemp("stalls"), rules, {"depot.json": SPEC})
    write_files(folder, {"hooks.py": HOOKS})
    return folder


@pytest.fixture(scope="module")
def replicas(folder, redis):
    with replica(folder, STATE=redis.url) as one, replica(folder, STATE=redis.url) as other:
        yield one, other


def test_a_stalled_replica_keeps_its_slots_and_its_jobs(replicas, depot):
    (stalling, other), gate = replicas, depot.hold("held")
    jobs = [stalling.data(tool, {"key": "held"}) for tool in ("scan", "post")]
    until(lambda: len(depot.arrivals("held")) == CAP)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(other.parallel, [("list_items", {"key": "held"})] * CAP)
        stalling.dry_run("rare", {"key": "stall"})
        gate.set()
        assert waiting.result() == [{"data": {"key": "held"}}] * CAP
    assert [ended(other, job)["data"]["status"] for job in jobs] == ["completed"] * 2
    assert (depot.peak, len(depot.arrivals("held"))) == (CAP, 2 * CAP)


def test_an_emptied_redis_keeps_the_cap_and_running_jobs_and_tells_of_the_rest(
    replicas, folder, depot, redis
):
    (one, other), gate = replicas, depot.hold("running")
    finished = one.data("post", {"key": "finished"})
    ended(other, finished)
    approval = {"approval_id": one.error("book", {"key": "lost"})["approval_id"]}
    depot.peak = 0
    jobs = [one.data(tool, {"key": "running"}) for tool in ("scan", "post")]
    until(lambda: len(depot.arrivals("running")) == CAP)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(other.data, "list_items", {"key": "waiting"})
        time.sleep(0.3)
        redis.client.flushall()
        until(lambda: len(other.data("list_jobs")) == len(jobs))
        gate.set()
        assert waiting.result()
    assert [ended(other, job)["data"]["status"] for job in jobs] == ["completed"] * 2
    assert (depot.peak, len(depot.arrivals("running"))) == (CAP, 2)
    for tool, arguments in (
        ("get_job", {"job_id": finished["job_id"]}),
        ("book", {"key": "lost"} | approval),
    ):
        assert "Redis was emptied" in other.error(tool, arguments)["message"]
    assert "Redis has lost" in log_file(folder).read_text("utf-8")
