"""`--mock` on sources that sign in or sign, with no credential set, and as a host's tasks."""

import json

import pytest

from tests.jobs.depot import until
from tests.jobs.test_jobs import GET, TaskId, Tasks
from tests.jobs.test_legacy_tasks import Host
from tests.mock.shop import WSDL, answering, record
from tests.support import Upstream, build, connect, operation, rest_spec, serve, serve_http

ITEM = record(id="integer", name="string")
SPEC = rest_spec(
    {
        "GET /items/{id}": answering(operation("read"), schema=ITEM),
        "PUT /items/{id}": answering(operation("save", body={"name": "string"}), schema=ITEM),
        "GET /count/{id}": answering(operation("count"), schema=ITEM),
    }
)
LOGINS = {
    "form": {"type": "form", "page": "/login", "fields": {"pwd": "${UNSET_PASSWORD}"}},
    "ntlm": {"type": "ntlm", "username": "${UNSET_USER}", "password": "${UNSET_PASSWORD}"},
}
SIGNING = {"type": "wsse", "cert": "${UNSET_CERT}", "key_password": "${UNSET_PASSWORD}"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with Upstream() as upstream:
        sources = {"post": {"wsdl": "post.wsdl", "url": upstream.url, "auth": SIGNING}}
        for name, auth in LOGINS.items():
            save = {"merge": "read", "policy": "allow", "params": {"If-Match": {"add": "header"}}}
            tools = {"read": {}, "save": save, "count": {"job": True}}
            sources[name] = {
                "openapi": "api.json",
                "url": upstream.url,
                "auth": auth,
                "csrf": {"fetch": "/"},
                "tools": {key: tool | {"name": f"{name}_{key}"} for key, tool in tools.items()},
            }
        overlay = {"name": "shop", "prefix": "", "sources": sources}
        files = {"api.json": SPEC, "post.wsdl": WSDL}
        yield build(tmp_path_factory.mktemp("logins"), overlay, files)
        assert upstream.requests == []


def test_no_login_or_key_is_needed_and_a_read_gives_an_etag(folder):
    with serve(folder, flags=["--mock"]) as mock:
        assert mock.data("get_parcels", {"city": "RIO"})[0]["city"] == "RIO"
        for name in LOGINS:
            etag = mock.call(f"{name}_read", {"id": "7"})["etag"]
            saved = mock.call(f"{name}_save", {"id": "7", "name": "Nut", "If-Match": etag})
            assert saved == {"mock": True, "data": {"id": 7, "name": "Nut"}}


def test_a_tasks_result_and_its_refusal_say_mock(folder):
    with serve_http(folder, "--mock") as server:
        host = Host(server.url)
        task = host.ask("tools/call", name="form_count", arguments={"id": "7"}, task={})["task"]
        result = host.ask("tasks/result", taskId=task["taskId"])
        refusal = host.ask("tools/call", name="form_count", arguments={}, task={})
    assert result["structuredContent"]["mock"] is True
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    assert refusal["data"]["mock"] is True
    assert json.loads(refusal["message"]) == refusal["data"]


def test_a_task_of_the_extension_says_mock(folder):
    tasks = Tasks()
    with serve_http(folder, "--mock") as server, connect(server.url, extensions=[tasks]) as client:
        client.raw("form_count", {"id": "8"})
        task = TaskId(task_id=tasks.created.task_id)
        until(lambda: client.run(client.client.request, GET, task).status != "working")
        result = client.run(client.client.request, GET, task).result
    assert result["structuredContent"]["mock"] is True
