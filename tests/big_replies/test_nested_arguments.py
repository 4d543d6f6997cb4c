"""Arguments of any depth are sent as they came, or refused with the reason.

The SDK's client cannot write them all, so these tests write the messages themselves.
"""

import json
import os
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.support import Upstream, build, operation, rest_spec, serve_http
from tests.support.bytecode import share_bytecode
from tests.support.serving import audit_lines, server_environment

pytestmark = pytest.mark.slow

VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
# The arguments' own object is one level. The message around it adds two.
ALLOWED = (100, 149, 150, 151, 197, 198)
TOO_DEEP = (199, 200, 201, 256, 990, 5000)
NODE = {"type": "object", "properties": {"a": {"$ref": "#/components/schemas/Node"}}}
TOOLS = {"free": {}, "typed": NODE["properties"]["a"], "asked": {}, "later": {}}
SPEC = rest_spec(
    {f"POST /{name}": operation(name, body={"tree": tree}) for name, tree in TOOLS.items()},
    {"Node": NODE},
)
OVERLAY = """
name: deep
prefix: ""
policy: {write: allow}
mask: {patterns: [email]}
limits: {rate: 100000/second}
sources:
  api:
    openapi: a.json
    url: ${URL}
    tools:
      asked: {policy: confirm}
      later: {job: true}
"""


def nested(depth):
    return '{"tree":' + '{"a":' * (depth - 2) + '{"n":1.5}' + "}" * (depth - 1)


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("arguments"), OVERLAY, {"a.json": SPEC})


def message(tool, arguments):
    params = f'{{"name":"{tool}","_meta":{json.dumps(META)},"arguments":{arguments}}}'
    return f'{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":7}}\n'.encode()


def post(url, tool, arguments):
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": VERSION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    try:
        response = urlopen(Request(url, message(tool, arguments), headers), timeout=60)
    except HTTPError as refusal:
        response = refusal
    with response:
        return json.loads(response.read().rpartition(b"\ndata:")[2])


@pytest.fixture(scope="module", params=["stdio", "stdio by threads", "http"])
def call(request, folder, upstream):
    """Takes the arguments as text, and gives the JSON-RPC answer."""
    env = {"URL": upstream.url}
    if request.param == "http":
        with serve_http(folder, env=env) as process:
            yield lambda tool, arguments: post(process.url, tool, arguments)
        return
    share_bytecode(folder)
    command, pipe = [sys.executable, folder / "server.py"], subprocess.PIPE
    env = os.environ | server_environment(folder, env)
    ours, theirs = socket.socketpair()
    # One socket for both streams is served by threads, as all streams are on Windows.
    end = theirs if request.param == "stdio by threads" and os.name != "nt" else pipe
    with (
        subprocess.Popen(command, env=env, stdin=end, stdout=end) as process,
        ours,
        theirs,
        ours.makefile("rwb") as both,
    ):
        requests, answers = process.stdin or both, process.stdout or both

        def exchange(tool, arguments):
            requests.write(message(tool, arguments))
            requests.flush()
            return json.loads(answers.readline())

        yield exchange


def outcome(answer):
    assert "result" in answer, answer
    return answer["result"]["structuredContent"]


@pytest.mark.parametrize("tool", TOOLS)
def test_arguments_within_the_limit_arrive(call, upstream, folder, tool):
    for depth in ALLOWED:
        upstream.reset()
        result = outcome(call(tool, nested(depth)))
        if tool == "asked":
            token = result["error"]["confirm_token"]
            result = outcome(call(tool, f'{nested(depth)[:-1]},"confirm_token":"{token}"}}'))
        assert "data" in result, (depth, result)
        if tool == "later":
            asking = json.dumps({"job_id": result["data"]["job_id"], "wait": 50})
            assert outcome(call("get_job", asking))["data"]["status"] == "completed", depth
        assert upstream.last.json == json.loads(nested(depth))
    assert any(line["tool"] == tool for line in audit_lines(folder))


@pytest.mark.parametrize("depth", TOO_DEEP)
def test_deeper_arguments_are_refused(call, upstream, depth):
    upstream.reset()
    answer = call("free", nested(depth))
    assert answer["id"] == 7
    assert "nests more than 200 levels" in answer["error"]["message"]
    assert not upstream.requests


def test_json_text_that_is_too_deep_is_no_object(call, upstream):
    upstream.reset()
    for depth in (200, 201, 990, 5000):
        tree = '{"a":' * depth + "{}" + "}" * depth
        error = outcome(call("typed", json.dumps({"tree": tree})))["error"]
        assert error["code"] == "invalid_arguments", depth
    assert not upstream.requests
