"""Signed requests, judged by signxml, which shares no code with zeep or xmlsec."""

import base64

import pytest
import trustme
from cryptography.hazmat.primitives import serialization as formats
from lxml import etree
from signxml import DigestAlgorithm, InvalidDigest, SignatureConfiguration, SignatureMethod
from signxml import XMLVerifier as Verifier

from tests.soap.wsdls import NS, element, envelope, wsdl, xml_answer
from tests.support import Upstream, build, mcpgen, serve, write_files

NOTE = "北京 <&> é 😀\r\n\tend "
PAIR = {"cert": "cert.pem", "key": "key.pem"}
LOCKED = {"cert": "cert.pem", "key": "locked.pem"}
SIGNED = {
    "plain": {"auth": PAIR},
    "joined": {"auth": {"cert": "both.pem"}, "port": "Shop12"},
    "named": {"auth": PAIR | {"username": "zoë", "password": "pass-71"}},
    "locked": {"auth": LOCKED | {"key_password": "${KEY_PASSWORD}"}},
    "old": {"auth": PAIR | {"algorithm": "rsa-sha1"}, "request_encoding": "iso-8859-1"},
    "encoded": {"auth": PAIR, "wsdl": "rpc.wsdl", "soap_headers": "<Trace>on</Trace>"},
}
REFUSED = {
    "absent": ({"auth": PAIR | {"key": "absent.pem"}}, "absent.pem"),
    "keyless": ({"auth": {"cert": "cert.pem"}}, "cert.pem holds no PEM private key"),
    "swapped": ({"auth": {"cert": "key.pem"}}, "key.pem holds no PEM certificate"),
    "unopened": ({"auth": LOCKED}, "is encrypted, and needs `key_password`"),
    "mistyped": ({"auth": LOCKED | {"key_password": "wrong-55"}}, "`key_password` is wrong"),
    "foreign": ({"auth": PAIR | {"key": "other.pem"}}, "does not belong to"),
    "odd": ({"auth": PAIR, "wsdl": "odd.wsdl"}, "absolute URI"),
}


@pytest.fixture(scope="module")
def keys():
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    issued = authority.issue_cert("client.example", key_type=trustme.KeyType.RSA)
    cert, key = issued.cert_chain_pems[0].bytes(), issued.private_key_pem.bytes()
    locked = formats.load_pem_private_key(key, None).private_bytes(
        formats.Encoding.PEM,
        formats.PrivateFormat.PKCS8,
        formats.BestAvailableEncryption(b"open-93"),
    )
    return {
        "cert.pem": cert,
        "key.pem": key,
        "both.pem": b"\xef\xbb\xbf" + (key + b"\n" + cert).replace(b"\n", b"\r\n"),
        "locked.pem": locked,
        "other.pem": authority.private_key_pem.bytes(),
    }


@pytest.fixture(scope="module")
def upstream():
    reply = envelope(f'<GetNoteResponse xmlns="{NS}"><result>ok</result></GetNoteResponse>')
    with Upstream(lambda request: xml_answer(reply)) as upstream:
        yield upstream


@pytest.fixture(scope="module")
def server(tmp_path_factory, upstream, keys):
    literal = wsdl({"GetNote": (element("note"), element("result"))})
    parts = {"GetNote": ({"note": "xs:string"}, {"result": "xs:string"})}
    files = keys | {
        "shop.wsdl": literal,
        "odd.wsdl": literal.replace(NS, "Shop Service"),
        "rpc.wsdl": wsdl(parts, style="rpc", use="encoded"),
    }
    sources = {
        name: {"wsdl": "shop.wsdl", "url": upstream.url, "tools": {"GetNote": {"name": name}}}
        | own
        | {"auth": {"type": "wsse"} | own["auth"]}
        for name, own in (SIGNED | {name: case[0] for name, case in REFUSED.items()}).items()
    }
    overlay = {"name": "signed", "prefix": "", "sources": sources}
    built = build(tmp_path_factory.mktemp("signing"), overlay, files)
    with serve(built, env={"KEY_PASSWORD": "open-93"}) as session:
        yield session


def signed_parts(body, cert, is_old):
    expected = SignatureConfiguration(
        expect_references=2,
        signature_methods=frozenset([SignatureMethod["RSA_SHA1" if is_old else "RSA_SHA256"]]),
        digest_algorithms=frozenset([DigestAlgorithm["SHA1" if is_old else "SHA256"]]),
    )
    results = Verifier().verify(body, x509_cert=cert.decode(), expect_config=expected)
    return {etree.QName(each.signed_xml).localname: each.signed_xml for each in results}


@pytest.mark.parametrize("name", SIGNED)
def test_the_body_and_timestamp_that_arrive_are_signed(server, upstream, keys, name):
    assert server.data(name, {"note": NOTE}) == "ok"
    body, cert, is_old = upstream.last.body, keys["cert.pem"], name == "old"
    parts = signed_parts(body, cert, is_old)
    assert set(parts) == {"Body", "Timestamp"}
    assert parts["Body"].findtext(".//{*}note") == NOTE
    for before, after in ((b"\tend", b"\tand"), (b"Expires>2", b"Expires>3")):
        with pytest.raises(InvalidDigest):
            signed_parts(body.replace(before, after), cert, is_old)
    security = etree.fromstring(body).find("{*}Header/{*}Security")
    token = ["UsernameToken"] if name == "named" else []
    entries = [etree.QName(entry).localname for entry in security]
    assert entries == ["BinarySecurityToken", "Timestamp", *token, "Signature"]
    assert base64.b64decode(security[0].text) == base64.b64decode(cert.split(b"-----")[2])


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_signed_is_not_sent(server, upstream, name):
    before = len(upstream.requests)
    error = server.error(name, {"note": "a"})
    assert error["code"] == "not_configured"
    assert REFUSED[name][1] in error["message"]
    assert len(upstream.requests) == before


@pytest.mark.parametrize(
    ("auth", "cause"),
    [
        ({}, "or `cert` to sign with"),
        ({"key": "key.pem"}, "needs `cert`"),
        (PAIR | {"password": "a"}, "a key's is `key_password`"),
    ],
)
def test_half_a_login_stops_the_build(tmp_path, auth, cause):
    code, output = built_with(tmp_path, auth)
    assert code == 2
    assert cause in output


def test_a_policy_that_asks_for_a_signature_is_told_its_limits(tmp_path):
    policy = '<p:Policy xmlns:p="http://www.w3.org/ns/ws-policy"><AsymmetricBinding/></p:Policy>'
    code, output = built_with(tmp_path, PAIR, policy)
    assert code == 0
    assert "encrypts nothing and verifies no reply" in output


def built_with(folder, auth, policy=""):
    source = {"wsdl": "a.wsdl", "url": "http://127.0.0.1:9", "auth": {"type": "wsse"} | auth}
    overlay = {"name": "signed", "sources": {"shop": source}}
    write_files(
        folder, {"a.mcpgen.yaml": overlay, "a.wsdl": wsdl({"GetNote": ("", "")}, policy=policy)}
    )
    result = mcpgen("build", folder / "a.mcpgen.yaml", "-o", folder / "out")
    return result.exit_code, " ".join(result.output.split())
