"""The stdio transport, spoken to byte by byte."""

import json
import os
import subprocess
import sys
import threading

import pytest

from tests.support import build, operation, rest_spec, serve
from tests.support.serving import server_environment, wait_until

HELLO = {
    "protocolVersion": "2024-11-05",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, running_upstream):
    source = {"openapi": "a.json", "url": running_upstream.url}
    overlay = {"name": "shop", "policy": {"write": "allow"}, "sources": {"api": source}}
    return build(
        tmp_path_factory.mktemp("stdio"), overlay, {"a.json": rest_spec({"POST /save": "save"})}
    )


def message(method, params, **more):
    return (
        json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode() + b"\n"
    )


@pytest.fixture
def server(folder):
    command, env = [sys.executable, folder / "server.py"], os.environ | server_environment(folder)
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(
            message("initialize", HELLO, id=0) + message("notifications/initialized", {})
        )
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "shop"
        yield process


def test_an_oversized_message_is_refused_and_the_next_is_served(server):
    huge = message("tools/call", {"name": "shop_save", "arguments": {"id": "x" * 40_000_000}}, id=7)
    with os.fdopen(os.dup(server.stdin.fileno()), "wb") as buffered:
        buffered.write(huge + b"\r\n" + message("ping", {}, id=8))
    refusal, pong = (json.loads(server.stdout.readline()) for _ in range(2))
    assert (refusal["id"], refusal["error"]["message"]) == (7, "The request is larger than 4 MB.")
    assert (pong["id"], pong["result"]) == (8, {})


@pytest.mark.parametrize(
    ("line", "error"),
    [
        (b'{"jsonrpc": "2.0", "id": 1.5, "method": "ping"}', (None, -32600)),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": 3}', (7, -32600)),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": "\\ud800"}}', (7, -32700)),
        (b'{"jsonrpc": "2.0", "id": 7, "result": {}}', None),
        (b"not JSON", None),
    ],
)
def test_only_a_malformed_request_gets_an_error_and_the_next_is_served(server, line, error):
    server.stdin.write(line + b"\n" + message("ping", {}, id=8))
    if error:
        refusal = json.loads(server.stdout.readline())
        assert (refusal["id"], refusal["error"]["code"]) == error
    assert json.loads(server.stdout.readline()) == {"jsonrpc": "2.0", "id": 8, "result": {}}


def test_a_burst_gets_every_answer_once_though_the_host_reads_late(server):
    numbers = range(1, 3001)  # More answers than a pipe holds.
    burst = b"".join(message("ping", {}, id=number) for number in numbers)
    with (
        os.fdopen(os.dup(server.stdin.fileno()), "wb") as requests,
        os.fdopen(os.dup(server.stdout.fileno()), "rb") as answers,
    ):
        requests.write(burst)
        requests.flush()
        assert sorted(json.loads(answers.readline())["id"] for _ in numbers) == list(numbers)


def test_a_write_under_way_finishes_before_the_server_ends(server, upstream):
    gate = threading.Event()
    upstream.reset(lambda request: {"done": gate.wait(60)})
    server.stdin.write(message("tools/call", {"name": "shop_save", "arguments": None}, id=1))
    wait_until(lambda: upstream.requests)
    server.stdin.close()
    with pytest.raises(subprocess.TimeoutExpired):
        server.wait(0.5)
    gate.set()
    assert server.wait(60) == 0
    assert len(upstream.requests) == 1


def test_semantic_kernel_gets_arguments_that_it_can_read(tmp_path, upstream):
    query = {"service": "string", "note": {"type": ["string", "null"]}}
    overlay = {"name": "shop", "sources": {"api": {"openapi": "a.json", "url": upstream.url}}}
    folder = build(
        tmp_path, overlay, {"a.json": rest_spec({"GET /a": operation("a", query=query)})}
    )
    with serve(folder, "legacy", {"MCPGEN_HOST": "semantic_kernel"}) as shop:
        arguments = shop.tools()["shop_a"].input_schema["properties"]
        del arguments["result_fields"], arguments["result_limit"]
        assert arguments == {
            "service_": {"type": "string"},
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        }
        shop.data("shop_a", {"service_": "x"})
    assert upstream.last.target == "/a?service=x"
