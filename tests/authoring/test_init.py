import gzip
import json
import ssl
from pathlib import Path

import jsonschema_rs
import pytest
import trustme
import yaml
from cryptography.hazmat.primitives import serialization

from tests.authoring.specs import fields, openapi, replying
from tests.authoring.steps import build_register_and_call, succeed, written
from tests.support import ROOT, Upstream, mcpgen, write_files

pytestmark = pytest.mark.usefixtures("project")
PET = {"operationId": "pet", **replying({"$ref": "parts/pet.yaml#/Pet"})}
SPLIT = {
    "/docs": (302, b"", {"Location": "/v3/shop.json"}),
    "/v3/shop.json": openapi({"GET /pet": PET}, servers=[{"url": "/api"}]),
    "/v3/parts/pet.yaml": b"Pet: {properties: {owner: {$ref: '../other/pet.yaml'}}}",
    "/v3/other/pet.yaml": b"properties: {email: {}, pet: {$ref: '/v3/parts/pet.yaml#/Pet'}}",
    "/api/pet": {"name": "Rex"},
}
WSDL = """<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:t"
  xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/" targetNamespace="urn:t">
<types><schema xmlns="http://www.w3.org/2001/XMLSchema">
  <import namespace="urn:t" schemaLocation="{url}/Clock.svc?xsd=xsd0"/></schema></types>
<message name="in"><part name="p" element="t:GetTime"/></message>
<message name="out"><part name="p" element="t:GetTimeResponse"/></message>
<portType name="P"><operation name="GetTime"><input message="t:in"/><output message="t:out"/>
</operation></portType>
<binding name="B" type="t:P"><s:binding transport="http://schemas.xmlsoap.org/soap/http"/>
<operation name="GetTime"><input><s:body use="literal"/></input>
<output><s:body use="literal"/></output></operation></binding>
<service name="S"><port name="P" binding="t:B"><s:address location="{url}/Clock.svc"/></port>
</service></definitions>"""
SCHEMA = '<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t">{}</schema>'
ELEMENTS = """<element name="GetTime"><complexType/></element><element name="GetTimeResponse">
<complexType><sequence><element name="time" type="string"/></sequence></complexType></element>"""
REPLY = b"""<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
<t:GetTimeResponse xmlns:t="urn:t"><time>noon</time></t:GetTimeResponse></e:Body></e:Envelope>"""


def site(pages, **options):
    return Upstream(lambda request: pages.get(request.target, (404, b"")), **options)


def test_three_commands_from_an_openapi_url_with_a_password_and_a_private_ca():
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path("ca.pem")
    with site(SPLIT, tls=tls) as service:
        assert "--ca" in mcpgen("init", f"{service.url}/docs").stderr
        address = service.url.replace("://", "://ann@") + "/docs"
        result = succeed("init", address, "--ca", "ca.pem", env={"MCPGEN_SPEC_PASSWORD": "hunter2"})
        assert "hunter2" not in written() + result.output
        assert "not yet masked: email" in result.stdout
        login = {"SHOP_USERNAME": "ann", "SHOP_PASSWORD": "hunter2"}
        assert build_register_and_call("shop", "shop_pet", **login) == {"name": "Rex"}
    assert {each.headers["Authorization"] for each in service.requests} == {
        "Basic YW5uOmh1bnRlcjI="
    }
    assert len(list(Path("specs/shop").iterdir())) == 3


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_three_commands_through_old_and_mutual_tls():
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.minimum_version = tls.maximum_version = ssl.TLSVersion.TLSv1
    tls.set_ciphers("ALL:@SECLEVEL=0")
    authority.cert_pem.write_to_path("ca.pem")
    identity = authority.issue_cert("client.example")
    identity.cert_chain_pems[0].write_to_path("me.pem")
    key = serialization.load_pem_private_key(identity.private_key_pem.bytes(), None)
    encryption = serialization.BestAvailableEncryption(b"hunter2")
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    Path("me.key").write_bytes(key.private_bytes(*pem, encryption))
    with site(SPLIT, tls=tls) as service:
        command = ["init", f"{service.url}/docs", "--ca", "ca.pem"]
        assert "--legacy-tls" in mcpgen(*command).stderr
        command += ["--legacy-tls"]
        assert "--cert" in mcpgen(*command).stderr
        command += ["--key", "me.key"]
        assert "needs its certificate" in mcpgen(*command).stderr
        command += ["--cert", "me.pem"]
        assert "--key-password" in mcpgen(*command).stderr
        result = succeed(*command, "--key-password", "hunter2")
        assert "hunter2" not in written() + result.output
        data = build_register_and_call("shop", "shop_pet", SHOP_KEY_PASSWORD="hunter2")
    assert data == {"name": "Rex"}


def test_a_spec_that_comes_compressed_unasked_is_read():
    body = gzip.compress(json.dumps(openapi({"GET /a": "A"})).encode())
    with site({"/shop.json": (200, body, {"Content-Encoding": "x-gzip"})}) as service:
        assert "1 operations" in succeed("init", f"{service.url}/shop.json").stdout


def test_login_has_the_server_sign_in():
    account = {"content": {"application/json": {"schema": fields("email", "password")}}}
    login = {"requestBody": account, **replying(fields("access_token"))}
    operations = {"POST /auth/login": login, "POST /auth/register": login, "GET /a": "A"}
    write_files(Path(), {"shop.json": openapi(operations), "bare.json": openapi({"GET /a": "A"})})
    assert "no-login" in mcpgen("init", "bare.json", "--login").stderr
    hinted = succeed("init", "shop.json", "-o", "other/shop.yaml").stdout
    assert "POST /auth/login is a login" in hinted
    with site({"/auth/login": {"access_token": "issued-1"}, "/a": [1]}) as service:
        succeed("init", "shop.json", "--login", "--url", service.url)
        variables = {"SHOP_USERNAME": "ann", "SHOP_PASSWORD": "hunter2"}
        assert build_register_and_call("shop", "shop_get_a", **variables) == [1]
    assert service.requests[0].json == {"email": "ann", "password": "hunter2"}
    assert service.last.headers["Authorization"] == "Bearer issued-1"


def test_three_commands_from_a_wsdl_url():
    pages = {
        "/Clock.svc?xsd=xsd0": SCHEMA.format('<include schemaLocation="?xsd=xsd1"/>').encode(),
        "/Clock.svc?xsd=xsd1": SCHEMA.format(ELEMENTS).encode(),
        "/Clock.svc": (200, REPLY, {"Content-Type": "text/xml"}),
    }
    with site(pages) as service:
        pages["/Clock.svc?wsdl"] = WSDL.format(url=service.url).encode()
        succeed("init", f"{service.url}/Clock.svc?wsdl")
        assert "noon" in json.dumps(build_register_and_call("clock", "clock_get_time"))


def test_a_wsdl_at_the_root_is_named_for_its_service():
    with site({"/?wsdl": (ROOT / "specs/erp/orders.wsdl").read_bytes()}) as service:
        assert "Wrote specs/order_service." in succeed("init", f"{service.url}/?wsdl").stdout


@pytest.mark.parametrize("start", ["/moved", "/imports"])
def test_another_origin_is_reached_only_if_allowed_and_gets_no_credentials(start):
    pages = {"/Clock.svc?xsd=xsd0": SCHEMA.format(ELEMENTS).encode()}
    with site(pages) as other:
        wsdl = pages["/wsdl"] = WSDL.format(url=other.url).encode()
        with site(
            {"/moved": (302, b"", {"Location": f"{other.url}/wsdl"}), "/imports": wsdl}
        ) as own:
            command = ["init", own.url + start, "--token", "t0k", "--header", "X-Key: k3y"]
            refused = mcpgen(*command)
            assert refused.exit_code == 2 and "other-origin" in refused.stderr
            assert other.requests == [] and not Path("specs").exists()
            succeed(*command, "--allow-origin", other.url)
    assert own.last.headers["X-Key"] == "k3y"
    assert not any({"Authorization", "X-Key"} & set(each.headers) for each in other.requests)
    assert "auth:" not in written()


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((401, b""), "--token"),
        (b"<!DOCTYPE html><html></html>", "web-page"),
        (b'{"openapi": "3.0.0",\n oops', "/spec, line 2: not valid JSON"),
        ((302, b"", {"Location": "/spec?api_key=k3y"}), "lead nowhere"),
        (Upstream.DROP, "unreachable"),
        ('{"openapi": "库存"}'.encode("gbk"), "--encoding gbk"),
    ],
)
def test_a_failed_download_names_the_cause_and_writes_nothing(answer, said):
    with Upstream(lambda request: answer) as service:
        result = mcpgen("init", f"{service.url}/spec?api_key=k3y")
    assert result.exit_code == 2 and said in result.stderr and "k3y" not in result.output
    assert not Path("specs").exists()


def test_a_key_that_the_spec_asks_for_gets_one_variable():
    schemes = {"securitySchemes": {"k": {"type": "apiKey", "in": "header", "name": "X-Key"}}}
    spec = openapi({"GET /a": "A"}, components=schemes, security=[{"k": []}])
    with site({"/shop.json": spec}) as service:
        result = succeed("init", f"{service.url}/shop.json", "--header", "x-key: k3y")
    assert "Set SHOP_API_KEY in" in result.stdout


def test_a_key_that_a_wsdl_repeats_is_not_saved_and_another_host_is_named():
    pages = {"/Clock.svc?xsd=xsd0": SCHEMA.format(ELEMENTS).encode()}
    with site(pages) as service:
        address = 'location="http://127.0.0.1:9/Clock.svc?token=t0k&amp;v=2"'
        wsdl = WSDL.replace('location="{url}/Clock.svc"', address).format(url=service.url)
        pages["/Clock.svc?wsdl&token=t0k"] = wsdl.encode()
        result = succeed("init", f"{service.url}/Clock.svc?wsdl&token=t0k")
    assert "t0k" not in written() + result.output and "Clock.svc?v=2" in written()
    assert "calls will go to http://127.0.0.1:9/Clock.svc," in result.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["jdbc:oracle:thin:scott/t1ger@//127.0.0.1:9/x"], "oracle://user@host"),
        (["scott/t1ger@127.0.0.1:9/x"], "oracle://user@host"),
        (["Server=127.0.0.1;Password=t1ger"], "mssql://"),
        (["127.0.0.1/Orders.svc?wsdl"], "with http://"),
        (["api.json", "--url", "mysql://scott:t1ger@127.0.0.1/x"], "no http or https URL"),
        (["db.sql", "--url", "http://127.0.0.1:9"], "the database URL"),
        (["api.json", "--ca", "none.pem"], "bad-ca"),
        (["api.json", "-o", "specs/"], "not a folder"),
    ],
)
def test_a_slip_on_the_command_line_is_named_without_its_password(arguments, said):
    write_files(Path(), {"api.json": openapi({"GET /a": "A"}), "db.sql": "CREATE TABLE t (a int);"})
    result = mcpgen("init", *arguments)
    assert result.exit_code == 2 and said in result.stderr and "t1ger" not in result.output
    assert not Path("specs").exists()


def test_a_sqlite_url_is_read_from_the_working_directory():
    write_files(Path(), {"db.sql": "CREATE TABLE t (a int);"})
    succeed("init", "db.sql", "--url", "sqlite:///data.db")
    assert ":-sqlite:///../data.db}" in written()


def test_a_spec_in_gbk_is_saved_as_utf8():
    spec = json.dumps(openapi({"GET /a": "查询库存"}), ensure_ascii=False).encode("gbk")
    with site({"/api-docs": spec}) as service:
        succeed("init", f"{service.url}/api-docs", "--encoding", "gbk")
    assert '# description: "查询库存"' in written()
    assert "shop: 1 tools" in succeed("build").stdout


def test_spec_text_stays_text_and_proposals_work_once_uncommented():
    nasty = 'a: "b" #c\nsources: {}\u2028x: 1\x85y: \x1b[31m ${HOME} {{ 1 }}'
    reply = replying(fields("手机号", "idCardNo", "hasEmail", "password", "no"))
    operations = {"GET /a: #b": {"summary": nasty, **reply}, "DELETE /c": "yes", "POST /d": "1.0"}
    write_files(Path(), {"api.json": openapi(operations, info={"title": nasty, "version": "1"})})
    succeed("init", "api.json", "-o", "deep/er/my-shop.mcpgen.yaml")
    path = Path("deep/er/my-shop.mcpgen.yaml")
    text = path.read_text(encoding="utf-8")
    assert "DELETE /c: # danger" in text and "POST /d: # write" in text
    as_written = yaml.safe_load(text)
    for key in ("description:", "mask:", "  fields:", "    - "):
        text = text.replace(f"# {key}", key)
    tuned = yaml.safe_load(text)
    tools = tuned["sources"]["my-shop"]["tools"]
    assert list(tools) == list(operations)
    assert tools["GET /a: #b"]["description"].startswith('a: "b" #c sources: {} x: 1 y:')
    assert tuned["mask"] == {"fields": ["idCardNo", "手机号"]}
    schema = json.loads(path.with_name("mcpgen.schema.json").read_text(encoding="utf-8"))
    assert "$schema=mcpgen.schema.json" in text
    jsonschema_rs.validate(schema, as_written)
    path.write_text(text, encoding="utf-8")
    succeed("build", path)


def test_nothing_is_overwritten():
    write_files(Path(), {"specs/shop/pet.yaml": "mine", "own.yaml": "mine"})
    with site(SPLIT) as service:
        for flags in ([], ["-o", "own.yaml"]):
            result = mcpgen("init", f"{service.url}/docs", *flags)
            assert result.exit_code == 2 and "file-exists" in result.stderr
    assert written() == Path("own.yaml").read_text() == "mine"


def test_the_schema_accepts_overlays_and_catches_slips():
    validator = jsonschema_rs.validator_for(json.loads(succeed("schema").stdout))
    example = yaml.safe_load((ROOT / "specs/erp/erp.mcpgen.yaml").read_text(encoding="utf-8"))
    validator.validate(example)
    validator.validate({"extends": "base.yaml", "name": "team", "mask": None})
    assert not validator.is_valid({"name": "team"})
    assert not validator.is_valid(example | {"policy": {"write": "ask"}})
