"""`init`, a change at the origin, `refresh` and `build`, with no edit in between."""

import base64
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import Upstream, databases, mcpgen, operation, rest_spec

pytestmark = pytest.mark.slow

OVERLAY = Path("specs/shop.mcpgen.yaml")
LOGIN_PAGE = (200, b"<!doctype html><html><form>Sign in</form></html>", {})
PAGED = operation("listOrders", query={"offset": "integer", "limit": "integer"})
OPERATIONS = {"GET /items": "listItems", "GET /orders": PAGED, "POST /find": "searchOrders"}
WSDL = b"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:a"
  xmlns:a="urn:a" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/">
<types><schema xmlns="http://www.w3.org/2001/XMLSchema">
  <import namespace="urn:a" schemaLocation="/svc?xsd=1"/></schema></types>
<message name="In"><part name="parameters" element="a:GetStock"/></message>
<portType name="P"><operation name="GetStock"><input message="a:In"/></operation></portType>
<binding name="B" type="a:P"><s:binding transport="http://schemas.xmlsoap.org/soap/http"/>
  <operation name="GetStock"><s:operation soapAction="x"/><input><s:body use="literal"/></input>
  </operation></binding>
<service name="S"><port name="P" binding="a:B"><s:address location="http://127.0.0.1:9/"/></port>
</service></definitions>"""
XSD = b"""<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:a">
<element name="GetStock"><complexType><sequence><element name="%s" type="string"/></sequence>
</complexType></element></schema>"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("MCPGEN_STATE_DIR", "MCPGEN_CONFIG_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))


@pytest.fixture
def service():
    with Upstream(lambda _: spec(*OPERATIONS)) as upstream:
        yield upstream


def spec(*keys):
    return rest_spec({key: OPERATIONS[key] for key in keys}) | {"servers": []}


def run(*arguments, code=0, **env):
    result = mcpgen(*arguments, env=env)
    assert result.exit_code == code, result.output
    return result.output


def init(*arguments):
    run("init", *arguments, "--name", "shop")


def saved():
    return {path: path.read_bytes() for path in Path("specs").rglob("*") if path.is_file()}


def edit(old, new):
    text = OVERLAY.read_text("utf-8")
    assert old in text
    OVERLAY.write_text(text.replace(old, new, 1), "utf-8")


def test_dropped_operations_are_reported_and_init_s_entries_still_build(service):
    init(f"{service.url}/openapi.json")
    before = saved()
    assert b"  risk: read # Proposed" in before[OVERLAY] and b"  paging: {" in before[OVERLAY]
    assert run("refresh", "--check") == "No changes.\n"
    service.reset(lambda _: spec("GET /items"))
    assert "GET /orders is gone" in run("refresh", "--check", code=1)
    assert saved() == before
    said = run("refresh")
    assert "Saved specs/shop/openapi.json" in said and "remove its entry" in said
    assert "'POST /find' is no longer in shop/openapi.json" in said
    assert saved().keys() == before.keys()
    assert run("build", "specs").count("warning [dropped-operation]") == 2
    assert run("refresh", "--check") == "No changes.\n"


@pytest.mark.parametrize("guard", ["risk: danger #", "policy: deny\n        risk: read #"])
def test_an_entry_that_guards_still_stops_the_build(service, guard):
    init(f"{service.url}/openapi.json")
    edit("risk: read #", guard)
    service.reset(lambda _: spec("GET /items"))
    assert "error [unknown-operation] 'POST /find'" in run("refresh", code=1)
    run("build", "specs", code=2)


@pytest.mark.parametrize(
    "answer", [LOGIN_PAGE, (401, b""), (200, b""), {"error": "sign in"}, b"Denied", Upstream.DROP]
)
def test_one_failed_fetch_replaces_nothing(service, answer):
    init(f"{service.url}/bad")
    run("init", f"{service.url}/good", "--name", "other")
    before = saved()
    service.reset(lambda request: answer if request.path == "/bad" else spec("GET /items"))
    assert "No file was replaced." in run("refresh", code=2)
    assert saved() == before


def test_a_failed_write_is_undone(service, monkeypatch):
    init(f"{service.url}/a")
    run("init", f"{service.url}/b", "--name", "other")
    before, replace = saved(), Path.replace

    def locked(path, target):
        if target.parent == Path("specs/shop").resolve():
            raise PermissionError(13, "in use")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    service.reset(lambda _: spec("GET /items"))
    assert "cannot-write" in run("refresh", code=2)
    assert saved() == before


def test_credentials_are_variables_and_go_only_to_the_service(service):
    init(f"{service.url}/spec?v=2&api_key=k3y", "--token", "t0k")
    assert not any(b"k3y" in data or b"t0k" in data for data in saved().values())
    assert "SHOP_ORIGIN_API_KEY is not set" in run("refresh", code=2)
    env = {"SHOP_ORIGIN_API_KEY": "a&b+c", "SHOP_TOKEN": "new"}
    run("refresh", **env)
    assert service.last.query == {"v": "2", "api_key": "a&b+c"}
    assert service.last.headers["Authorization"] == "Bearer new"
    run("refresh", **env, SHOP_URL="http://127.0.0.1:9")
    assert "Authorization" not in service.last.headers


def test_a_session_or_an_oddly_named_key_stays_out_of_the_origin(service):
    query = f"v=2&code={'s3cret' * 4}&accesskey=s3cret&pw=s3cret&PHPSESSID=s3cret"
    init(f"{service.url}/spec.json;jsessionid=s3cret?{query}")
    assert not any(b"s3cret" in data for data in saved().values())
    assert b"/spec.json?v=2&code=${SHOP_ORIGIN_CODE}&" in saved()[OVERLAY]


KEY = "8f14e45fceea167a5a36dedd4bea2543"
COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"


@pytest.mark.parametrize(
    ("path", "secret"),
    [
        ("/hooks/{}/openapi.json", KEY),
        ("/hooks/{}/openapi.json", COMMIT),
        ("/raw/{}/openapi.json", KEY),
        ("/{}/v1/spec", "6f9619ff-8b86-40d1-b42d-00c04fc964ff"),
        ("/specs/{}.json", "sk_live_qWhTzKpLmXvBnRcY"),
        ("/token/{}/spec", "hunter22"),
        ("/spec;api_key={}", "hunter"),
    ],
)
def test_a_key_in_the_path_becomes_a_variable(service, path, secret):
    service.reset(lambda _: spec("GET /items") | {"servers": [{"url": "api"}]})
    said = run("init", service.url + path.format(secret), "-o", OVERLAY)
    assert secret not in said and not any(secret.encode() in data for data in saved().values())
    assert path.format("${SHOP_PATH_TOKEN}").encode() in saved()[OVERLAY]
    assert run("refresh", "--check", SHOP_PATH_TOKEN=secret) == "No changes.\n"
    assert service.last.path == path.format(secret)


def test_a_key_in_the_path_is_in_no_name_and_no_error(service):
    said = run("init", f"{service.url}/{KEY}.json")
    service.reset(lambda _: (401, b""))
    said += run("init", f"{service.url}/{KEY}/spec", code=2)
    assert KEY[:12] not in f"{said}{saved()}"


def test_a_spec_that_repeats_the_key_in_its_path_is_warned_of(service):
    service.reset(lambda _: spec("GET /items") | {"servers": [{"url": f"{service.url}/{KEY}"}]})
    assert "[key-in-spec]" in run("init", f"{service.url}/{KEY}/spec")


@pytest.mark.parametrize(
    "path",
    [
        "/CustomerOrderService2019/v1.2.3/api-docs",
        "/auth/token/v1/2024-01-31/openapi.json",
        f"/team/shop/-/raw/{COMMIT}/openapi.json",
        f"/gh/team/shop@{COMMIT}/openapi.json",
        "/tenants/6f9619ff-8b86-40d1-b42d-00c04fc964ff/openapi.json",
        "/sap/bc/srt/wsdl/flv_10002A111AD1/bndg_url/spec",
        "/WS/CRONUS%20International%20Ltd/spec",
        "/openapi-202401311200.json",
        "/oauth/token/swagger-v2.json",
        "/WSDLGetXMLDocByID.asmx",
    ],
)
def test_a_plain_path_stays_in_the_origin(service, path):
    service.reset(lambda _: spec("GET /items") | {"servers": [{"url": "api"}]})
    init(service.url + path)
    assert path.encode() in saved()[OVERLAY] and b"PATH_TOKEN" not in saved()[OVERLAY]


def test_a_password_in_the_origin_cannot_change_its_host(service):
    init(f"{service.url}/spec")
    edit("origin: http://", "origin: http://${LOGIN}:${SECRET}@")
    run("refresh", LOGIN="127.0.0.1", SECRET="9/a#b")
    login = base64.b64encode(b"127.0.0.1:9/a#b").decode()
    assert service.last.headers["Authorization"] == f"Basic {login}"


def test_a_key_in_the_query_is_sent_and_never_shown(service):
    init(f"{service.url}/spec")
    edit("    origin:", "    auth: {type: api_key, in: query, name: k, value: '${K}'}\n    origin:")
    service.reset(lambda _: (403, b""))
    assert "hunter2" not in run("refresh", code=2, K="hunter2")
    assert service.last.query == {"k": "hunter2"}


def test_a_wsdl_s_imports_are_fetched_too(service):
    def serve(schema):
        service.reset(lambda request: WSDL if request.target == "/svc?wsdl" else schema)

    serve(XSD % b"sku")
    init(f"{service.url}/svc?wsdl")
    before = saved()
    assert run("refresh") == "No changes.\n"
    for failure in (LOGIN_PAGE, (500, b"")):
        serve(failure)
        assert "/svc?xsd=1" in run("refresh", code=2)
        assert saved() == before
    serve(XSD % b"article")
    said = run("refresh")
    assert "Saved specs/shop/svc_1.xsd" in said and "article" in said and "breaking" in said
    run("build", "specs")


def test_sqlite_is_found_from_the_overlay_and_never_overwritten():
    with closing(sqlite3.connect("shop.db")) as database:
        database.execute("CREATE TABLE a (id integer PRIMARY KEY)")
        init("sqlite:///shop.db")
        database.execute("CREATE TABLE b (id integer PRIMARY KEY)")
    assert "shop_b_list" in run("refresh")
    edit("sql: shop/schema.sql", "sql: ../shop.db")
    assert "bad-origin" in run("refresh", code=2)


def test_postgres():
    with databases.postgres() as server:
        server.run("""CREATE SCHEMA sales; SET search_path = sales;
            CREATE TABLE customers (id int PRIMARY KEY, name text, pin text);
            CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers,
                state text CHECK (state IN ('open', 'paid')));
            COMMENT ON COLUMN customers.name IS 'As on invoices';
            CREATE TABLE public.unwanted (id int PRIMARY KEY)""")
        init(server.url, "--schema", "sales")
        before, env = saved(), {"SHOP_PASSWORD": databases.PASSWORD}
        assert b"w0rd" not in before[OVERLAY]
        assert run("refresh", "--check", **env) == "No changes.\n"
        assert "wr0ng" not in run("refresh", code=2, SHOP_PASSWORD="wr0ng")
        server.run("DROP TABLE sales.customers CASCADE; ALTER TABLE sales.orders DROP state")
        assert "breaking" in run("refresh", "--check", code=1, **env)
        assert saved() == before
        said = run("refresh", **env)
    assert "warning [unknown-table]" in said and "warning [unknown-column]" in said
    run("build", "specs")
    edit("customers:\n", "customers:\n        hide: [pin]\n")
    assert "error [unknown-table]" in run("build", "specs", code=2)
