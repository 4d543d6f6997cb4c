"""On stdio the SDK serves a connection's first call, and later plain reads go past it."""

import contextlib
import json
import os
import subprocess
import sys
import threading

import pytest

from tests.support import build, operation, rest_spec
from tests.support.serving import audit_lines, server_environment, wait_until

pytestmark = pytest.mark.slow

MODERN = "2026-07-28"
VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN]
CLIENT = {"name": "t", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}
READ = {"name": "shop_read", "arguments": {}}
ERAS = pytest.mark.parametrize("version", VERSIONS[-2:])


@pytest.fixture(scope="module")
def folder(tmp_path_factory, running_upstream):
    spec = rest_spec({"GET /read": operation("read", query={"n": "number"})})
    overlay = {
        "name": "shop",
        "sources": {"api": {"openapi": "a.json", "url": running_upstream.url}},
    }
    return build(tmp_path_factory.mktemp("direct"), overlay, {"a.json": spec})


class Host:
    def __init__(self, process, version):
        self.process, self.meta = process, ENVELOPE if version == MODERN else {}
        if version != MODERN:
            hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT}
            self.send("initialize", hello, id=0)
            self.next()
            self.send("notifications/initialized", {})

    def send(self, method, params, **more):
        line = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more})
        self.process.stdin.write(line.replace('"EXACT"', "0.1234567890123456789").encode() + b"\n")
        self.process.stdin.flush()

    def start(self, params=READ, request_id=1, **meta):
        self.send("tools/call", {"_meta": self.meta | meta} | params, id=request_id)

    def next(self):
        return json.loads(self.process.stdout.readline())

    def call(self, params=READ, **meta):
        self.start(params, **meta)
        return self.next()


@contextlib.contextmanager
def connected(folder, version):
    command, env = [sys.executable, folder / "server.py"], os.environ | server_environment(folder)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, **pipes) as process:
        yield Host(process, version)


@pytest.fixture
def slow(upstream):
    """Reads with an argument wait until this is set."""
    event = threading.Event()
    upstream.reset(lambda request: {"waited": "?" in request.target and event.wait(30)})
    yield event
    event.set()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_later_read_is_answered_as_the_first(folder, upstream, version):
    upstream.reset(lambda _: {"name": "旺财", "none": None, "price": 19.9})
    exact = READ | {"arguments": {"n": "EXACT"}}
    with connected(folder, version) as host:
        first, later = host.call(exact), host.call(exact)
    assert first == later
    assert json.loads(later["result"]["content"][0]["text"])["data"]["name"] == "旺财"
    assert [each.target for each in upstream.requests] == ["/read?n=0.1234567890123456789"] * 2


@ERAS
def test_what_the_sdk_refuses_is_still_refused(folder, upstream, version):
    other_era = {} if version == MODERN else ENVELOPE
    unknown = ENVELOPE | {"io.modelcontextprotocol/protocolVersion": "1999-01-01"}
    faults = [{"arguments": []}, {"_meta": other_era}, {"_meta": unknown}, {"name": 1}]
    with connected(folder, version) as host:
        host.call()
        assert all("error" in host.call(READ | fault) for fault in faults)
    assert len(upstream.requests) == 1


@ERAS
def test_a_later_read_reports_progress_and_can_be_cancelled(folder, slow, version):
    with connected(folder, version) as host:
        host.call()
        host.start(READ | {"arguments": {"n": 1}}, 7, progressToken="p")
        progress = host.next()
        assert (progress["method"], progress["params"]["progressToken"]) == (
            "notifications/progress",
            "p",
        )
        host.send("notifications/cancelled", {"requestId": 7})
        wait_until(lambda: audit_lines(folder)[-1]["status"] == "cancelled")
        slow.set()
        host.start(request_id=8)
        host.process.stdin.close()
        rest = [json.loads(line) for line in host.process.stdout]
    assert [message["id"] for message in rest if "id" in message] == [8]


def test_a_read_under_way_is_answered_when_the_input_ends(folder, upstream, slow):
    with connected(folder, MODERN) as host:
        host.call()
        host.start(READ | {"arguments": {"n": 1}}, "07")
        wait_until(lambda: len(upstream.requests) == 2)
        host.process.stdin.close()
        answer = host.next()
        assert (answer["id"], answer["error"]["message"]) == ("07", "Connection closed")
        assert host.process.wait(60) == 0
