"""A token or approval is spent by the call that leaves, and by no other."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.consent.test_destinations import REFUSALS, agreed, build_with, rest
from tests.server.test_consent import outcome
from tests.support import Upstream, serve
from tests.support.redis import redis_server
from tests.support.serving import free_port, wait_until

pytestmark = pytest.mark.slow

HOOKS = """
import os
from _runtime import ToolError

def before_send(call, request):
    if os.path.exists(os.environ["CLOSED"]):
        raise ToolError("forbidden", "The books are closed.")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    tools = {policy: rest(policy=policy) for policy in REFUSALS}
    tools["later"] = rest(policy="approve", job=True)
    keys = {"audit": {"file": "${AUDIT:-audit.jsonl}"}}
    home = tmp_path_factory.mktemp("permits")
    return build_with(home, tools, hooks=HOOKS, **keys)


@pytest.mark.parametrize("policy", REFUSALS)
def test_it_outlasts_each_failure_that_sent_nothing(folder, tmp_path, policy):
    port, closed, audit = free_port(), tmp_path / "closed", tmp_path / "audit"
    env = {"URL": f"http://127.0.0.1:{port}", "CLOSED": str(closed), "AUDIT": str(audit)}
    with serve(folder, env=env) as shop:
        call = (policy, agreed(folder, shop, policy, policy))
        assert outcome(shop.call(*call)) == "unavailable"
        with Upstream(lambda _: (500, {}), port=port) as upstream:
            closed.touch()
            assert shop.error(*call)["message"] == "The books are closed."
            closed.unlink()
            audit.unlink()
            audit.mkdir()
            assert "audit file" in shop.error(*call)["message"]
            audit.rmdir()
            assert not upstream.requests
            assert shop.error(*call)["status"] == 500
            assert outcome(shop.call(*call)) == REFUSALS[policy], "it left, though it failed"
            assert len(upstream.requests) == 1


@pytest.mark.parametrize(
    ("tool", "answer"),
    [
        ("confirm", Upstream.DROP),
        ("confirm", (307, b"", {"Location": "/moved"})),
        ("approve", (401, {})),
        ("later", Upstream.DROP),
        ("later", (503, {}, {"Retry-After": 1})),
    ],
)
def test_a_write_that_left_keeps_it_spent(folder, tmp_path, upstream, tool, answer):
    policy = "approve" if tool == "later" else tool
    upstream.reset(lambda _: answer)
    with serve(folder, env={"URL": upstream.url, "CLOSED": str(tmp_path / "closed")}) as shop:
        call = (tool, agreed(folder, shop, tool, policy))
        if tool == "later":
            job = {"job_id": shop.data(*call)["job_id"], "wait": 50}
            assert shop.data("get_job", job)["status"] not in ("queued", "running")
        else:
            shop.error(*call)
        assert outcome(shop.call(*call)) == REFUSALS[policy]
    assert len(upstream.requests) == 1


def test_a_job_that_sent_nothing_gives_its_approval_back(folder, tmp_path):
    port = free_port()
    env = {"URL": f"http://127.0.0.1:{port}", "CLOSED": str(tmp_path / "closed")}
    with serve(folder, env=env) as shop:

        def run_job():
            job_id = shop.data("later", arguments)["job_id"]
            return shop.data("get_job", {"job_id": job_id, "wait": 50})["status"]

        arguments = agreed(folder, shop, "later", "approve")
        assert run_job() == "failed"
        wait_until(lambda: is_stored(folder, arguments["approval_id"]))
        with Upstream(lambda _: (400, {}), port=port) as upstream:
            assert run_job() == "failed"
            assert outcome(shop.call("later", arguments)) == "approval_required"
            assert len(upstream.requests) == 1


def is_stored(folder, approval_id):
    with closing(sqlite3.connect(folder.parent.parent / "state" / "shop.state.db")) as database:
        query = "SELECT 1 FROM records WHERE kind = 'approval' AND key = ?"
        return database.execute(query, [approval_id]).fetchone()


def test_replicas_that_give_it_back_race_one_that_sends_it_once(tmp_path, upstream):
    source = rest() | {"breaker": {"failures": 0}}
    folder = build_with(tmp_path, {"act": source}, state="${REDIS}")
    down = f"http://127.0.0.1:{free_port()}"
    with redis_server() as redis, ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        broken, working = (
            stack.enter_context(serve(folder, env={"URL": url, "REDIS": redis.url}))
            for url in (down, upstream.url)
        )
        arguments = agreed(folder, broken, "act", "confirm")
        assert outcome(broken.call("act", arguments)) == "unavailable"
        shops = [broken, broken, working] * 10
        outcomes = list(pool.map(lambda shop: outcome(shop.call("act", arguments)), shops))
        outcomes.append(outcome(working.call("act", arguments)))
    assert (outcomes.count("ok"), len(upstream.requests)) == (1, 1)
