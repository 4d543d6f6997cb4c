"""The tasks of protocol 2025-11-25, in plain JSON-RPC over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.jobs.depot import SPEC, overlay, until
from tests.support import build, serve_http
from tests.support.serving import audit_lines

TOOLS = {
    "scan": {"job": True},
    "post": {"job": True},
    "book": {"job": True, "policy": "approve"},
}
USERS = ("ann", "bob", "cat")
TOKENS = {user.upper(): user * 16 for user in USERS}


class Host:
    def __init__(self, url, user="ann", version="2025-11-25"):
        self.url = url
        self.headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "Authorization": f"Bearer {TOKENS[user.upper()]}",
        }
        self.requests = 0
        client = {"name": "test", "version": "1"}
        hello = self.ask("initialize", protocolVersion=version, capabilities={}, clientInfo=client)
        self.capabilities = hello["capabilities"]
        self.headers["MCP-Protocol-Version"] = version
        self._post({"method": "notifications/initialized"})

    def _post(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        request = Request(self.url, body, self.headers)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            if session := response.headers["mcp-session-id"]:
                self.headers["mcp-session-id"] = session
            return response.read().decode()

    def ask(self, method, **params):
        """The result, or the error."""
        self.requests += 1
        text = self._post({"id": self.requests, "method": method, "params": params})
        answer = json.loads(text[text.index("{") :])
        return answer.get("result") or answer["error"]

    def start(self, tool, key):
        answer = self.ask("tools/call", name=tool, arguments={"key": key}, task={"ttl": 1000})
        assert list(answer) == ["task"], answer
        assert answer["task"]["status"] == "working"
        return {"taskId": answer["task"]["taskId"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, depot):
    tokens = [{"token": f"${{{user.upper()}}}", "user": user} for user in USERS]
    rules = overlay(depot, TOOLS, mask={"fields": ["phone"]}, access={"tokens": tokens})
    return build(tmp_path_factory.mktemp("tasks"), rules, {"depot.json": SPEC})


@pytest.fixture(scope="module")
def url(folder):
    with serve_http(folder, env=TOKENS) as process:
        yield process.url


@pytest.fixture
def host(url):
    return Host(url)


def test_only_job_tools_offer_tasks(host):
    assert host.capabilities["tasks"]["requests"] == {"tools": {"call": {}}}
    tools = host.ask("tools/list")["tools"]
    offered = {tool["name"]: tool["execution"] for tool in tools if "execution" in tool}
    assert offered == {name: {"taskSupport": "optional"} for name in TOOLS}


def test_an_earlier_protocol_has_no_tasks(url):
    host = Host(url, version="2025-06-18")
    assert "tasks" not in host.capabilities
    assert not any("execution" in tool for tool in host.ask("tools/list")["tools"])
    result = host.ask("tools/call", name="scan", arguments={"key": "early"}, task={})
    assert result["structuredContent"]["data"]["status"] == "queued"


def test_the_result_waits_for_the_end_and_is_masked_and_audited(host, depot, folder):
    gate = depot.hold("held")
    depot.answers["held"] = {"phone": "138"}
    task = host.start("scan", "held")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(Host(host.url).ask, "tasks/result", **task)
        until(lambda: depot.arrivals("held"))
        assert host.ask("tasks/get", **task)["status"] == "working"
        assert not waiting.done()
        gate.set()
    result = waiting.result()
    assert result["structuredContent"] == {"data": {"phone": "[masked]"}}
    assert result["_meta"] == {"io.modelcontextprotocol/related-task": task}
    assert host.ask("tasks/get", **task)["status"] == "completed"
    assert host.ask("tasks/cancel", **task)["code"] == -32602
    assert {"tasks/get", "tasks/result"} <= {line["tool"] for line in audit_lines(folder)}


@pytest.mark.parametrize(
    ("tool", "http_status", "status"), [("scan", 404, "failed"), ("post", 504, "completed")]
)
def test_a_lost_answer_is_no_failure(host, depot, tool, http_status, status):
    depot.answers[tool] = (http_status, b"no", {})
    task = host.start(tool, tool)
    result = host.ask("tasks/result", **task)
    error = result["structuredContent"]["error"]
    assert result["isError"]
    assert (error["code"] == "outcome_unknown") == (tool == "post")
    ended = host.ask("tasks/get", **task)
    assert (ended["status"], ended["statusMessage"]) == (status, error["message"])


def test_a_read_is_cancelled_and_a_sent_write_is_not(host, depot):
    gates = depot.hold("read"), depot.hold("write")
    read, write = host.start("scan", "read"), host.start("post", "write")
    until(lambda: depot.arrivals("write"))
    assert host.ask("tasks/cancel", **read)["status"] == "cancelled"
    assert "cancelled" in host.ask("tasks/result", **read)["message"]
    assert "has been sent" in host.ask("tasks/cancel", **write)["message"]
    for gate in gates:
        gate.set()
    assert host.ask("tasks/result", **write)["structuredContent"] == {"data": {"key": "write"}}


def test_a_refused_call_starts_nothing(host, depot):
    def refusal(tool, key):
        return host.ask("tools/call", name=tool, arguments={"key": key}, task={})

    before = len(host.ask("tasks/list")["tasks"])
    assert refusal("rare", "refused")["code"] == -32601
    assert refusal("scan", 1)["data"]["error"]["code"] == "invalid_arguments"
    assert refusal("nothing", "refused")["code"] == -32602
    unapproved = refusal("book", "refused")
    assert json.loads(unapproved["message"]) == unapproved["data"]
    assert "approval" in unapproved["data"]["error"]["code"]
    assert len(host.ask("tasks/list")["tasks"]) == before
    assert not depot.arrivals("refused")


@pytest.mark.parametrize("method", ["tasks/get", "tasks/result", "tasks/cancel"])
def test_a_task_is_its_callers_alone(host, method):
    task, other = host.start("scan", "own"), Host(host.url, "bob")
    for params in (task, {"taskId": "../x"}, {"taskId": 1}, {}):
        assert other.ask(method, **params)["code"] == -32602
    assert other.ask("tasks/list") == {"tasks": []}


def test_the_list_comes_in_pages(url):
    host, started = Host(url, "cat"), []
    for _ in range(51):
        started.append(host.start("scan", "listed")["taskId"])
        if len(started) == 25:
            host.ask("tasks/result", taskId=started[-1])
    first = host.ask("tasks/list")
    last = host.ask("tasks/list", cursor=first["nextCursor"])
    assert [task["taskId"] for task in first["tasks"] + last["tasks"]] == sorted(started)[::-1]
    assert "nextCursor" not in last
    assert host.ask("tasks/list", cursor="x")["code"] == -32602
