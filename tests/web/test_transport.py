"""What the transport puts on the wire, and what it makes of a connection's faults."""

import socket

import pytest

from mcpgen.runtime.common.errors import AnswerLost, UpstreamDown
from tests.support import Upstream

KEY = {"type": "api_key", "value": "key-12345"}


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE", "POST"])
def test_a_dropped_request_is_never_sent_again(client, upstream, method):
    shop = client()
    shop.send(method=method, risk="read")
    upstream.reset(lambda request: Upstream.DROP)
    assert type(shop.error(method=method, risk="read")) is AnswerLost
    assert shop.call.sent
    assert len(upstream.requests) == 1


def test_a_refused_connection_sent_nothing(client):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        shop = client(f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert type(shop.error(method="POST")) is UpstreamDown
    assert not shop.call.sent


def test_reads_share_a_connection_and_each_write_gets_its_own(client, upstream, monkeypatch):
    accepted = []
    monkeypatch.setattr(upstream, "verify_request", lambda *peer: accepted.append(peer) or True)
    shop = client()
    shop.send(), shop.send()
    assert len(accepted) == 1
    accepted[0][0].shutdown(socket.SHUT_RDWR)
    assert [shop.send(method="POST").status for _ in range(2)] == [200, 200]
    assert len(accepted) == 3


def test_cookies_are_not_kept(client, upstream):
    upstream.reset(lambda request: (200, {}, {"Set-Cookie": "who=first"}))
    shop = client(upstream.url.replace("127.0.0.1", "localhost"))
    shop.send(), shop.send()
    assert "Cookie" not in upstream.last.headers


def test_the_request_is_sent_exactly(client, upstream):
    target = "/a%2Fb/%2E%2Ex/4%2C7?n=4%2C7&f%5Bage%5D=3&p=../.."
    client().send(target, "POST")
    assert upstream.last.target == target
    assert "Content-Type" not in upstream.last.headers


@pytest.mark.parametrize("path", ["/a/..", "/a/./b", "/a/%2E%2e/b", "/..?x=1"])
def test_dot_segments_are_refused(client, upstream, path):
    assert client().error(path).code == "invalid_arguments"
    assert not upstream.requests


def test_a_line_break_in_a_header_is_refused_before_sending(client):
    shop = client()
    assert shop.error(own_headers={"X-Note": "a\r\nX-Admin: 1"}).code == "invalid_arguments"
    assert not shop.call.sent


@pytest.mark.parametrize(
    ("header", "expected"),
    [({"Content-Type": 'Text/XML; charset="GBK"'}, ("text/xml", "GBK")), ({}, ("", None))],
)
def test_any_status_is_a_response(client, upstream, header, expected):
    upstream.reset(lambda request: (500, b"x", header))
    response = client().send()
    assert (response.status, response.body) == (500, b"x")
    assert (response.media_type, response.charset) == expected


def test_a_hook_sees_and_changes_a_finished_copy(client, upstream):
    async def sign(request):
        request.headers["X-Signature"] = request.headers["X-API-Key"] + request.headers["Trace"]

    shop = client(auth=KEY)
    shop.send(before_send=sign, headers={"Trace": "-t"})
    assert upstream.last.headers["X-Signature"] == "key-12345-t"
    assert not shop.request.headers


def test_the_overlays_address_comes_first_then_the_operations_then_the_specs(client):
    spec, operation = "http://127.0.0.1/spec", "http://127.0.0.1/operation"
    given = client("${UNSET_URL:-http://127.0.0.1/库 存}", spec)
    assert given.transport.base_url(operation) == "http://127.0.0.1/%E5%BA%93%20%E5%AD%98"
    assert client(None, spec).transport.base_url(operation) == operation
    assert client("${UNSET_URL:-}", spec).transport.base_url() == spec


@pytest.mark.parametrize(
    "url", [None, "/v2", "ftp://127.0.0.1", "http://u:hunter2@localhost:__PORT__", "${UNSET_URL}"]
)
def test_a_bad_address_is_not_configured(client, url):
    error = client(url).error()
    assert error.code == "not_configured"
    assert "hunter2" not in error.message


def test_credentials_in_an_address_are_sent_but_not_shown(client, upstream):
    shop = client(upstream.url.replace("//", "//ann:p%40ss@") + "/ws?service=A&token=t%2B1")
    assert shop.transport.base_url() == f"{upstream.url}/ws?service=A"
    shop.send("")
    assert upstream.last.target == "/ws?service=A&token=t%2B1"
    assert upstream.last.headers["Authorization"] == "Basic YW5uOnBAc3M="
    assert {"p@ss", "p%40ss", "YW5uOnBAc3M=", "t+1"} <= shop.secrets


@pytest.mark.parametrize("status", [302, 404])
def test_check_changes_nothing(client, upstream, status):
    upstream.reset(lambda request: (status, {}, {"Location": "/login"}))
    shop = client()
    found = shop.run(shop.transport.check())
    assert found == f"{upstream.url} is reachable (HTTP {status} to a probe)"
    assert upstream.last.method == "OPTIONS"
