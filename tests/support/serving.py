"""A generated server in its own process, driven by the SDK's client from ordinary test code."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from .bytecode import share_bytecode

ERAS = ("legacy", "modern")


class Session:
    """`call` returns the result's JSON object; `data` and `error` return that part of it."""

    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def run(self, function, *arguments, **options):
        """Awaits any method of the SDK's client."""
        return self.portal.call(partial(function, *arguments, **options))

    def tools(self):
        return {tool.name: tool for tool in self.run(self.client.list_tools).tools}

    def raw(self, tool, arguments=None, **options):
        return self.run(self.client.call_tool, tool, arguments, **options)

    def call(self, tool, arguments=None, **options):
        result = self.raw(tool, arguments, **options)
        value = json.loads(result.content[0].text)
        assert value == result.structured_content
        assert result.is_error == ("error" in value)
        return value

    def data(self, tool, arguments=None, **options):
        result = self.call(tool, arguments, **options)
        assert "data" in result, result
        return result["data"]

    def error(self, tool, arguments=None, **options):
        result = self.call(tool, arguments, **options)
        assert "error" in result, result
        return result["error"]

    def dry_run(self, tool, arguments=None):
        """The result whose `data` is the preview."""
        return self.call(tool, arguments, meta={"mcpgen/dry_run": True})

    def pages(self, tool, arguments=None):
        """The first result and each that `more` leads to."""
        results = [self.call(tool, arguments)]
        while more := results[-1].get("more"):
            assert len(results) < 1000
            results.append(self.call(more["tool"], more["arguments"]))
        return results

    def parallel(self, calls):
        """Makes the (tool, arguments) calls all at once."""
        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(lambda call: self.call(*call), calls))


def server_environment(folder, env=None):
    """Keeps state and the env file beside the build, away from the user's own."""
    home = folder.parent.parent
    return {
        "MCPGEN_STATE_DIR": str(home / "state"),
        "MCPGEN_CONFIG_DIR": str(home / "config"),
        **(env or {}),
    }


def log_file(folder):
    """Where the stderr of the servers started from this folder goes."""
    return folder.parent.parent / "stderr.log"


def audit_lines(folder):
    text = (folder.parent.parent / "state" / "audit.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.split("\n") if line]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextmanager
def connect(target, era="modern", **client_options):
    """A session with a URL or a transport."""
    client = Client(target, mode="legacy" if era == "legacy" else "auto", **client_options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(portal, client)


@contextmanager
def serve(folder, era="modern", env=None, flags=(), **client_options):
    """A session with the server on stdio."""
    share_bytecode(folder)
    command = StdioServerParameters(
        command=sys.executable,
        args=[str(folder / "server.py"), *flags],
        env=server_environment(folder, env),
    )
    with (
        log_file(folder).open("a", encoding="utf-8") as log,
        connect(stdio_client(command, errlog=log), era, **client_options) as session,
    ):
        yield session


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise AssertionError(f"{process.args} did not listen on port {port}")


@contextmanager
def serve_http(folder, *flags, env=None, port=None):
    """The server on Streamable HTTP. Yields its process, with `url` for `connect`."""
    share_bytecode(folder)
    port = port or free_port()
    command = [sys.executable, folder / "server.py", "--http", "--port", str(port), *flags]
    environment = {**os.environ, **server_environment(folder, env)}
    with log_file(folder).open("ab") as log:
        process = subprocess.Popen(command, env=environment, stderr=log)
    try:
        wait_for_port(port, process)
        process.url = f"http://127.0.0.1:{port}/mcp"
        yield process
    finally:
        process.terminate()
        process.wait(30)
