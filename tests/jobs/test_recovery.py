"""Jobs outlive their process, and belong to their caller."""

import sqlite3
from contextlib import closing

import pytest

from tests.jobs.depot import BUILD, SPEC, ended, overlay, replica, status, until
from tests.support import build
from tests.support.serving import audit_lines

pytestmark = pytest.mark.slow

TOOLS = {
    "scan": {"job": True},
    "rare": {"job": True},
    "post": {"job": True, "limits": {"concurrency": 1}},
    "startBuild": {"job": BUILD},
}


@pytest.fixture(scope="module")
def killed(tmp_path_factory, depot):
    """A server is killed with a job at each stage. It is built anew, less one tool, and started."""
    home = tmp_path_factory.mktemp("recovery")
    folder = build(home, overlay(depot, TOOLS, jobs={"lease": 1}), {"depot.json": SPEC})
    gates = [depot.hold(key) for key in ("read", "withdrawn", "sent")]
    depot.answers |= {"build": {"id": "b1"}, "b1": {"state": "busy"}}
    with replica(folder) as session:
        calls = {"read": "scan", "withdrawn": "rare", "sent": "post", "build": "start_build"}
        jobs = {key: session.data(tool, {"key": key}) for key, tool in calls.items()}
        until(lambda: all(map(depot.arrivals, [*calls, "b1"])))
        jobs["unsent"] = session.data("post", {"key": "unsent"})
        session.process.kill()
    for gate in gates:
        gate.set()
    depot.answers["b1"] = {"state": "done"}
    build(home, overlay(depot, TOOLS | {"rare": {"enabled": False}}, jobs={"lease": 1}))
    with replica(folder) as session:
        session.folder, session.jobs = folder, jobs
        yield session


@pytest.mark.parametrize(
    ("key", "outcome", "arrivals"),
    [
        ("read", "completed", 2),
        ("sent", "outcome_unknown", 1),
        ("unsent", "completed", 1),
        ("build", "completed", 1),
    ],
)
def test_a_killed_servers_job_ends(killed, depot, key, outcome, arrivals):
    job = ended(killed, killed.jobs[key])["data"]
    assert (job["status"], len(depot.arrivals(key))) == (outcome, arrivals)


def test_an_interrupted_write_is_audited(killed):
    job_id = ended(killed, killed.jobs["sent"])["data"]["job_id"]
    lines = [line for line in audit_lines(killed.folder) if line["request_id"] == job_id]
    assert [line["status"] for line in lines] == ["sending", "outcome_unknown"]
    assert lines[1]["arguments"] == {"key": "sent"}


def test_a_withdrawn_tools_job_is_not_run_again(killed, depot):
    job_id = killed.jobs["withdrawn"]["job_id"]
    failed = {"job_id": job_id, "status": "failed"}.items()
    until(lambda: any(row.items() >= failed for row in killed.data("list_jobs")))
    assert killed.error("get_job", {"job_id": job_id})["code"] == "forbidden"
    assert len(depot.arrivals("withdrawn")) == 1


def test_a_submit_is_not_repeated_by_a_version_that_no_longer_polls(tmp_path, depot):
    folder = build(tmp_path, overlay(depot, TOOLS), {"depot.json": SPEC})
    depot.answers |= {"rebuilt": {"id": "b2"}, "b2": {"state": "busy"}}
    with replica(folder) as session:
        job = session.data("start_build", {"key": "rebuilt"})
        until(lambda: depot.arrivals("b2"))
    build(tmp_path, overlay(depot, {"startBuild": {"job": True}}))
    with replica(folder) as session:
        outcome = ended(session, job)["data"]["status"]
    assert (outcome, len(depot.arrivals("rebuilt"))) == ("outcome_unknown", 1)


@pytest.mark.parametrize("raised", [{"risk": "write"}, {"policy": "confirm"}])
def test_a_job_is_not_run_again_under_stricter_terms(tmp_path, depot, raised):
    folder, key = build(tmp_path, overlay(depot, TOOLS), {"depot.json": SPEC}), str(raised)
    gate = depot.hold(key)
    with replica(folder) as session:
        job = session.data("scan", {"key": key})
        until(lambda: depot.arrivals(key))
    gate.set()
    build(tmp_path, overlay(depot, {"scan": {"job": True, **raised}}))
    with replica(folder) as session:
        error = ended(session, job)["data"]["error"]
    assert (error["code"], len(depot.arrivals(key))) == ("forbidden", 1)


def test_a_write_outlasts_an_outage_of_the_store(killed, depot):
    gate, job = depot.hold("outage"), killed.data("post", {"key": "outage"})
    until(lambda: depot.arrivals("outage"))
    path = killed.folder.parents[1] / "state" / "depot.state.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("ALTER TABLE records RENAME TO away")
        gate.set()
        until(lambda: audit_lines(killed.folder)[-1]["status"] == "ok")
        assert killed.error("scan", {"key": "refused"})["code"] == "unavailable"
        database.execute("ALTER TABLE away RENAME TO records")
    assert ended(killed, job)["data"]["result"] == {"key": "outage"}
    assert (len(depot.arrivals("outage")), depot.arrivals("refused")) == (1, [])


def test_processes_share_the_work_and_callers_share_nothing(killed, depot):
    gates = [depot.hold("handed back"), depot.hold("finishing")]
    with replica(killed.folder, MCPGEN_USER="bo") as other:
        theirs = {"job_id": killed.jobs["read"]["job_id"]}
        assert other.error("get_job", theirs)["code"] == "not_found"
        assert other.error("cancel_job", theirs)["code"] == "not_found"
        assert other.data("list_jobs") == []

        keys = [f"shared {n}" for n in range(10)]
        sessions = [killed, other] * 5
        started = [(s, s.data("post", {"key": key})) for s, key in zip(sessions, keys, strict=True)]
        assert {ended(*pair)["data"]["status"] for pair in started} == {"completed"}
        assert [len(depot.arrivals(key)) for key in keys] == [1] * 10

        read = other.data("scan", {"key": "handed back"})
        write = other.data("post", {"key": "finishing"})
        until(lambda: depot.arrivals("handed back") and depot.arrivals("finishing"))
        assert status(other, write)["status"] == "running"
        other.process.terminate()
        for gate in gates:
            gate.set()

    def outcomes():
        lines = [line for line in audit_lines(killed.folder) if line["status"] == "ok"]
        return {line["request_id"] for line in lines}

    until(lambda: {read["job_id"], write["job_id"]} <= outcomes())
    assert len(depot.arrivals("finishing")) == 1
