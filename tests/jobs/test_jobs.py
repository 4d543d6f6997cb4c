"""Jobs on a server that stays up: as plain tools, as tasks, and on an asynchronous upstream."""

import json
import subprocess
import sys
from typing import Any, Literal

import mcp_types as types
import pytest
from mcp import Method
from mcp.client import ClientExtension, ResultClaim
from mcp.shared.exceptions import MCPError

from tests.jobs.depot import BUILD, SPEC, ended, overlay, replica, status, until
from tests.support import Upstream, build, connect, mcpgen, write_files
from tests.support.serving import audit_lines, server_environment

TOOLS = {
    "scan": {"job": True, "limits": {"max_chars": 1000}},
    "rare": {"job": True, "limits": {"rate": "2/second"}},
    "post": {"job": True, "limits": {"concurrency": 1}},
    "book": {"job": True, "policy": "confirm"},
    "startBuild": {"job": BUILD},
    "getBuild": {"enabled": False, "select": "output"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, depot):
    rules = overlay(depot, TOOLS, mask={"fields": ["phone", "id"]}, jobs={"per_caller": 5})
    return build(tmp_path_factory.mktemp("jobs"), rules, {"depot.json": SPEC})


@pytest.fixture(scope="module")
def session(folder):
    with replica(folder) as session:
        yield session


def test_a_job_answers_before_its_upstream_does(session, depot):
    gate = depot.hold("slow")
    job = session.data("scan", {"key": "slow"})
    assert job["poll"] == {"tool": "get_job", "arguments": {"job_id": job["job_id"]}, "after": 1}
    until(lambda: depot.arrivals("slow"))
    assert status(session, job)["status"] == "running"
    gate.set()
    done = {"job_id": job["job_id"], "status": "completed", "tool": "scan"}
    assert ended(session, job) == {"data": done | {"result": {"key": "slow"}}}


def test_a_result_is_masked_and_trimmed(session, depot):
    depot.answers["many"] = [{"n": n, "phone": "138", "note": "备" * 40} for n in range(90)]
    job = session.data("scan", {"key": "many"})
    arguments = {"job_id": job["job_id"], "wait": 50}
    assert len(session.raw("get_job", arguments).content[0].text) <= 1000
    first, *rest = session.pages("get_job", arguments)
    rows = first["data"]["result"] + [row for page in rest for row in page["data"]]
    assert [(row["n"], row["phone"]) for row in rows] == [(n, "[masked]") for n in range(90)]


def test_a_job_keeps_its_files(session, depot):
    depot.answers["image"] = (200, b"\x89PNG", {"Content-Type": "image/png"})
    job = session.data("scan", {"key": "image"})
    image = session.raw("get_job", {"job_id": job["job_id"], "wait": 50}).content[1]
    assert (image.mime_type, image.data) == ("image/png", "iVBORw==")


def test_bad_arguments_and_dry_runs_start_no_job(session):
    before = session.data("list_jobs")
    assert session.error("scan", {"key": 1})["code"] == "invalid_arguments"
    assert session.dry_run("post", {"key": "dry"})["data"]["method"] == "POST"
    assert session.data("list_jobs") == before


def test_failures_are_told_apart_from_lost_answers(session, depot):
    depot.answers |= {"refused": (422, {"why": "no stock"}), "lost": Upstream.DROP}
    refused = ended(session, session.data("post", {"key": "refused"}))["data"]
    assert (refused["status"], refused["error"]["body"]) == ("failed", {"why": "no stock"})
    lost = ended(session, session.data("post", {"key": "lost"}))["data"]
    assert lost["status"] == lost["error"]["code"] == "outcome_unknown"
    assert len(depot.arrivals("lost")) == 1


def test_a_confirmation_is_spent_when_the_job_is_accepted(session, depot, folder):
    gate, arguments = depot.hold("booked"), {"key": "booked", "phone": "13800138000"}
    arguments["confirm_token"] = session.error("book", arguments)["confirm_token"]
    job = session.data("book", arguments)
    assert session.error("book", arguments)["code"] == "confirmation_required"
    state = b"".join(path.read_bytes() for path in (folder.parents[1] / "state").glob("*.*"))
    assert job["job_id"].encode() in state
    assert b"13800138000" not in state
    gate.set()
    assert ended(session, job)["data"]["status"] == "completed"
    assert [request.json["phone"] for request in depot.arrivals("booked")] == ["13800138000"]
    lines = [line for line in audit_lines(folder) if line["consent"] == "confirmed by token"]
    assert sorted(line["status"] for line in lines) == ["accepted", "ok", "sending"]


def test_a_job_waits_for_a_rate_limit(session, depot):
    jobs = [session.data("rare", {"key": "rare"}) for _ in range(3)]
    assert [ended(session, job)["data"]["status"] for job in jobs] == ["completed"] * 3
    assert len(depot.arrivals("rare")) == 3


def test_only_an_unsent_write_can_be_cancelled(session, depot):
    gate = depot.hold("first")
    sent = session.data("post", {"key": "first"})
    until(lambda: depot.arrivals("first"))
    waiting = session.data("post", {"key": "second"})
    assert session.data("cancel_job", {"job_id": waiting["job_id"]})["status"] == "cancelled"
    too_late = session.call("cancel_job", {"job_id": sent["job_id"]})
    assert "has been sent" in too_late["warnings"][0]
    gate.set()
    assert ended(session, sent)["data"]["status"] == "completed"
    ended(session, session.data("post", {"key": "third"}))
    assert not depot.arrivals("second")


def test_a_callers_open_jobs_are_bounded(session, depot):
    gate = depot.hold("held")
    jobs = [session.data("scan", {"key": "held"}) for _ in range(5)]
    arguments = {"key": "kept"}
    arguments["confirm_token"] = session.error("book", arguments)["confirm_token"]
    assert session.error("book", arguments)["code"] == "busy"
    for job in jobs:
        assert session.data("cancel_job", {"job_id": job["job_id"]})["status"] == "cancelled"
    gate.set()
    assert ended(session, session.data("book", arguments))["data"]["status"] == "completed"


def test_jobs_are_listed_newest_first(session):
    started = []
    for _ in range(7):
        jobs = [session.data("scan", {"key": "listed"}) for _ in range(3)]
        started += [ended(session, job)["data"]["job_id"] for job in jobs[::-1]][::-1]
    listed = [row["job_id"] for page in session.pages("list_jobs") for row in page["data"]]
    assert listed[:21] == started[::-1]


def test_an_asynchronous_upstream_is_polled_until_it_is_done(session, depot):
    replies = iter([{"state": "busy"}, (500, {}), {"state": "done", "output": {"phone": "1"}}])
    depot.answers |= {"build": (202, {"id": 71}), "71": lambda _: next(replies)}
    assert "get_build" not in session.tools()
    result = ended(session, session.data("start_build", {"key": "build"}))["data"]["result"]
    assert result == {"phone": "[masked]"}
    assert (len(depot.arrivals("build")), len(depot.arrivals("71"))) == (1, 3)


@pytest.mark.parametrize(
    ("submitted", "polled", "outcome", "words"),
    [
        ({"id": 72}, {"state": "broken", "output": "disk full"}, "failed", "disk full"),
        ({"id": 72}, (404, {}), "outcome_unknown", "accepted the work"),
        ({"ticket": 72}, None, "outcome_unknown", "nothing at reply.id"),
    ],
)
def test_polling_that_ends_badly(session, depot, submitted, polled, outcome, words):
    depot.answers |= {"bad": submitted, "72": polled}
    job = ended(session, session.data("start_build", {"key": "bad"}))["data"]
    assert job["status"] == outcome
    assert words in json.dumps(job["error"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"poll": "getBuilds"}, "getBuild"),
        ({"poll": "post", "arguments": {}}, "polled-write"),
        ({"arguments": {}}, "needs buildId"),
        ({"arguments": {"buildID_": "reply.id"}}, "unknown-parameter"),
        ({"arguments": {"buildId": "data.id"}}, "write reply.data"),
        ({"done_when": "state =="}, "JMESPath"),
        ({"timeot": 1}, "timeout"),
    ],
)
def test_a_poll_is_checked_at_build(tmp_path, depot, change, words):
    rules = overlay(depot, {"startBuild": {"job": BUILD | change}})
    write_files(tmp_path, {"a.mcpgen.yaml": rules, "depot.json": SPEC})
    result = mcpgen("build", tmp_path, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert words in result.output


def test_the_catalogue_shows_jobs_and_their_long_timeout(folder):
    catalog = json.loads((folder / "catalog.json").read_bytes())
    tools = {tool["name"]: tool for tool in catalog["tools"]}
    assert (tools["scan"]["job"], tools["scan"]["limits"]["timeout"]) == (True, 1800)
    assert "job" not in tools["list_items"]


def test_a_server_neither_lists_nor_imports_features_that_it_lacks(tmp_path, depot):
    folder = build(tmp_path, overlay(depot, {}), {"depot.json": SPEC})
    script = (
        "import pathlib, sys; from _runtime.serve.mcp.server import McpServer, Service;"
        "service = Service(pathlib.Path.cwd()); McpServer(service, None);"
        "print(*service.registry.tools, *(name for name in sys.modules if '_runtime' in name))"
    )
    names = subprocess.check_output(
        [sys.executable, "-c", script], cwd=folder, env=server_environment(folder), text=True
    )
    assert "list_items" in names
    unused = ["job", "export", "tasks", "summaries", "features", "resources", "numbering"]
    unused += [".search", "search_tools"]
    assert not [word for word in unused if word in names]


class TaskId(types.RequestParams):
    task_id: str


class Task(types.Result):
    task_id: str
    status: str
    created_at: str
    last_updated_at: str
    ttl_ms: int | None
    poll_interval_ms: int | None = None
    result: dict[str, Any] | None = None


class CreatedTask(Task):
    result_type: Literal["task"] = "task"


GET = Method("tasks/get", TaskId, Task, name_param="taskId")
CANCEL = Method("tasks/cancel", TaskId, types.Result, name_param="taskId")


class Tasks(ClientExtension):
    identifier = "io.modelcontextprotocol/tasks"

    def claims(self):
        async def keep(task, _):
            self.created = task
            return types.CallToolResult(content=[])

        return [ResultClaim(result_type="task", model=CreatedTask, resolve=keep)]


def test_a_client_that_declares_tasks_gets_the_job_as_one(session, depot):
    tasks = Tasks()
    with connect(session.process.url, extensions=[tasks]) as client:

        def start(tool, key):
            client.raw(tool, {"key": key})
            return TaskId(task_id=tasks.created.task_id)

        def final(task):
            until(lambda: client.run(client.client.request, GET, task).status != "working")
            return client.run(client.client.request, GET, task)

        task = start("scan", "task")
        created = tasks.created
        assert (created.status, created.poll_interval_ms) == ("working", 1000)
        assert created.ttl_ms == 86_400_000
        assert final(task).result["structuredContent"] == {"data": {"key": "task"}}
        assert status(session, {"job_id": task.task_id})["status"] == "completed"

        depot.answers["bad task"] = (422, {})
        refused = final(start("post", "bad task"))
        assert (refused.status, refused.result["isError"]) == ("completed", True)

        gate, task = depot.hold("long task"), start("scan", "long task")
        client.run(client.client.request, CANCEL, task)
        assert final(task).status == "cancelled"
        gate.set()

        assert client.data("list_items", {"key": "plain"}) == {"key": "plain"}
        with pytest.raises(MCPError, match="no such job"):
            final(TaskId(task_id="0"))
    with pytest.raises(MCPError, match="must declare"):
        session.run(session.client.request, GET, task)


def test_an_older_client_gets_the_plain_job(session):
    with connect(session.process.url, "legacy") as client:
        job = client.data("scan", {"key": "old"})
        assert ended(client, job)["data"]["result"] == {"key": "old"}
