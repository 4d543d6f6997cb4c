import json
import shutil
import sys
import venv
from pathlib import Path

import pytest

from mcpgen.commands.doctor.start import Launch, check_start
from mcpgen.folder import ServerFolder
from tests.support import build, mcpgen, write_files

pytestmark = pytest.mark.usefixtures("home")


def line(result, subject):
    return next(each for each in result.stdout.splitlines() if each[8:].startswith(f"{subject}:"))


@pytest.fixture
def copy(shop, home):
    return shutil.copytree(shop, home / "copy")


def test_a_registered_server_is_healthy(shop, home, upstream):
    write_files(home, {"config/shop.env": f"SHOP_URL={upstream.url}\nSHOP_TOKEN=s3cret\n"})
    mcpgen("register", shop, "--client", "codex", "--write")
    result = mcpgen("doctor", shop, "--client", "codex")
    assert result.exit_code == 0, result.output
    assert line(result, "start") == "ok      start: the server lists 4 tools"
    assert "HTTP 200" in line(result, "source api")
    assert [request.method for request in upstream.requests] == ["OPTIONS"]
    assert "s3cret" not in result.output


def test_each_failing_source_is_named_without_its_password(home, upstream, monkeypatch):
    upstream.reset(lambda request: (503, {}))
    operation = {"get": {"responses": {"200": {"description": "ok"}}}}
    spec = {"openapi": "3.0.3", "info": {"title": "A", "version": "1"}, "paths": {"/a": operation}}
    sources = {
        "down": {"openapi": "a.json", "url": "${DOWN_URL}"},
        "unset": {"openapi": "a.json", "url": "${UNSET_URL}"},
        "db": {"sql": "a.sql", "url": "postgresql://me:${DB_PASSWORD}@127.0.0.1/none"},
    }
    files = {"a.json": spec, "a.sql": "CREATE TABLE t (id int PRIMARY KEY);"}
    folder = build(home, {"name": "sick", "sources": sources}, files)
    # A driver can be installed and still not load, as psycopg does without libpq.
    write_files(folder, {"psycopg.py": "raise ImportError('no libpq')"})
    write_files(home, {"config/sick.env": "DB_PASSWORD=s3cret"})
    monkeypatch.setenv("DOWN_URL", upstream.url)
    result = mcpgen("doctor", folder)
    assert result.exit_code == 1
    assert line(result, "DOWN_URL").startswith("warning DOWN_URL: set in this shell")
    assert line(result, "UNSET_URL") == "failed  UNSET_URL: not set"
    assert "503" in line(result, "source down")
    assert "pip install" in line(result, "source db")
    assert "s3cret" not in result.output


@pytest.mark.parametrize(
    ("code", "cause", "fix"),
    [
        ("x = 1\ndef broken(:\n", "hooks.py:2: SyntaxError", "correct hooks.py"),
        ("import no_such_thing\n", "hooks.py:1: ModuleNotFoundError", 'install "no_such_thing"'),
    ],
)
def test_broken_hooks_are_located(copy, code, cause, fix):
    (copy / "hooks.py").write_text(code)
    entry = json.loads(mcpgen("register", copy, "--client", "claude-desktop").stdout)
    finding = check_start(ServerFolder.open(copy), Launch(**entry["mcpServers"]["shop"]))
    assert finding.status == "failed"
    assert cause in finding.message
    assert fix in finding.fix


def test_missing_packages_come_with_the_command_that_installs_them(shop, home):
    venv.create(home / "bare", symlinks=True)
    python = home / "bare" / Path(sys.executable).relative_to(sys.prefix)
    result = mcpgen("doctor", shop, "--python", python)
    assert result.exit_code == 1
    assert "mcp, msgspec" in line(result, "packages")
    assert f'fix: "{python}" -m pip install "aiohttp' in result.stdout


def test_an_entry_whose_interpreter_has_moved(shop, home):
    entry = {"command": str(home / "gone" / "python"), "args": [str(shop / "server.py")]}
    write_files(home, {"c.json": {"mcpServers": {"shop": entry}}})
    result = mcpgen("doctor", shop, "--client", "cline", "--config", home / "c.json")
    assert line(result, "python").startswith(f"failed  python: cannot run {entry['command']}")
    result = mcpgen("doctor", shop, "--client", "cursor")
    assert (result.exit_code, "not-registered" in result.stderr) == (2, True)


def test_a_folder_that_was_copied_in_part(copy):
    (copy / "_runtime" / "main.py").unlink()
    assert line(mcpgen("doctor", copy), "files") == "failed  files: missing: _runtime/main.py"
