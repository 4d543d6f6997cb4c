"""Jobs and exports while Redis is away, or holds what a later version wrote."""

import pytest

from tests.jobs.depot import BUILD, SPEC, Depot, ended, overlay, replica, until
from tests.support import build
from tests.support.serving import audit_lines

pytestmark = pytest.mark.slow

TOOLS = {"scan": {"job": True}, "post": {"job": True}, "startBuild": {"job": BUILD}}


@pytest.fixture(scope="module")
def depot():
    with Depot() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def folder(tmp_path_factory, depot):
    rules = overlay(depot, TOOLS, state="${STATE}", exports=True)
    return build(tmp_path_factory.mktemp("redis-jobs"), rules, {"depot.json": SPEC})


@pytest.fixture(scope="module")
def session(folder, redis):
    with replica(folder, STATE=redis.url, MCPGEN_USER="ann") as session:
        yield session


@pytest.fixture(scope="module")
def outage(session, folder, depot, redis):
    """Jobs whose upstream answers while Redis is down."""
    depot.answers |= {
        "submit": {"id": "b1"},
        "b1": {"state": "done"},
        "rows": [{"n": 1}],
        "long": list(range(50)),
        "image": (200, b"\x89PNG", {"Content-Type": "image/png"}),
    }
    calls = {
        "submit": ("start_build", {"key": "submit"}),
        "rows": ("export_result", {"tool": "list_items", "arguments": {"key": "rows"}}),
        "long": ("post", {"key": "long"}),
        "image": ("scan", {"key": "image"}),
    }
    gates = [depot.hold(key) for key in calls]
    jobs = {key: session.data(*call) for key, call in calls.items()}
    until(lambda: all(map(depot.arrivals, calls)))
    with redis.down():
        for gate in gates:
            gate.set()
        image = jobs["image"]["job_id"]
        until(lambda: any(line["request_id"] == image for line in audit_lines(folder)))
        assert session.data("list_items", {"key": "meanwhile"})
    until(lambda: "data" in session.call("list_jobs"))
    return jobs


def test_an_accepted_submit_is_followed_to_its_end(outage, session, depot):
    job = ended(session, outage["submit"])["data"]
    assert (job.get("result"), len(depot.arrivals("submit"))) == ({"state": "done"}, 1), job


def test_an_export_goes_on(outage, session):
    job = ended(session, outage["rows"])["data"]
    assert job["status"] == "completed", job
    assert job["result"]["rows"] == 1


def test_a_long_result_is_kept_whole(outage, session):
    first, *rest = session.pages("get_job", {"job_id": outage["long"]["job_id"], "wait": 50})
    assert first["data"]["result"] + [n for page in rest for n in page["data"]] == list(range(50))


def test_a_results_files_are_kept(outage, session):
    content = session.raw("get_job", {"job_id": outage["image"]["job_id"], "wait": 50}).content
    assert [block.type for block in content] == ["text", "image"]


def test_a_later_versions_job_holds_up_no_other(session, redis):
    key = f"ann/{'0' * 32}"
    redis.client.set(f"mcpgen:depot:record:job:{key}", "2 new")
    for kind in ("job", "open_job"):
        redis.client.zadd(f"mcpgen:depot:index:{kind}", {key: 2**45})
    job = session.data("scan", {"key": "after"})
    assert session.data("list_jobs")[0]["job_id"] == job["job_id"]
    assert ended(session, job)["data"]["status"] == "completed"
    assert redis.client.get(f"mcpgen:depot:record:job:{key}") == b"2 new"
