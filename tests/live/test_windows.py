"""The checkout's code on Windows Python, under Wine."""

import json
import os
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.support import ERAS, Upstream, connect, operation, rest_spec
from tests.support.building import ROOT, write_files
from tests.support.programs import installed
from tests.support.serving import free_port, wait_for_port

pytestmark = pytest.mark.live

SPEC = rest_spec(
    {
        "GET /stock": operation("getStock", query={"name": "string", "price": "number"}),
        "POST /orders": operation("addOrder", body={"name": "string"}),
    }
)
OVERLAY = """
name: shop
prefix: ""
policy: {write: allow}
limits: {rate: 100000/minute}
audit: {max_megabytes: 0.1, keep: 100}
sources:
  api: {openapi: shop.json, url: "%s"}
  db: {sql: shop.sql}
"""
SQL = """
CREATE TABLE towns (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO towns VALUES (1, '北京');
"""
# A standard stream that is no pipe cannot be opened, and the SDK's client wants a file for stderr.
WITH_PIPED_STDERR = 'exec "$@" 2> >(cat >&2)'


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    def __init__(self, home):
        self.home = home
        self.python = str(installed("windows", "python/python.exe"))
        self.script = on_windows(home / "generated/shop/server.py")
        self.env = os.environ | {
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(installed("windows", "prefix/installed").parent),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
            "PYTHONPATH": on_windows(ROOT),
            "CLINE_DIR": on_windows(home / "cline"),
            **{
                f"MCPGEN_{name}_DIR": on_windows(home / name.lower())
                for name in ("STATE", "CONFIG", "CACHE")
            },
        }

    def mcpgen(self, *arguments):
        command = ["wine", self.python, "-m", "mcpgen", *arguments]
        done = subprocess.run(
            command, cwd=self.home, env=self.env, input=b"", capture_output=True, timeout=300
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout.decode()

    def serve(self, era="modern", command=None, **env):
        arguments = ["-c", WITH_PIPED_STDERR, "-", "wine", *(command or [self.python, self.script])]
        server = StdioServerParameters(command="bash", args=arguments, env=self.env | env)
        return connect(stdio_client(server), era)


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="module")
def windows(tmp_path_factory, upstream):
    windows = Windows(tmp_path_factory.mktemp("my 项目"))
    files = {"shop.mcpgen.yaml": OVERLAY % upstream.url, "shop.json": SPEC, "shop.sql": SQL}
    write_files(windows.home / "specs", files)
    # Started apart, or Wine's own services would hold the first command's pipes open.
    quiet = {"env": windows.env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["wine", "cmd"], stdin=subprocess.PIPE, **quiet):
        subprocess.run(["wine", "cmd", "/c", "exit"], check=True, **quiet)
        windows.mcpgen("build")
        yield windows


def test_the_build_is_the_same_as_on_linux(windows):
    command = [sys.executable, "-m", "mcpgen", "build", "--check"]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    assert subprocess.run(command, cwd=windows.home, env=env).returncode == 0


def test_a_call_arrives_as_it_was_typed(windows, upstream):
    name = "北京 * %PATH% $PATH"
    given = f'{{"name": "{name}", "price": 99999999999999.99}}'
    upstream.reset(lambda request: request.query)
    printed = windows.mcpgen("call", "generated\\shop", "get_stock", "--args", given)
    assert json.loads(printed) == {"data": {"name": name, "price": "99999999999999.99"}}


def test_the_registered_entry_starts_the_server_even_through_a_shell(windows):
    windows.mcpgen("register", "generated\\shop", "--client", "cline", "--write")
    settings = windows.home / "cline/data/settings/cline_mcp_settings.json"
    entry = json.loads(settings.read_text(encoding="utf-8"))["mcpServers"]["shop"]
    # As Cline's CLI does it: joined with spaces, and not quoted.
    words = " ".join([entry["command"], *entry["args"]]).split()
    with windows.serve("legacy", words, **entry["env"]) as shop:
        assert shop.data("towns_list") == [{"id": 1, "name": "北京"}]


def test_two_servers_lose_no_audit_line(windows, upstream):
    upstream.reset()
    state = windows.home / "shared"

    def work(job):
        shop, worker = job
        for number in range(100):
            tool = "add_order" if number % 2 else "get_stock"
            shop.data(tool, {"name": f"{worker}-{number}"})

    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        env = {"MCPGEN_STATE_DIR": on_windows(state)}
        shops = [stack.enter_context(windows.serve(era, **env)) for era in ERAS]
        list(pool.map(work, zip(shops * 4, range(8), strict=True)))
    files = list(state.glob("audit*.jsonl"))
    lines = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    assert len(files) > 1
    assert (
        len({(line["arguments"]["name"], line["status"]) for line in lines}) == len(lines) == 1200
    )


def test_http_outlives_clients_that_reset_as_they_connect(windows):
    port = free_port()
    command = ["wine", windows.python, windows.script, "--http", "--port", str(port)]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE) | {"stderr": subprocess.STDOUT}
    with (
        subprocess.Popen(command, env=windows.env, **pipes) as server,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(server.stdout.read)
        try:
            wait_for_port(port, server)
            for _ in range(50):
                with socket.create_connection(("127.0.0.1", port)) as client:
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with connect(f"http://127.0.0.1:{port}/mcp") as shop:
                assert shop.data("towns_list") == [{"id": 1, "name": "北京"}]
        finally:
            server.kill()
