"""What a server refuses to start on, and how it stops."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from msgspec import convert

from mcpgen.runtime.common.caller_variables import misplaced_credentials
from mcpgen.runtime.contract.access import Access, Credential
from mcpgen.runtime.contract.sources import SourceSettings
from tests.support import ERAS, build, connect, mcpgen, serve_http, write_files
from tests.support.serving import audit_lines, free_port, server_environment, wait_until

from .team import FILES, Team

SOURCES = {"shop": {"openapi": "shop.json", "url": "${UPSTREAM}", "limits": {"timeout": "long"}}}
OPEN = {"name": "open", "policy": {"write": "allow"}, "sources": SOURCES}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("open"), OPEN | {"access": {"hosts": "mcp.test"}}, FILES)


def refusal(folder, *flags):
    command = [sys.executable, folder / "server.py", "--http", "--port", str(free_port()), *flags]
    env = os.environ | server_environment(folder)
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert ended.returncode and "Traceback" not in ended.stderr, ended.stderr
    return ended.stderr


def test_nothing_listens_beyond_loopback_unless_callers_are_authenticated(folder):
    assert "--behind-gateway" in refusal(folder, "--host", "0.0.0.0")


def test_a_port_in_use_is_named(folder, shop):
    assert "Cannot listen on 127.0.0.1" in refusal(folder, "--port", str(shop.server_port))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGTERM")
def test_on_shutdown_readiness_fails_first_and_calls_finish(folder, upstream):
    release = threading.Event()
    upstream.reset(lambda _: release.wait(30) and {"done": True})
    flags = ("--host", "0.0.0.0", "--behind-gateway", "--drain-seconds", "0.2")
    flags += ("--stream-seconds", "0.1")

    def order(era):
        with connect(server.url, era) as session:
            session.tools()  # Otherwise the client would list them after the call.
            return session.data("open_add_order", {"note": era})

    with (
        serve_http(folder, *flags, env={"UPSTREAM": upstream.url}) as server,
        ThreadPoolExecutor(2) as pool,
    ):
        team = Team(server.url)
        assert team.get("/readyz").status_code == 200
        calls = [pool.submit(order, era) for era in ERAS]
        wait_until(lambda: len(upstream.requests) == 2)
        server.terminate()
        wait_until(lambda: team.post({}).status_code == 503)
        assert (team.get("/readyz").status_code, team.get("/healthz").status_code) == (503, 200)
        release.set()
        assert [call.result() for call in calls] == [{"done": True}] * 2
        assert server.wait(30) == 0
    assert [line["status"] for line in audit_lines(folder)[-2:]] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("access", "said"),
    [
        ({"approvers": ["ann"]}, "needs `tokens` or `oauth`"),
        ({"credentials": {"KEY": None}}, "needs `tokens` or `oauth`"),
        ({"origins": ["*"]}, "is not an origin"),
        ({"hosts": ["https://mcp.test"]}, "is not a host name"),
        ({"oauth": {"issuer": "https://id.test", "scopes": "a b"}}, "one OAuth scope"),
        ({"tokens": [{"token": "${A}"}]}, "lacks `user`"),
        ({"tokens": [{"token": "${A}", "user": "a"}], "approvers": {"role": "x"}}, "roles"),
    ],
)
def test_a_faulty_access_section_does_not_build(tmp_path, access, said):
    write_files(tmp_path, {"a.mcpgen.yaml": OPEN | {"access": access}, **FILES})
    result = mcpgen("build", tmp_path / "a.mcpgen.yaml", "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert said in " ".join(result.output.split())


BASE = {"budgets": {}, "breaker": {"failures": 5, "cooldown": 30}}
WEB = BASE | {"backend": "http"}
SQL = BASE | {"backend": "sql", "spec": {"dialect": "postgres", "max_rows": 1}}
OAUTH2 = {"type": "oauth2", "client_id": "a", "client_secret": "b"}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (WEB | {"auth": [{"type": "bearer", "token": "${OWN}"}]}, None),
        (SQL | {"url": "postgresql://app:${OWN}@db/shop"}, None),
        (SQL | {"url": "postgresql://app:x@${OWN}/shop"}, "only in `auth`"),
        (SQL | {"url": "${OWN:-postgresql://a@db/shop}"}, "only in `auth`"),
        (WEB | {"url": "http://${OWN}/", "headers": {"X": "${OWN}"}}, "only in `auth`"),
        (WEB | {"auth": [OAUTH2 | {"token_url": "${OWN}"}]}, "only in `auth`"),
        (WEB | {"auth": [{"type": "bearer", "token": "${OTHER}"}]}, "which no source uses"),
    ],
)
def test_a_callers_variable_is_a_credential_and_never_an_address(source, said):
    access = Access(credentials={"OWN": Credential(secret=True)})
    settings = SimpleNamespace(access=access, sources={"shop": convert(source, SourceSettings)})
    assert [said in problem for problem in misplaced_credentials(settings)] == [True] * bool(said)
