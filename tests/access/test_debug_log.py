"""MCPGEN_LOG=debug shows what crosses the wire, and no credential or masked value."""

import base64
import json
import subprocess
import sys

import pytest

from tests.support import Upstream, build, mcpgen, operation, rest_spec, serve
from tests.support.serving import log_file, server_environment
from tests.support.small_wsdl import small_wsdl

SECRETS = {
    "HEADER_KEY": "header-9f27c1",
    "QUERY_KEY": "query 4b/81e0",
    "COOKIE_KEY": "cookie-77aa02",
    "BASIC_PASSWORD": "basic-d41e55",
    "CLIENT_SECRET": "client-0c9b13",
    "LOGIN_PIN": "1x7",
    "WSSE_PASSWORD": "wsse-<6e20f4>",
}
CUSTOMER = {"name": "Olga", "id_card": {"number": "CARD-IN-REPLY"}, "mobile": "MOBILE-IN-REPLY"}
REST = rest_spec(
    {
        "GET /customers/{id_card}": operation("get_customer", query={"city": "string"}),
        "GET /export": "export",
        "GET /long": "get_long",
        "POST /customers": operation("add", body={"name": "string", "mobile": "string"}),
        "POST /login": operation("login", body={"user": "string", "code": "string"}),
    }
)
TEXT = '<x:element name="{}" type="x:string"/>'.format
SOAP_REPLY = b"""<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
<t:FindResponse xmlns:t="urn:t"><name>Pavel</name><id_card><no>NESTED-IN-XML</no></id_card>
<mobile href="#1"/><more>&lt;mobile&gt;ESCAPED-IN-XML&lt;/mobile&gt;</more></t:FindResponse>
<multiRef id="1">REFERRED-IN-XML</multiRef></e:Body></e:Envelope>"""
SCHEMA = """
    CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, mobile TEXT, branch TEXT, pay TEXT);
    INSERT INTO people VALUES (1, 'Quinn', 'MOBILE-IN-ROW', 'BRANCH-FILTER', 'HIDDEN-IN-ROW');
"""


def answer(request):
    if request.path == "/token":
        return {"access_token": "OAUTH-TOKEN", "id_token": "OTHER-TOKEN"}
    if request.path == "/login":
        return 200, {"sid": "SESSION-TOKEN"}, {"X-Spare": "SPARE-TOKEN"}
    if request.path == "/export":
        return 200, b"name,mobile\nOlga,MOBILE-IN-CSV\n", {"Content-Type": "text/csv"}
    if request.path == "/long":
        return {"text": "\x1b[2J" + "long " * 10_000}
    if request.path == "/soap":
        return 200, SOAP_REPLY, {"Content-Type": "text/xml"}
    return 200, CUSTOMER, {"Set-Cookie": "visit=NEW-COOKIE", "X-Stock": "12"}


@pytest.fixture(scope="module")
def upstream():
    with Upstream(answer) as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory, upstream):
    def named(prefix, *operations):
        return {name: {"name": f"{prefix}_{name.lower()}"} for name in operations}

    def rest(prefix, auth):
        tools = named(prefix, "get_customer", "export", "get_long", "add", "login")
        return {"openapi": "rest.json", "url": upstream.url, "tools": tools, "auth": auth}

    def soap(prefix, **options):
        auth = {"type": "wsse", "username": "ann", "password": "${WSSE_PASSWORD}", **options}
        tools = named(prefix, "Find")
        return {"wsdl": "t.wsdl", "url": f"{upstream.url}/soap", "tools": tools, "auth": auth}

    keys = [
        {"type": "api_key", "in": "header", "name": "X-Who", "value": "${HEADER_KEY}"},
        {"type": "api_key", "in": "query", "name": "k", "value": "${QUERY_KEY}"},
        {"type": "api_key", "in": "cookie", "name": "c", "value": "${COOKIE_KEY}"},
        {"type": "basic", "username": "ann", "password": "${BASIC_PASSWORD}"},
    ]
    oauth = {"type": "oauth2", "token_url": "/token", "client_id": "shop", "client_auth": "body"}
    login = {"type": "session", "login": "login", "token": "sid", "name": "X-Visit"}
    people = {"hide": ["pay", "branch"], "where": {"branch": "BRANCH-FILTER"}}
    overlay = {
        "name": "shop",
        "prefix": "",
        "policy": {"write": "allow"},
        "mask": {"fields": ["id_card", "mobile"]},
        "sources": {
            "keys": rest("keys", keys),
            "oauth": rest("oauth", oauth | {"client_secret": "${CLIENT_SECRET}"}),
            "login": rest("login", login | {"arguments": {"user": "ann", "code": "${LOGIN_PIN}"}}),
            "plain": soap("plain"),
            "digest": soap("digest", digest=True),
            "db": {"sql": "db.sql", "tables": {"people": people}},
            "down": {
                "sql": "db.sql",
                "tools": {"people.get": {"name": "down_people_get"}},
                "include": ["people.get"],
                "url": "${DATABASE_URL}",
            },
        },
    }
    wsdl = small_wsdl("Find", TEXT("name") + TEXT("mobile"), TEXT("name"))
    files = {"rest.json": REST, "t.wsdl": wsdl, "db.sql": SCHEMA}
    return build(tmp_path_factory.mktemp("debug"), overlay, files)


@pytest.fixture(scope="module")
def log(folder):
    database = {"DATABASE_URL": "postgresql://ann:DATABASE-PASSWORD@127.0.0.1:9/shop"}
    with serve(folder, env={"MCPGEN_LOG": "debug", **SECRETS, **database}) as shop:
        for source in ("keys", "oauth", "login"):
            shop.data(f"{source}_get_customer", {"id_card": "CARD-IN-PATH", "city": "Oslo"})
        shop.data("keys_add", {"name": "Rosa", "mobile": "MOBILE-IN-BODY"})
        shop.data("keys_get_customer", {"id_card": "A", "city": '{"mobile": "MOBILE-IN-QUERY"}'})
        shop.data("keys_export")
        shop.data("keys_get_long")
        for source in ("plain", "digest"):
            shop.data(f"{source}_find", {"name": "Sven", "mobile": "MOBILE-IN-ENVELOPE"})
        assert shop.data("people_get", {"id": 1})["name"] == "Quinn"
        shop.error("down_people_get", {"id": 1})
    return log_file(folder).read_text("utf-8")


@pytest.mark.parametrize(
    "shown",
    [
        "/customers/[masked]?city=Oslo&k=[masked]",
        "keys < HTTP 200",
        "X-Stock: 12",
        '{"name":"Rosa","mobile":"[masked]"}',
        '{"name":"Olga","id_card":"[masked]","mobile":"[masked]"}',
        "/token\n",
        "bytes of a login, not shown",
        "more characters)",
        "<name>Sven</name>",
        "<name>Pavel</name>",
        "db > SELECT ",
        '"id":1',
        '"name":"Quinn"',
    ],
)
def test_the_log_shows_requests_and_replies(log, shown):
    assert shown in log


@pytest.mark.parametrize(
    "hidden",
    [
        *("9f27c1", "81e0", "77aa02", "d41e55", "0c9b13", "1x7", "6e20f4", "DATABASE-PASSWORD"),
        base64.b64encode(b"ann:basic-d41e55").decode(),
        *("OAUTH-TOKEN", "OTHER-TOKEN", "SESSION-TOKEN", "SPARE-TOKEN", "NEW-COOKIE"),
        *("CARD-IN-", "MOBILE-IN-", "-IN-XML", "HIDDEN-IN-ROW", "BRANCH-FILTER", "\x1b"),
    ],
)
def test_the_log_hides_credentials_and_masked_values(log, hidden):
    assert hidden not in log


def test_a_password_digest_is_hidden(log, upstream):
    (sent,) = (each.body.decode() for each in upstream.requests if b"PasswordDigest" in each.body)
    assert sent.partition('PasswordDigest">')[2].partition("<")[0] not in log


@pytest.mark.parametrize("flags", [(), ("--verbose",)])
def test_call_shows_the_log_only_if_asked(folder, flags):
    arguments = ("call", folder, "people_get", "--args", '{"id": 1}', *flags)
    result = mcpgen(*arguments, env=server_environment(folder))
    assert json.loads(result.stdout)["data"]["name"] == "Quinn"
    assert ("db > SELECT " in result.stderr) == bool(flags)


def test_an_unknown_level_is_named(folder):
    env = server_environment(folder, {"MCPGEN_LOG": "loud"})
    command = [sys.executable, folder / "server.py"]
    result = subprocess.run(command, env=env, input="", capture_output=True, text=True)
    assert result.returncode == 1
    assert "MCPGEN_LOG is 'loud', which is not one of debug, info" in result.stderr
