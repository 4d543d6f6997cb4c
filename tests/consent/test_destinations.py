"""An agreement outlasts a rebuild only if the arguments still go to the same place."""

import sqlite3
from contextlib import closing

import pytest

from tests.server.test_consent import SOAP_REPLY, approvals, outcome
from tests.support import ROOT, Upstream, build, operation, rest_spec, serve
from tests.support.serving import wait_until

pytestmark = pytest.mark.slow

WSDL = (ROOT / "specs" / "erp" / "orders.wsdl").read_text(encoding="utf-8")
DDL = "CREATE TABLE acts (key TEXT PRIMARY KEY, zone TEXT); CREATE TABLE others (key TEXT);"


def spec(route="POST /act", **more):
    return rest_spec({route: operation("act", body={"key": "string", "zone": "string"}, **more)})


def rest(document=None, url="${URL}", headers=None, **tool):
    source = {"openapi": document or spec(), "url": url, "headers": headers or {}}
    return source | {"tools": {"act": tool}}


def merging(**tool):
    document = spec("PUT /act")
    document["paths"]["/act"]["get"] = operation("read")
    return rest(document, **tool)


def soap(wsdl=WSDL, **tool):
    tool |= {"risk": "write", "params": {"orderNo": {"name": "key"}}}
    return {"wsdl": wsdl, "url": "${URL}", "include": "QueryOrder", "tools": {"QueryOrder": tool}}


def query(sql="INSERT INTO others VALUES (:key)", url="sqlite:///db.sqlite", **more):
    queries = {"act": {"sql": sql, "params": {"key": {"type": "string"}}}}
    return {"sql": DDL, "url": url, "include": "act", "queries": queries, "tools": {"act": more}}


def table(zone="north", ddl=DDL):
    source = {"sql": ddl, "url": "sqlite:///db.sqlite", "include": "acts.create"}
    return source | {
        "tables": {"acts": {"where": {"zone": zone}}},
        "tools": {"acts.create": {"enabled": True}},
    }


KEPT = {
    "rest_reworded": (rest(), rest(description="Other.", params={"key": {"description": "New."}})),
    "spec_reworded": (rest(), rest(spec(summary="Other words"))),
    "soap_reworded": (soap(), soap(WSDL.replace("seven digits", "7 digits"), description="Other.")),
    "query_reworded": (query(), query(description="Other.")),
    "table_commented": (table(), table(ddl=DDL + "COMMENT ON TABLE acts IS 'Deeds';")),
    "other_limit": (rest(), rest(limits={"timeout": 9})),
}
VOID = {
    "method": (rest(), rest(spec("PUT /act"))),
    "path": (rest(), rest(spec("POST /other"))),
    "address": (rest(), rest(url="${URL}/v2")),
    "header": (rest(headers={"X-Tenant": "a"}), rest(headers={"X-Tenant": "b"})),
    "fixed": (rest(params={"zone": {"value": "a"}}), rest(params={"zone": {"value": "b"}})),
    "default": (rest(), rest(params={"zone": {"default": "b"}})),
    "soap_action": (soap(), soap(WSDL.replace("orders/QueryOrder", "orders/Other"))),
    "soap_namespace": (soap(), soap(WSDL.replace('"urn:example:orders"', '"urn:example:new"'))),
    "merge": (merging(merge="read"), merging()),
    "statement": (query(), query("INSERT INTO acts (key) VALUES (:key)")),
    "database": (query(), query(url="sqlite:///other.sqlite")),
    "row_filter": (table(), table("south")),
}
GATES = {"confirm": "confirm_token", "approve": "approval_id"}
REFUSALS = {"confirm": "confirmation_required", "approve": "approval_required"}


def build_with(folder, sources, policy="confirm", hooks=None, **keys):
    """Each source holds its spec's text, and has one tool, which gets the source's name."""
    files, stated = {}, {}
    for name, source in sources.items():
        kind = next(kind for kind in ("openapi", "wsdl", "sql") if kind in source)
        file = f"{name}.{'json' if kind == 'openapi' else kind}"
        files[file] = source[kind]
        tools = {key: tool | {"name": name} for key, tool in source["tools"].items()}
        stated[name] = source | {kind: file, "tools": tools}
    overlay = {"name": "shop", "prefix": "", "sources": stated, "policy": {"write": policy}}
    server = build(folder, overlay | keys, files)
    if hooks:
        (server / "hooks.py").write_text(hooks, encoding="utf-8")
    return server


def agreed(folder, shop, tool, policy):
    arguments, key = {"key": f"SO{abs(hash(tool)) % 10**7:07}"}, GATES[policy]
    arguments[key] = shop.error(tool, arguments)[key]
    if policy == "approve":
        assert approvals(folder, "approve", arguments[key]).returncode == 0
    return arguments


@pytest.fixture(scope="module")
def service():
    xml = {"Content-Type": "text/xml"}
    with Upstream(lambda got: (200, SOAP_REPLY, xml) if b"Envelope" in got.body else {}) as running:
        yield running


@pytest.mark.parametrize(
    ("policy", "names"), [("confirm", [*KEPT, *VOID]), ("approve", ["rest_reworded", "path"])]
)
def test_a_rebuild_voids_consent_only_if_it_changes_the_request(tmp_path, service, policy, names):
    with closing(sqlite3.connect(tmp_path / "db.sqlite")) as database:
        database.executescript(DDL)
    cases = {name: (KEPT | VOID)[name] for name in names}
    folder = build_with(tmp_path, {name: pair[0] for name, pair in cases.items()}, policy)
    # The address counts as it is written, since replicas may fill it in differently.
    with serve(folder, env={"URL": "http://127.0.0.1:9"}) as shop:
        calls = {name: agreed(folder, shop, name, policy) for name in cases}
    build_with(tmp_path, {name: pair[1] for name, pair in cases.items()}, policy)
    with serve(folder, env={"URL": service.url}) as shop:
        results = {name: shop.call(name, calls[name]) for name in cases}
    assert {name: outcome(result) for name, result in results.items()} == {
        name: "ok" if name in KEPT else REFUSALS[policy] for name in cases
    }
    key = GATES[policy]
    assert results["path"]["error"][key] != calls["path"][key]


HOOKS = '''
import uuid
from _runtime import tool

def before_call(call):
    if call.tool == "act":
        call.arguments["zone"] = uuid.uuid4().hex

@tool(arguments={"key": {"type": "string", "description": "The order."}})
async def own(call):
    """Acts on an order."""
    return await call.call_tool("act", call.arguments)
'''


@pytest.mark.parametrize(
    ("hooks", "source", "expected"),
    [
        (HOOKS.replace("order.", "deed.") + "# A comment.", rest(), "ok"),
        (HOOKS.replace('"zone"', '"key"'), rest(), "confirmation_required"),
        (HOOKS, rest(spec("POST /other")), "confirmation_required"),
    ],
    ids=["reworded", "other code", "the inner tool's path"],
)
def test_consent_is_bound_to_the_hooks_code(tmp_path, upstream, hooks, source, expected):
    env = {"URL": upstream.url}
    folder = build_with(tmp_path, {"act": rest()}, hooks=HOOKS)
    with serve(folder, env=env) as shop:
        calls = {name: agreed(folder, shop, name, "confirm") for name in ("act", "own")}
    build_with(tmp_path, {"act": source}, hooks=hooks)
    with serve(folder, env=env) as shop:
        assert [outcome(shop.call(*call)) for call in calls.items()] == [expected] * 2
    assert len(upstream.requests) == (2 if expected == "ok" else 0)


def test_a_job_checks_again_before_it_sends(tmp_path, upstream):
    def sources(moved, **tool):
        return {"moved": rest(spec(moved), job=True), "kept": rest(job=True, **tool)}

    env, jobs = {"URL": upstream.url}, {"jobs": {"lease": 1}}
    folder = build_with(tmp_path, sources("POST /old"), limits={"rate": "1/hour"}, **jobs)
    with serve(folder, env=env) as shop:
        shop.data("kept", agreed(folder, shop, "kept", "confirm"))
        wait_until(lambda: upstream.requests)  # The rate now holds the others back.
        ids = [
            shop.data(name, agreed(folder, shop, name, "confirm"))["job_id"]
            for name in ("moved", "kept")
        ]
    upstream.reset()
    build_with(tmp_path, sources("POST /new", description="Other words."), **jobs)
    with serve(folder, env=env) as shop:
        moved, kept = (shop.data("get_job", {"job_id": each, "wait": 50}) for each in ids)
    assert (moved["status"], kept["status"]) == ("failed", "completed")
    assert "no longer makes the request" in moved["error"]["message"]
    assert [request.path for request in upstream.requests] == ["/act"]
