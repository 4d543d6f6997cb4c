"""Numbers that a float would change, written on the wire by hand: the SDK's client rounds them."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from decimal import Decimal

import httpx2
import pytest

from tests.support import ERAS, build, operation, rest_spec
from tests.support.building import mcpgen
from tests.support.serving import serve_http, server_environment, wait_until

pytestmark = pytest.mark.slow

AMOUNT = Decimal("99999999999999.99")
GIVEN = f'{{"amount": {AMOUNT}}}'
FIELDS = {"amount": "number", "count": "integer", "note": "string", "any": {}}
SPEC = rest_spec(
    {
        "GET /find": operation("find", query={"amount": "number", "after": "string"}),
        **{f"POST /{name}": operation(name, body=FIELDS) for name in ("pay", "ask", "wait", "job")},
    }
)
OVERLAY = """
name: shop
prefix: ""
listing: search
policy: {write: allow}
sources:
  api:
    openapi: a.json
    url: %s
    tools:
      find: {paging: {cursor: after, next: next, items: items}}
      ask: {policy: confirm}
      wait: {policy: approve}
      job: {job: true}
"""
VERSIONS = {"legacy": "2025-06-18", "modern": "2026-07-28"}


def exactly(text):
    return json.loads(text, parse_float=Decimal)


class Wire:
    """`send(text, headers)` delivers one message, and returns the answer to a request."""

    def __init__(self, era, send):
        self.send, self.meta = send, {}
        self.headers = {"Mcp-Protocol-Version": VERSIONS[era]}
        if era == "modern":
            self.meta = {
                "io.modelcontextprotocol/protocolVersion": VERSIONS[era],
                "io.modelcontextprotocol/clientCapabilities": {},
            }
            return
        client = {"name": "t", "version": "1"}
        hello = {"protocolVersion": VERSIONS[era], "capabilities": {}, "clientInfo": client}
        send(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}), {})
        send('{"jsonrpc": "2.0", "method": "notifications/initialized"}', self.headers)

    def call(self, tool, arguments, **meta):
        params = {"name": tool, "arguments": "?", "_meta": self.meta | meta}
        text = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        headers = self.headers | {"Mcp-Method": "tools/call", "Mcp-Name": tool}
        answer = self.send(text.replace('"?"', arguments), headers)
        return json.loads(answer)["result"]["structuredContent"]


@contextmanager
def over_stdio(folder, *, on_one_socket=False):
    """One socket for both ways is read by a thread, as on Windows."""
    ours, theirs = socket.socketpair()
    end = theirs if on_one_socket else subprocess.PIPE
    command, env = [sys.executable, folder / "server.py"], os.environ | server_environment(folder)
    server = subprocess.Popen(command, env=env, stdin=end, stdout=end)
    with server, theirs, ours, ours.makefile("rwb") as both:
        requests, answers = server.stdin or both, server.stdout or both

        def send(text, headers):
            requests.write(text.encode() + b"\n")
            requests.flush()
            return answers.readline() if '"id"' in text else None

        yield send


@contextmanager
def over_http(folder):
    accept = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    with serve_http(folder) as server, httpx2.Client(headers=accept, timeout=60) as client:

        def send(text, headers):
            response = client.post(server.url, content=text, headers=headers)
            if session := response.headers.get("mcp-session-id"):
                client.headers["Mcp-Session-Id"] = session
            return response.text.rpartition("data: ")[2]

        yield send


@pytest.fixture(scope="module")
def folder(tmp_path_factory, running_upstream):
    return build(tmp_path_factory.mktemp("exact"), OVERLAY % running_upstream.url, {"a.json": SPEC})


@pytest.fixture(scope="module")
def shop(folder):
    with over_stdio(folder) as send:
        yield Wire("modern", send)


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("way", ["pipes", "thread", "http"])
def test_a_number_is_sent_and_audited_as_written(folder, upstream, era, way):
    is_http = way == "http"
    with (
        over_http(folder) if is_http else over_stdio(folder, on_one_socket=way == "thread")
    ) as send:
        elsewhere = {"mcpgen/arguments": '{"amount": 1}'} if is_http else {}
        assert "data" in Wire(era, send).call("pay", GIVEN, **elsewhere)
    assert exactly(upstream.last.body) == {"amount": AMOUNT}
    audit = (folder.parent.parent / "state" / "audit.jsonl").read_text(encoding="utf-8")
    assert exactly(audit.splitlines()[-1])["arguments"] == {"amount": AMOUNT}


@pytest.mark.parametrize(
    "given",
    [
        '{"amount":0.1234567890123456789012345678901234567890}',
        '{"amount":-1e-400}',
        '{"count":9007199254740993.0}',
        '{"any":[{"deep":12345678901234567.5},0.1,12345678901234567890]}',
        '{"note":"a: 99999999999999.99"}',
    ],
)
def test_any_long_number_keeps_its_value(shop, upstream, given):
    shop.call("pay", given)
    assert exactly(upstream.last.body) == exactly(given)


@pytest.mark.parametrize(
    "given",
    [
        '{"amount":1e400}',
        '{"amount":1e-999999999}',
        '{"amount":1e-99999999999999999999}',
        f'{{"count":{AMOUNT}}}',
        f'{{"note":{AMOUNT}}}',
    ],
)
def test_a_number_that_cannot_be_sent_is_refused(shop, upstream, given):
    assert shop.call("pay", given)["error"]["code"] == "invalid_arguments"
    assert not upstream.requests


@pytest.mark.parametrize("inner", [GIVEN, json.dumps(GIVEN)])
def test_search_mode_forwards_it(shop, upstream, inner):
    shop.call("call_write_tool", f'{{"tool": "pay", "arguments": {inner}}}')
    assert exactly(upstream.last.body) == {"amount": AMOUNT}


@pytest.mark.parametrize(("tool", "key"), [("ask", "confirm_token"), ("wait", "approval_id")])
def test_consent_is_for_that_number_and_not_its_neighbour(shop, folder, upstream, tool, key):
    error = shop.call(tool, GIVEN)["error"]
    assert Decimal(error["preview"]["body"]["amount"]) == AMOUNT
    if tool == "wait":
        command = [sys.executable, folder / "server.py", "approvals", "approve", error[key]]
        env = os.environ | server_environment(folder) | {"MCPGEN_USER": "another"}
        subprocess.run(command, env=env, check=True)
    repeated = f'{{"amount": %s, "{key}": "{error[key]}"}}'
    assert shop.call(tool, repeated % float(AMOUNT))["error"]["code"] == error["code"]
    assert "data" in shop.call(tool, repeated % AMOUNT)
    assert [exactly(request.body) for request in upstream.requests] == [{"amount": AMOUNT}]


def test_a_job_stores_it(shop, upstream):
    given = f'{{"any": {AMOUNT}}}'
    shop.call("job", given)
    wait_until(lambda: upstream.requests)
    assert exactly(upstream.last.body) == exactly(given)


def test_the_next_page_is_asked_for_with_it(shop, upstream):
    upstream.reset(lambda request: {"items": [len(upstream.requests)], "next": "b"})
    more = shop.call("find", GIVEN)["more"]
    shop.call(more["tool"], json.dumps(more["arguments"]))
    assert "after=b" in upstream.last.target
    assert f"amount={AMOUNT}" in upstream.last.target


def test_the_command_line_keeps_it_a_number(folder, upstream):
    given = f'{{"any": [{AMOUNT}, 9007199254740993, 0.30000000000000004]}}'
    assert mcpgen("call", folder, "pay", "--args", given).exit_code == 0
    assert exactly(upstream.last.body) == exactly(given)
