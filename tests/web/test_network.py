"""Private authorities, client certificates and proxies."""

import socket
import ssl
import threading

import pytest
import trustme
import truststore

from mcpgen.runtime.backends.web import network
from mcpgen.runtime.common.errors import UpstreamDown
from mcpgen.runtime.common.web import tls
from mcpgen.runtime.contract.sources import Tls
from tests.support import Upstream, build, serve


@pytest.fixture
def secure(tmp_path):
    """Starts a service under a private authority, and leaves its files beside the overlay."""
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    authority.cert_pem.write_to_path(tmp_path / "根 ca.pem")
    identity = authority.issue_cert("client.example")
    identity.cert_chain_pems[0].write_to_path(tmp_path / "me.pem")
    identity.private_key_pem.write_to_path(tmp_path / "me.key")

    def start(client_certificate=ssl.CERT_NONE, version=None, ciphers=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).configure_cert(context)
        authority.configure_trust(context)
        context.verify_mode = client_certificate
        if ciphers:
            context.minimum_version = context.maximum_version = version
            context.set_ciphers(f"{ciphers}:@SECLEVEL=0")
        return Upstream(tls=context)

    return start


def test_a_private_authority_must_be_named(client, secure):
    with secure() as service:
        shop = client(service.url)
        assert "tls.ca" in shop.error(method="POST").message
        assert not shop.call.sent
        assert client(service.url, tls={"ca": "根 ca.pem"}).send().status == 200
        assert client(service.url, tls={"verify": False}).send().status == 200


def test_a_client_certificate(client, secure):
    with secure(ssl.CERT_REQUIRED) as service:
        tls = {"ca": "根 ca.pem"}
        assert client(service.url, tls=tls).error().code == "unavailable"
        tls |= {"cert": "me.pem", "key": "${KEY_FILE:-me.key}"}
        assert client(service.url, tls=tls).send().status == 200
        assert len(service.requests) == 1


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize(
    ("version", "ciphers"),
    [("TLSv1", "AES128-SHA"), ("TLSv1_1", "ECDHE-RSA-AES256-SHA"), ("TLSv1_2", "AES256-SHA")],
)
def test_old_tls_is_an_opt_in_that_still_checks_the_certificate(client, secure, version, ciphers):
    with secure(version=ssl.TLSVersion[version], ciphers=ciphers) as service:
        assert "tls.legacy" in client(service.url, tls={"ca": "根 ca.pem"}).error().message
        assert "tls.ca" in client(service.url, tls={"legacy": True}).error().message
        assert client(service.url, tls={"ca": "根 ca.pem", "legacy": True}).send().status == 200


def test_the_store_of_windows_and_macos_is_read(client, secure, tmp_path, monkeypatch):
    """On Linux truststore's store is OpenSSL's, which SSL_CERT_FILE moves."""
    for module in (network, tls):
        monkeypatch.setattr(module, "HAS_OWN_STORE", True)
    assert type(tls.client_context(Tls())) is truststore.SSLContext
    with secure() as service:
        assert "not trusted" in client(service.url).error().message
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "根 ca.pem"))
        assert client(service.url).send().status == 200


def test_a_generated_server_finds_the_files_beside_its_overlay(secure, tmp_path):
    paths = {"/x": {"get": {"operationId": "x", "responses": {"200": {"description": "ok"}}}}}
    spec = {"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": paths}
    tls = {"ca": "根 ca.pem", "cert": "me.pem", "key": "me.key"}
    with secure(ssl.CERT_REQUIRED) as service:
        source = {"openapi": "shop.json", "url": service.url, "tls": tls}
        folder = build(tmp_path, {"name": "shop", "sources": {"s": source}}, {"shop.json": spec})
        with serve(folder) as server:
            assert server.data("shop_x") == {"ok": True}


@pytest.mark.parametrize(
    ("tls", "cause"),
    [
        ({"ca": "gone.pem"}, "gone.pem"),
        ({"ca": "me.key"}, "tls.ca"),
        ({"cert": "me.pem"}, "tls.key"),
    ],
)
def test_an_unusable_file_is_named(client, secure, tls, cause):
    error = client(tls=tls).error()
    assert error.code == "not_configured"
    assert cause in error.message


def test_a_proxy_gets_the_request_and_its_own_password(client, upstream, other):
    shop = client(proxy=other.url.replace("//", "//ann:p%40ss@"))
    shop.send("/a%2Fb")
    assert other.last.target == f"{upstream.url}/a%2Fb"
    assert other.last.headers["Proxy-Authorization"] == "Basic YW5uOnBAc3M="
    assert "p@ss" in shop.secrets


@pytest.mark.parametrize("written", ["p@ss/w?r#d:1", "p%40ss%2Fw%3Fr%23d%3A1"])
def test_a_passwords_variable_stays_a_password(client, upstream, other, monkeypatch, written):
    monkeypatch.setenv("PASSWORD", written)
    login, header = "//ann:${PASSWORD}@", "Basic YW5uOnBAc3Mvdz9yI2Q6MQ=="
    shop = client(upstream.url.replace("//", login), proxy=other.url.replace("//", login))
    shop.send()
    assert other.last.target == f"{upstream.url}/x"
    assert other.last.headers["Proxy-Authorization"] == header
    assert other.last.headers["Authorization"] == header
    assert "p@ss/w?r#d:1" in shop.secrets


def test_a_refused_tunnel_sent_nothing_and_showed_no_credentials(client, secure, other):
    other.reset(lambda request: (407, b""))
    with secure() as service:
        shop = client(service.url, proxy=other.url, auth={"type": "bearer", "token": "t"})
        error = shop.error(method="POST")
    assert (type(error), shop.call.sent) == (UpstreamDown, False)
    assert "the proxy answered HTTP 407" in error.message
    assert (other.last.method, other.last.headers["Authorization"]) == ("CONNECT", None)


def test_tls_through_a_tunnel(client, secure):
    def relay(source, target):
        while data := source.recv(65536):
            target.sendall(data)

    def tunnel():
        near, _ = proxy.accept()
        with near, socket.create_connection(service.server_address) as far:
            asked.append(near.recv(65536).split()[:2])
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(near, far), daemon=True).start()
            relay(far, near)

    asked = []
    with secure() as service, socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=tunnel, daemon=True).start()
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        assert client(service.url, proxy=address, tls={"ca": "根 ca.pem"}).send().status == 200
    assert asked == [[b"CONNECT", service.url.removeprefix("https://").encode()]]


def test_the_systems_proxy_serves_all_but_loopback(client, upstream, other, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "other.localhost")
    client().send()
    named = upstream.url.replace("127.0.0.1", "shop.localhost")
    client(named).send()
    assert [request.target for request in other.requests] == [f"{named}/x"]
    assert len(upstream.requests) == 1


def test_the_env_file_can_name_the_proxy(client, upstream, other, tmp_path, monkeypatch):
    for name in ("http_proxy", "no_proxy", "HTTP_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "shop.env").write_text(f"HTTP_PROXY={other.url}\n", encoding="utf-8")
    named = upstream.url.replace("127.0.0.1", "shop.localhost")
    client(named).send()
    assert [request.target for request in other.requests] == [f"{named}/x"]
