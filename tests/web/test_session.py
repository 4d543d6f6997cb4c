"""Session login, through generated servers."""

import itertools
import json
import re
import time

import pytest

from tests.support import CORPUS, Upstream, build, needs_corpus, serve

ACCOUNT = {"user": "${SHOP_USER}", "password": "${SHOP_PW}"}
ENV = {"SHOP_USER": "clerk-one", "SHOP_PW": "pass-12345"}
OK = {"200": {"description": "ok"}}
BODY = {"content": {"application/json": {"schema": {"type": "object", "properties": {
    "user": {"type": "string"}, "password": {"type": "string"}}}}}}  # fmt: skip
TICKET = [{"name": "ticket", "in": "query", "schema": {"type": "string"}}]
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Shop", "version": "1"},
    "paths": {
        "/login": {"post": {"operationId": "login", "requestBody": BODY, "responses": OK}},
        "/logout": {"post": {"operationId": "logout", "responses": OK}},
        "/items": {
            "get": {"operationId": "items", "parameters": TICKET, "responses": OK},
            "post": {"operationId": "add", "responses": OK},
        },
    },
}
EXPIRED = {"token": "token", "expired_when": "code == 'EXPIRED' || body.code == 'EXPIRED'"}
SESSIONS = {
    "bearer": EXPIRED,
    "resend": {**EXPIRED, "resend_writes": True},
    "aging": {"token": "token", "max_age": 0.001},
    "header": {"token_header": "X-Token", "name": "X-Session", "prefix": "id "},
    "cookie": {"token_cookie": "sid", "in": "cookie"},
    "jar": {"cookies": True},
    "argument": {"token": "token", "in": "argument", "name": "ticket"},
    "moving": {"token": "token", "url_from": "home"},
    "mistaken": {"token": "session.id"},
}


class Shop:
    """Gives a new token at each login, and answers `rejection` to one that is not live."""

    numbers = itertools.count(1000)

    def __init__(self, service, elsewhere):
        self.service, self.elsewhere = service, elsewhere
        self.live = set()
        self.rejection = (401, {})
        self.login_status, self.landing = 200, "/home"

    def __call__(self, request):
        if request.path == "/login":
            token = f"session-{next(self.numbers)}"
            self.live.add(token)
            cookies = {"Set-Cookie": f"sid={token}; Path=/; HttpOnly", "set-cookie": "node=7"}
            reply = {"token": token, "home": f"{self.elsewhere.url}/eu"}
            return self.login_status, reply, {"X-Token": token, "Location": self.landing, **cookies}
        if request.path == "/signin":
            return 200, b"<html><form>", {"Content-Type": "text/html"}
        seen = f"{request.target} {request.headers}"
        return {"seen": seen} if any(token in seen for token in self.live) else self.rejection

    @property
    def paths(self):
        return [request.path for request in self.service.requests]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Upstream() as service, Upstream() as elsewhere:
        login = {"type": "session", "login": "login", "arguments": ACCOUNT, "withhold": "logout"}
        sources = {
            name: {
                "openapi": "shop.json",
                "url": service.url,
                "auth": login | session,
                "limits": {"concurrency": 8},
                "tools": {"items": {"name": name}, "add": {"name": f"{name}_add"}},
            }
            for name, session in SESSIONS.items()
        }
        overlay = {"name": "shop", "policy": {"write": "allow"}, "sources": sources}
        folder = build(tmp_path_factory.mktemp("session"), overlay, {"shop.json": SPEC})
        with serve(folder, env=ENV) as server:
            yield server, service, elsewhere


@pytest.fixture
def server(running):
    return running[0]


@pytest.fixture
def shop(running):
    """A service that has just restarted, so every earlier session is void."""
    shop = Shop(*running[1:])
    shop.service.reset(shop)
    shop.elsewhere.reset(shop)
    return shop


@pytest.mark.parametrize("status", [302, 303])
@pytest.mark.parametrize("tool", ["cookie", "jar"])
def test_a_login_that_redirects_with_a_cookie_has_succeeded(server, shop, tool, status):
    shop.login_status = status
    assert "sid=" in server.data(tool)["seen"]
    assert "/home" not in shop.paths


@pytest.mark.parametrize("landing", ["/login?error", "/index.jsp?failed=1", "/signin"])
def test_a_login_that_redirects_to_a_refusal_has_failed(server, shop, landing):
    shop.login_status, shop.landing = 302, landing
    error = server.error("jar")
    assert (error["code"], shop.paths[-1]) == ("not_configured", "/login")
    assert "check the login's credentials" in error["message"]


def test_a_redirect_to_the_login_page_ends_a_session(server, shop):
    shop.rejection = (302, b"", {"Location": "/signin"})
    server.data("jar")
    shop.live.clear()
    assert "sid=" in server.data("jar")["seen"]
    shop.live.clear()
    shop.service.reset(shop)
    assert server.error("jar_add")["code"] == "outcome_unknown"
    assert "sid=" in server.data("jar_add")["seen"]
    assert shop.paths == ["/items", "/login", "/items"]


def test_a_write_that_meets_a_503_may_have_happened(server, shop):
    server.data("bearer")
    shop.service.reset(lambda request: (503, b""))
    assert (server.error("bearer_add")["code"], shop.paths) == ("outcome_unknown", ["/items"])


def test_the_model_sees_neither_login_nor_token(server, shop):
    tools = server.tools()
    assert not [name for name in tools if re.search("login|logout", name)]
    assert "ticket" not in tools["argument"].input_schema.get("properties", {})
    preview = server.dry_run("argument")
    assert not shop.paths
    assert "session-" not in json.dumps([preview, server.data("argument"), server.data("bearer")])


@pytest.mark.parametrize(
    ("tool", "header", "value"),
    [
        ("bearer", "Authorization", "Bearer {}"),
        ("header", "X-Session", "id {}"),
        ("cookie", "Cookie", "sid={}"),
        ("jar", "Cookie", "sid={}; node=7"),
        ("argument", None, "/items?ticket={}"),
    ],
)
def test_the_token_is_found_and_placed(server, shop, tool, header, value):
    server.data(tool)
    (token,) = shop.live
    login, call = shop.service.requests[-2:]
    assert login.json == {"user": "clerk-one", "password": "pass-12345"}
    assert (call.headers[header] if header else call.target) == value.format(token)
    assert not shop.elsewhere.requests


def test_concurrent_calls_log_in_once(server, shop):
    for logins in (1, 2):
        shop.live.clear()
        assert all("data" in result for result in server.parallel([("bearer", {})] * 8))
        assert shop.paths.count("/login") == logins


def test_a_login_before_a_next_page_does_not_take_its_link(server, shop):
    def paged(request):
        if request.path == "/login":
            return shop(request)
        return [2] if "page=2" in request.target else (200, [1], {"Link": "<?page=2>; rel=next"})

    shop.service.reset(paged)
    more = server.call("aging")["more"]
    time.sleep(0.05)
    assert server.data(more["tool"], more["arguments"]) == [2]
    assert [request.target for request in shop.service.requests[2:]] == ["/login", "/items?page=2"]


def test_a_token_is_renewed_by_age(server, shop):
    server.data("aging")
    time.sleep(0.05)
    server.data("aging")
    assert shop.paths == ["/login", "/items"] * 2


@pytest.mark.parametrize(
    ("tool", "rejection", "repeated"),
    [
        ("bearer", (200, {"code": "EXPIRED"}), True),
        ("bearer", (500, {"code": "EXPIRED"}), True),
        ("bearer", (500, {"code": "OTHER"}), False),
        ("bearer", (401, {}), True),
        ("bearer_add", (401, {}), False),
        ("resend_add", (401, {}), True),
        ("bearer_add", (200, {"code": "EXPIRED"}), False),
        ("resend_add", (200, {"code": "EXPIRED"}), True),
        ("resend_add", (504, {"code": "EXPIRED"}), False),
        ("resend_add", Upstream.DROP, False),
    ],
)
def test_a_rejected_call_is_repeated_only_when_that_is_safe(
    server, shop, tool, rejection, repeated
):
    server.data(tool.removesuffix("_add"))
    shop.live.clear()
    shop.rejection = rejection
    shop.service.reset(shop)
    assert ("data" in server.call(tool)) == repeated
    assert shop.paths == (["/items", "/login", "/items"] if repeated else ["/items"])


def test_a_failed_login_leaves_a_write_unsent(server, shop):
    shop.service.reset(lambda request: Upstream.DROP)
    assert server.error("aging_add")["code"] == "unavailable"
    shop.service.reset(lambda request: (401, {"echo": request.json}))
    error = server.error("aging_add")
    assert (error["code"], shop.paths) == ("not_configured", ["/login"])
    assert "pass-12345" not in json.dumps(error)


def test_a_mistaken_path_is_named_without_the_token(server, shop):
    error = server.error("mistaken")
    assert "`token: session.id` names; its fields are token, home" in error["message"]
    assert "session-" not in json.dumps(error)


def test_the_address_from_the_login_is_adopted_when_asked(server, shop):
    server.data("moving", {"ticket": "1"})
    assert (shop.paths, shop.elsewhere.last.target) == (["/login"], "/eu/items?ticket=1")


def envelope(body, status=200):
    text = f'<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{body}'
    return status, f"{text}</e:Body></e:Envelope>".encode(), {"Content-Type": "text/xml"}


def fault(code, text):
    parts = f"<faultcode>{code}</faultcode><faultstring>{text}</faultstring>"
    return envelope(f"<e:Fault>{parts}</e:Fault>", 500)


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    """The three logins that docs/upstream-access.md shows."""
    jira = {
        "wsdl": str(CORPUS / "wsdl/jira-axis.wsdl"),
        "include": ["deleteUser", "getFavouriteFilters", "login"],
        "tools": {"getFavouriteFilters": {"name": "filters"}},
        "auth": {
            "type": "session",
            "login": "login",
            "arguments": {"in0": "${SHOP_USER}", "in1": "${SHOP_PW}"},
            "token": "@",
            "in": "argument",
            "name": "in0",
            "expired_when": "contains(fault.message, 'RemoteAuthenticationException')",
        },
    }
    salesforce = {
        "wsdl": str(CORPUS / "wsdl/salesforce-partner.wsdl"),
        "include": ["getServerTimestamp"],
        "tools": {"getServerTimestamp": {"name": "clock"}},
        "auth": {
            "type": "session",
            "login": "login",
            "arguments": {"username": "${SHOP_USER}", "password": "${SHOP_PW}"},
            "token": "sessionId",
            "url_from": "serverUrl",
            "in": "argument",
            "name": "soap_headers.SessionHeader.sessionId",
            "expired_when": "contains(fault.code, 'INVALID_SESSION_ID')",
        },
    }
    superset = {
        "openapi": str(CORPUS / "openapi/superset.json"),
        "include": ["GET /api/v1/me/"],
        "tools": {"GET /api/v1/me/": {"name": "me"}},
        "auth": [
            {
                "type": "session",
                "login": "POST /api/v1/security/login",
                "arguments": {"username": "${SHOP_USER}", "password": "${SHOP_PW}"},
                "token": "access_token",
            },
            {
                "type": "session",
                "login": "GET /api/v1/security/csrf_token/",
                "token": "result",
                "name": "X-CSRFToken",
                "cookies": True,
            },
        ],
    }
    with Upstream() as service:
        sources = {"jira": jira, "salesforce": salesforce, "superset": superset}
        sources = {name: {**source, "url": service.url} for name, source in sources.items()}
        folder = build(tmp_path_factory.mktemp("vendors"), {"name": "v", "sources": sources})
        with serve(folder, env=ENV) as server:
            yield server, service


def answer_in_turn(service, *answers):
    remaining = iter(answers)
    service.reset(lambda request: next(remaining))


@needs_corpus
def test_jira(vendors):
    server, service = vendors
    login = "<loginResponse><loginReturn>{}</loginReturn></loginResponse>"
    answer_in_turn(
        service,
        envelope(login.format("first-token")),
        fault("e:Server", "com.atlassian.jira.rpc.exception.RemoteAuthenticationException: no"),
        envelope(login.format("second-token")),
        envelope("<getFavouriteFiltersResponse/>"),
    )
    server.data("filters")
    sent = [re.search(rb"<in0[^>]*>(.*?)<", request.body)[1] for request in service.requests]
    assert sent == [b"clerk-one", b"first-token", b"clerk-one", b"second-token"]


@needs_corpus
def test_salesforce(vendors):
    server, service = vendors

    def result(operation, content):
        tag = f"{operation}Response"
        return envelope(
            f'<{tag} xmlns="urn:partner.soap.sforce.com"><result>{content}</result></{tag}>'
        )

    def login(pod):
        address = f"<serverUrl>{service.url}/{pod}</serverUrl>"
        return result("login", f"{address}<sessionId>session-of-{pod}</sessionId>")

    now = result("getServerTimestamp", "<timestamp>2024-01-31T09:00:00Z</timestamp>")
    answer_in_turn(service, login("eu1"), fault("sf:INVALID_SESSION_ID", "no"), login("eu2"), now)
    assert "2024-01-31T09:00:00" in json.dumps(server.data("clock"))
    assert [request.path for request in service.requests] == ["/", "/eu1", "/", "/eu2"]
    assert re.search(rb"Header>.*sessionId>session-of-eu2<.*Body>", service.last.body, re.S)


@needs_corpus
def test_superset(vendors):
    server, service = vendors
    csrf = (200, {"result": "csrf-token"}, {"Set-Cookie": "session=abc; HttpOnly"})
    answer_in_turn(service, {"access_token": "jwt-token"}, csrf, {"result": {}})
    server.data("me")
    names = ("Authorization", "X-CSRFToken", "Cookie")
    assert [[request.headers[name] for name in names] for request in service.requests] == [
        [None, None, None],
        ["Bearer jwt-token", None, None],
        ["Bearer jwt-token", "csrf-token", "session=abc"],
    ]
