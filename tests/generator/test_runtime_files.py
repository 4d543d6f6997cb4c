"""A server holds the runtime that its overlay can reach, and declares what that imports."""

import ast
import importlib.util
import subprocess
import sys
import tomllib

import pytest

from mcpgen.building.render.runtime_imports import RUNTIME, imports_of, module_paths
from tests.support import ROOT, Upstream, build, connect, operation, rest_spec, serve, serve_http
from tests.support.serving import server_environment
from tests.support.small_wsdl import small_wsdl

pytestmark = pytest.mark.slow

NOTE = {"type": "object", "xml": {"name": "note"}, "properties": {"text": {"type": "string"}}}
XML_BODY = {"content": {"application/xml": {"schema": NOTE}}}
SEND = operation("send", requestBody=XML_BODY)
LIST = operation("list_all", query={"page": "integer"})
FILES = {
    "rest.json": rest_spec(
        {"GET /ping": "ping", "GET /list": LIST, "POST /login": "login", "PUT /xml": SEND}
        | {"GET /note": "read_note", "PUT /note": operation("save_note", body={"text": "string"})}
    ),
    "soap.wsdl": small_wsdl("GetPing", ""),
    "db.sql": "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT);",
}
REST = {"openapi": "rest.json", "url": "${UPSTREAM}", "include": ["ping"]}
SOAP = {"wsdl": "soap.wsdl", "url": "${UPSTREAM}"}
SQL = {"sql": "db.sql", "url": "sqlite:///shop.db"}
TOKENS = [{"token": "${TOKEN}", "user": "ann"}]
OAUTH2 = {"type": "oauth2", "token_url": "/token", "client_id": "a", "client_secret": "${TOKEN}"}
SESSION = {"type": "session", "login": "login", "token": "ok"}
NTLM = {"type": "ntlm", "username": "a", "password": "${TOKEN}"}
FORM = {"type": "form", "page": "/login", "fields": {"password": "${TOKEN}"}}
QUERY = {"sql": "SELECT text FROM notes", "description": "Every note."}
PAGED = {"paging": {"page": "page"}}
ENGINES = "mysql.py oracle.py postgres.py sqlite.py tsql.py"

# Each server's overlay, and which of the optional files it holds.
SERVERS = {
    "rest": ({"source": REST}, "rest/ web/"),
    "soap": ({"source": SOAP}, "soap/ web/"),
    "signing": (
        {"source": SOAP | {"auth": {"type": "wsse", "cert": "client.pem"}}},
        "soap/ web/ soap/signing.py",
    ),
    "sqlite": ({"source": SQL}, "sql/ sqlite.py features/resources.py"),
    "postgres": (
        {"source": SQL | {"dialect": "postgres", "url": "postgresql://127.0.0.1:9/shop"}},
        "sql/ postgres.py sqlite.py features/resources.py",
    ),
    "any database": (
        {
            "source": SQL
            | {
                "url": "${DATABASE}",
                "tools": {"notes.create": {"enabled": True}},
                "queries": {"texts": QUERY},
                "free_query": True,
            }
        },
        f"sql/ {ENGINES} features/resources.py writes.py queries/ free_query/",
    ),
    "oauth2": ({"source": REST | {"auth": OAUTH2}}, "rest/ web/ oauth.py"),
    "session": ({"source": REST | {"auth": SESSION}}, "rest/ web/ login.py"),
    "old logins": (
        {"source": REST | {"auth": [NTLM, FORM], "csrf": {"fetch": "/"}}},
        "rest/ web/ ntlm.py html_form.py csrf.py",
    ),
    "search": ({"source": REST, "listing": "search"}, "rest/ web/ search/ describing.py"),
    "jobs": (
        {"source": REST | {"tools": {"ping": {"job": True}, "login": {"summarize": True}}}},
        "rest/ web/ jobs/ tasks.py summaries.py",
    ),
    "exports": (
        {"source": REST, "exports": {"reports": True}},
        "rest/ web/ jobs/ tasks.py exports/ reports.py",
    ),
    "redis": ({"source": REST, "state": "${REDIS:-}"}, "rest/ web/ redis/ claim_slots.lua"),
    "paging": (
        {"source": REST | {"include": ["ping", "list_all"], "tools": {"list_all": PAGED}}},
        "rest/ web/ numbering.py",
    ),
    "own regex": (
        {"source": REST, "mask": {"patterns": [{"regex": "E[0-9]+"}]}},
        "rest/ web/ own_patterns.py",
    ),
    "rows by role": (
        {
            "source": SQL,
            "roles": {"own": {"tools": ["*"], "tables": {"shop.notes": {"where": {"id": 1}}}}},
        },
        "sql/ sqlite.py features/resources.py role_tools.py",
    ),
    "merge": (
        {
            "source": REST
            | {
                "include": ["ping", "*_note"],
                "tools": {"ping": {"parse": True}, "save_note": {"merge": "read_note"}},
            }
        },
        "rest/ web/ merging/ parsing.py",
    ),
    "xml body": ({"source": REST | {"include": ["ping", "send"]}}, "rest/ web/ rest/xml.py"),
    "team": (
        {
            "source": REST | {"auth": {"type": "bearer", "token": "${OWN:-x}"}},
            "access": {
                "tokens": TOKENS,
                "oauth": {"issuer": "http://127.0.0.1:9"},
                "approvers": {"users": ["ann"]},
                "credentials": {"OWN": {}},
            },
        },
        "rest/ web/ issuer.py sign_in.py caller_credentials.py",
    ),
}
OPTIONAL = {part for _, parts in SERVERS.values() for part in parts.split()}
# These serve every kind of source.
SHARED = ("contract/", "common/web/")
HOOKS = """
from _runtime import tool

@tool(risk="read")
def hello(call):
    return "hi"

@tool(risk="danger")
def wipe(call):
    return "gone"
"""
IMPORT_ALL = """
import importlib, pkgutil, sys, _runtime
for module in pkgutil.walk_packages(_runtime.__path__, "_runtime."):
    if sys.platform == "win32" or not module.name.endswith(".windows"):
        importlib.import_module(module.name)
"""


def build_server(folder, name):
    overlay = dict(SERVERS[name][0])
    sources = {"shop": overlay.pop("source")}
    return build(folder, {"name": "shop", "prefix": "", "sources": sources, **overlay}, FILES)


def runtime_of(folder):
    files = (path for path in (folder / "_runtime").rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder / "_runtime").as_posix() for path in files if path.is_file()}


def dependencies_of(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]


def deptry(*arguments, cwd):
    command = [sys.executable, "-m", "deptry", "--no-ansi", *arguments]
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {name: build_server(tmp_path_factory.mktemp("server"), name) for name in SERVERS}


@pytest.mark.parametrize("name", SERVERS)
def test_a_server_holds_only_the_parts_that_it_can_reach(folders, name):

    paths = [f"/{path}" for path in runtime_of(folders[name]) if not path.startswith(SHARED)]
    held = {part for part in OPTIONAL if any(f"/{part}" in path for path in paths)}
    assert held == set(SERVERS[name][1].split())


def test_some_server_holds_each_file_of_the_runtime(folders):
    held = set().union(*map(runtime_of, folders.values()))
    files = {*module_paths().values()}
    for suffix in ("html", "lua"):
        files |= {path.relative_to(RUNTIME).as_posix() for path in RUNTIME.rglob(f"*.{suffix}")}
    assert files - held == set()


@pytest.mark.parametrize("name", ["rest", "any database", "team"])
def test_each_module_loads(folders, name):
    subprocess.run([sys.executable, "-c", IMPORT_ALL], cwd=folders[name], check=True)


# That one needs a key, which tests/soap/test_signing.py makes.
@pytest.mark.parametrize("name", [name for name in SERVERS if name != "signing"])
def test_a_tool_answers(folders, name):
    reply = b'<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body/></Envelope>'
    with Upstream(lambda request: {"ok": "yes", "access_token": "a"}) as upstream:
        if name == "soap":
            upstream.reset(lambda request: (200, reply, {"Content-Type": "text/xml"}))
        if name == "old logins":
            upstream.reset(
                lambda request: (200, b"<form><input name=password>", {"Set-Cookie": "a=b"})
            )
        env = {"UPSTREAM": upstream.url, "TOKEN": "t" * 20, "DATABASE": "mysql://127.0.0.1:9/a"}
        with serve(folders[name], env=env | {"MCPGEN_ROLE": "own"}) as shop:
            if name == "search":
                shop.data("call_read_tool", {"tool": "ping"})
            elif "sql" in SERVERS[name][0]["source"]:
                assert "notes" in shop.dry_run("notes_list")["data"]["sql"]
            else:
                shop.data("get_ping" if name == "soap" else "ping")


def test_the_smallest_server_has_what_is_chosen_after_the_build(tmp_path):
    overlay = {"name": "shop", "prefix": "", "policy": {"danger": "approve"}}
    folder = build(tmp_path, overlay | {"sources": {"shop": REST}}, FILES)
    (folder / "hooks.py").write_text(HOOKS)
    assert {"system/windows.py", "call/telemetry.py"} <= runtime_of(folder)
    with Upstream() as collector:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}
        with serve_http(folder, env=env) as server, connect(server.url) as shop:
            assert shop.data("hello") == "hi"
            assert shop.error("wipe")["code"] == "approval_required"
    command = [sys.executable, folder / "server.py", "approvals", "list"]
    listed = subprocess.run(command, env=server_environment(folder), capture_output=True, text=True)
    assert "wants wipe (danger)" in listed.stdout, listed.stderr


def test_a_rebuild_removes_what_is_no_longer_needed(tmp_path, folders):
    for name in ("any database", "team"):
        folder = build_server(tmp_path, name)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    build_server(tmp_path, "rest")
    assert runtime_of(folder) == runtime_of(folders["rest"])
    assert not (folder / "_runtime/backends/sql").exists()
    assert dependencies_of(folder) == dependencies_of(folders["rest"])


def test_imports_are_found_as_python_finds_them():
    for path in module_paths().values():
        package = ".".join(["runtime", *path.split("/")[:-1]])
        parsed = set()
        for node in ast.walk(ast.parse((RUNTIME / path).read_bytes())):
            if isinstance(node, ast.Import):
                parsed |= {(alias.name, not node.col_offset) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                origin = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
                parsed |= {(f"{origin}.{alias.name}", not node.col_offset) for alias in node.names}
        found = {
            ("runtime." * each.is_own + each.name, each.is_at_top) for each in imports_of(path)
        }
        assert found == parsed, path


def test_mcpgen_declares_what_it_imports():
    deptry("mcpgen", cwd=ROOT)


@pytest.mark.parametrize(
    "name", ["rest", "any database", "search", "jobs", "redis", "team", "old logins"]
)
def test_a_server_declares_what_it_imports(folders, name):
    # Engines load drivers, and a source asks only for that of the dialect in its spec.
    drivers = "DEP001=psycopg,DEP003=psycopg,DEP002=httptools|psycopg"
    windows = "pywin32=pywintypes|win32api|win32con|win32file"
    options = ("--per-rule-ignores", drivers, "--package-module-name-map", windows)
    deptry(".", "--extend-exclude", "clients", *options, cwd=folders[name])
    drivers = [line for line in dependencies_of(folders[name]) if line.startswith("psycopg")]
    assert set(dependencies_of(folders[name])) <= {*dependencies_of(ROOT), *drivers}
