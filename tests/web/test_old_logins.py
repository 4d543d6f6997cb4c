"""The cases of form logins, NTLM and CSRF tokens that the servers in tests/live do not show."""

import base64
import hashlib
import ssl
import threading
from urllib.parse import parse_qsl

import pytest
import spnego
import trustme
from spnego.channel_bindings import GssChannelBindings
from spnego.exceptions import SpnegoError

from tests.support import Upstream

FORM = {"type": "form", "page": "/login", "fields": {"user": "张三", "pw": "pass-12345"}}
NTLM = {"type": "ntlm", "username": "CORP\\clerk", "password": "pass-12345"}
HTML = {"Content-Type": "text/html; charset=gbk"}
PAGE = """<form action=/search><input name=user></form>
<form method=post action="{}"><input type=hidden name=state value="a&amp;b">
<input name=user><input type=password name=pw><input type=checkbox name=stay>
<input type=submit name=go value=登录><input type=submit name=cancel value=No></form>"""


def site(action="/enter", entered=(302, b"", {"Set-Cookie": "sid=2", "Location": "/home"})):
    answers = {
        "/login": (200, PAGE.format(action).encode("gbk"), HTML | {"Set-Cookie": "sid=1"}),
        "/enter": entered,
        "/home": (404, b"", {"Set-Cookie": "XSRF-TOKEN=a%3D"}),
        "/admin": (403, {}),
    }
    return lambda request: answers.get(request.path, {"ok": True})


def sent(upstream, method):
    return [request for request in upstream.requests if request.method == method]


def test_a_form_is_posted_as_a_browser_would(client, upstream):
    upstream.reset(site())
    assert client(auth=FORM).send("/x", "PUT").status == 200
    (login,) = sent(upstream, "POST")
    fields = dict(parse_qsl(login.body.decode(), encoding="gbk"))
    assert fields == {"state": "a&b", "go": "登录", **FORM["fields"]}
    assert login.headers["Cookie"] == "sid=1"
    assert upstream.last.headers["Cookie"] == "sid=2; XSRF-TOKEN=a%3D"
    assert upstream.last.headers["X-XSRF-TOKEN"] == "a="


def test_a_password_stays_at_the_pages_origin(client, upstream, other):
    upstream.reset(site(action=f"{other.url}/enter"))
    assert "another scheme, host or port" in client(auth=FORM).error().message
    upstream.reset(site(entered=(307, b"", {"Location": f"{other.url}/enter"})))
    client(auth=FORM).send()
    assert other.requests == []


def test_a_mistaken_field_or_page_is_named(client, upstream):
    upstream.reset(site(entered=(400, {})))
    mistaken = FORM | {"fields": {"login": "a", "pw": "pass-12345"}}
    assert "has no login, but cancel, go, pw" in client(auth=mistaken).error().message
    assert "no form that has user or pw" in client(auth=FORM | {"page": "/x"}).error().message


def test_a_session_that_never_worked_is_not_made_again_and_again(client, upstream):
    upstream.reset(site())
    shop = client(auth=FORM)
    assert [shop.send("/admin").status for _ in range(3)] == [403] * 3
    assert len(sent(upstream, "POST")) == 1


def test_a_lost_login_leaves_the_write_unsent(client, upstream):
    upstream.reset(site(entered=Upstream.DROP))
    shop = client(auth=FORM)
    assert "the call was not sent" in shop.error("/x", "PUT").message
    assert not shop.call.sent


class Windows:
    """pyspnego's acceptor. Each connection has its own thread, and so its own handshake."""

    def __init__(self, bindings=None, **headers):
        self.bindings, self.headers = bindings, headers
        self.connection = threading.local()
        self.is_open = lambda request: False
        self.refusals = 0

    def __call__(self, request):
        if self.is_open(request):
            return {}
        message = base64.b64decode(request.headers["Authorization"].removeprefix("NTLM "))
        if message[8] == 1:
            self.connection.context = spnego.server(
                protocol="ntlm",
                options=spnego.NegotiateOptions.use_ntlm,
                channel_bindings=self.bindings,
            )
        try:
            challenge = self.connection.context.step(message)
        except SpnegoError:
            self.refusals += 1
            return 401, {}
        if challenge:
            offer = f"NTLM {base64.b64encode(challenge).decode()}"
            return 401, {}, {"WWW-Authenticate": offer, **self.headers}
        return (401, {}) if request.path == "/admin" else {"ok": True}


@pytest.fixture
def users(tmp_path, monkeypatch):
    monkeypatch.setenv("NTLM_USER_FILE", str(tmp_path / "users"))
    (tmp_path / "users").write_text("CORP:clerk:pass-12345\n")
    return tmp_path / "users"


def test_ntlm_is_bound_to_the_tls_certificate(client, users, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issued = authority.issue_cert("127.0.0.1")
    issued.configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(issued.cert_chain_pems[0].bytes().decode()))
    bindings = GssChannelBindings(application_data=b"tls-server-end-point:" + digest.digest())
    with Upstream(Windows(bindings), tls=tls) as service:
        assert client(service.url, auth=NTLM, tls={"ca": "ca.pem"}).send().status == 200


@pytest.mark.parametrize("open_methods", [("OPTIONS",), ("OPTIONS", "GET", "POST")])
def test_ntlm_sends_a_write_once_where_anyone_is_let_in(client, upstream, users, open_methods):
    upstream.reset(Windows())
    upstream.answer.is_open = lambda request: request.method in open_methods
    assert client(auth=NTLM).send("/x?id=1", "POST", body=b"one").status == 200
    assert [each.body for each in upstream.requests if each.query or each.body] == [b"one"]


def test_ntlm_never_answers_on_another_connection(client, upstream, users):
    upstream.reset(Windows(Connection="close"))
    shop = client(auth=NTLM)
    assert "needs keep-alive" in shop.error("/x", "POST").message
    assert (len(upstream.requests), shop.call.sent) == (1, False)


def test_ntlm_tells_a_closed_address_from_a_changed_password(client, upstream, users):
    upstream.reset(Windows())
    shop = client(auth=NTLM)
    assert [shop.send(path).status for path in ("/x", "/admin", "/admin", "/x")] == [
        200,
        401,
        401,
        200,
    ]
    users.write_text("CORP:clerk:another\n")
    assert shop.send().status == 401
    assert {shop.error().code for _ in range(3)} == {"not_configured"}
    assert upstream.answer.refusals == 2


class Gateway:
    """As SAP documents it: a token is good only with the cookie that came with it."""

    def __init__(self):
        self.session = 1

    def __call__(self, request):
        token, cookie = f"token-{self.session}-abcdef==", f"SAP_SESSIONID={self.session}"
        given = request.headers["x-csrf-token"], request.headers["Cookie"]
        if request.method == "GET":
            is_asked = request.path == "/service/" and given[0] == "Fetch"
            return 200, {}, {"x-csrf-token": token, "Set-Cookie": cookie} if is_asked else {}
        return (201, {}) if given == (token, cookie) else (403, {}, {"x-csrf-token": "Required"})


def test_a_csrf_token_is_fetched_once_for_writes_and_again_when_refused(client, upstream):
    upstream.reset(Gateway())
    shop = client(csrf={"fetch": "/service/"}, auth={"type": "bearer", "token": "own-token"})
    assert [shop.send("/x", each).status for each in ("GET", "POST", "DELETE")] == [200, 201, 201]
    assert [each.path for each in upstream.requests] == ["/x", "/service/", "/x", "/x"]
    assert {each.headers["Authorization"] for each in upstream.requests} == {"Bearer own-token"}
    assert "token-1-abcdef==" in shop.secrets
    upstream.answer.session = 2
    assert "did not make the change" in shop.error("/x", "PUT").message
    assert len(sent(upstream, "PUT")) == 1
    assert shop.send("/x", "PUT").status == 201
    upstream.answer.session = 3
    assert shop.send("/x", "POST", risk="read").status == 201


def test_without_a_csrf_token_a_write_is_not_sent(client, upstream):
    upstream.reset(Gateway())
    shop = client(csrf={"fetch": "/mistaken"})
    assert "no token in x-csrf-token" in shop.error("/x", "POST").message
    assert (sent(upstream, "POST"), shop.call.sent) == ([], False)
