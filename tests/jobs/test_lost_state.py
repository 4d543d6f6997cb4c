"""The state file is deleted, replaced or damaged under two servers that share it."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.jobs.depot import SPEC, ended, overlay, replica, until
from tests.support import build
from tests.support.serving import log_file

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted"),
]
TOOLS = {
    "scan": {"job": True},
    "post": {"job": True},
    "book": {"policy": "confirm"},
    "startBuild": {"policy": "approve"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, depot):
    depot.answers["long"] = list(range(50))
    rules = overlay(depot, TOOLS, jobs={"lease": 30, "workers": 1})
    return build(tmp_path_factory.mktemp("lost"), rules, {"depot.json": SPEC})


@pytest.fixture(scope="module")
def path(folder):
    return folder.parents[1] / "state" / "depot.state.db"


@pytest.fixture(scope="module")
def servers(folder):
    with replica(folder) as one, replica(folder) as other:
        yield one, other


def agreed(session, key):
    return {"key": key, "confirm_token": session.error("book", {"key": key})["confirm_token"]}


def backup(path):
    copy = path.parent.parent / "backup.db"
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    return copy


def delete(*suffixes):
    return lambda path, copy: [path.with_name(path.stem + each).unlink() for each in suffixes]


FAULTS = {
    "file": delete(".db"),
    "log": delete(".db-wal"),
    "all three": delete(".db", ".db-wal", ".db-shm"),
    "folder": lambda path, copy: shutil.rmtree(path.parent.rename(path.parent.with_name("gone"))),
    "older copy": lambda path, copy: copy.replace(path),
    "no database": lambda path, copy: copy.write_text("text " * 999) and copy.replace(path),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_is_lost_and_nothing_is_sent_twice(servers, folder, path, depot, fault):
    one, other = servers
    used, unused = agreed(one, f"{fault} used"), agreed(other, f"{fault} unused")
    copy = backup(path)
    one.data("book", used)
    more = one.call("list_items", {"key": "long"})["more"]
    approval = {"approval_id": one.error("start_build", {"key": fault})["approval_id"]}
    keys = [f"{fault} {at}" for at in range(3)]
    gates = [depot.hold(key) for key in keys]
    jobs = [one.data("post", {"key": key}) for key in keys]
    until(lambda: depot.arrivals(keys[0]) and depot.arrivals(keys[1]))  # The third is queued.
    logged = log_file(folder).read_text("utf-8").count("and is restored. To be rid")

    FAULTS[fault](path, copy)
    for gate in gates:
        gate.set()

    assert [ended(other, job)["data"]["result"] for job in jobs] == [{"key": key} for key in keys]
    assert other.data(more["tool"], more["arguments"])[0] == 20
    assert other.error("start_build", {"key": fault} | approval).items() >= approval.items()
    one.data("book", unused)
    for session in servers:
        for arguments in (used, unused):
            assert session.error("book", arguments)["code"] == "confirmation_required"
    assert [len(depot.arrivals(key)) for key in (*keys, used["key"], unused["key"])] == [1] * 5
    assert log_file(folder).read_text("utf-8").count("and is restored. To be rid") == logged + 1
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert jobs[0]["job_id"] in str(database.execute("SELECT key FROM records").fetchall())


def test_an_idle_server_restores_its_folder_for_the_next(folder, tmp_path, depot):
    env, gate = {"MCPGEN_STATE_DIR": str(tmp_path / "state")}, depot.hold("idle")
    with replica(folder, **env) as first:
        job = first.data("scan", {"key": "idle"})
        until(lambda: depot.arrivals("idle"))
        (tmp_path / "state").rename(tmp_path / "gone")
        until((tmp_path / "state" / "depot.state.key").exists)
    gate.set()
    with replica(folder, **env) as second:
        assert ended(second, job)["data"]["result"] == {"key": "idle"}


def test_a_folder_that_is_moved_to_another_server_repeats_no_write(folder, tmp_path, depot):
    here, there, gate = tmp_path / "here", tmp_path / "there", depot.hold("in the way")
    with replica(folder, MCPGEN_STATE_DIR=str(here)) as first:
        first.data("scan", {"key": "in the way"})
        job, order = first.data("post", {"key": "moved job"}), agreed(first, "moved order")
        more = first.call("list_items", {"key": "long"})["more"]
        here.rename(there)
        first.data("book", order)
        gate.set()
        assert ended(first, job)["data"]["status"] == "completed"
        with replica(folder, MCPGEN_STATE_DIR=str(there)) as second:
            assert second.error("book", order)["code"] == "confirmation_required"
            assert "was moved" in second.error("get_job", {"job_id": job["job_id"]})["message"]
            assert second.data(more["tool"], more["arguments"])[0] == 20
    assert [len(depot.arrivals(key)) for key in ("moved job", "moved order")] == [1, 1]


def test_nobody_waits_for_ever_for_a_locked_folder(folder, tmp_path):
    fcntl = pytest.importorskip("fcntl")
    with replica(folder, MCPGEN_STATE_DIR=str(tmp_path)) as session:
        holder = os.open(tmp_path, os.O_RDONLY)
        try:
            fcntl.flock(holder, fcntl.LOCK_EX)
            error = session.error("book", {"key": "locked"}, read_timeout_seconds=30)
        finally:
            os.close(holder)
        assert "keeps its folder locked" in error["message"]
        assert session.data("book", agreed(session, "locked"))


def test_records_that_are_set_back_repeat_no_write(folder, tmp_path, depot):
    """As `.restore` does in SQLite's shell, which leaves the file itself in place."""
    path, gate = tmp_path / "state" / "depot.state.db", depot.hold("blocker")
    with replica(folder, MCPGEN_STATE_DIR=str(path.parent)) as session:
        session.data("scan", {"key": "blocker"})
        job, order = session.data("post", {"key": "queued"}), agreed(session, "set back")
        copy = backup(path)
        gate.set()
        assert ended(session, job)["data"]["status"] == "completed"
        session.data("book", order)
        with closing(sqlite3.connect(copy)) as source, closing(sqlite3.connect(path)) as target:
            source.backup(target)
        assert session.error("book", order)["code"] == "confirmation_required"
        assert ended(session, job)["data"]["status"] == "outcome_unknown"
    assert [len(depot.arrivals(key)) for key in ("queued", "set back")] == [1, 1]


def test_whoever_asks_is_told_of_a_file_that_was_overwritten(servers, folder, path, depot):
    one, other = servers
    job = one.data("post", {"key": "overwritten"})
    ended(other, job)
    approval = {"approval_id": one.error("start_build", {"key": "lost"})["approval_id"]}
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    path.write_text("text " * 999)

    for session in servers:
        until(lambda: "warnings" in session.call("list_jobs"))  # noqa: B023
        error = session.error("get_job", {"job_id": job["job_id"]})
        assert error["code"] == "not_found"
        assert "state file was damaged" in error["message"] and "check that" in error["message"]
    assert "was damaged" in other.error("start_build", {"key": "lost"} | approval)["message"]
    assert "was damaged" in log_file(folder).read_text("utf-8")
    assert ended(other, one.data("scan", {"key": "anew"}))["data"]["status"] == "completed"


def test_a_job_from_before_a_new_file_is_not_said_to_have_expired(servers, folder, tmp_path):
    job = servers[0].data("scan", {"key": "elsewhere"})
    with replica(folder, MCPGEN_STATE_DIR=str(tmp_path)) as session:
        error = session.error("get_job", {"job_id": job["job_id"]})
    assert "the store has lost it" in error["message"]
