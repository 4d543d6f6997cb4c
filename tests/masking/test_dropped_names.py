"""A name that `data` leaves out still masks: an XML root's, and an unwrapped SOAP part's."""

import pytest

from tests.soap.wsdls import element, envelope, wsdl, xml_answer
from tests.support import build, operation, rest_spec, serve

OVERLAY = """
name: shop
prefix: ""
mask: {reveal: [order_token]}
sources:
  rest: {openapi: a.json, url: "${URL}"}
  soap:
    wsdl: a.wsdl
    url: ${URL}/soap
    tools: {"*": {risk: read}}
"""
RESULTS = {"GetKey": "token", "GetOrder": "order_token", "GetName": "name"}
FILES = {
    "a.json": rest_spec({"GET /xml": operation("get_xml")}),
    "a.wsdl": wsdl({name: ("", element(result)) for name, result in RESULTS.items()}),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory, running_upstream):
    folder = build(tmp_path_factory.mktemp("names"), OVERLAY, FILES)
    with serve(folder, env={"URL": running_upstream.url}) as session:
        yield session


@pytest.mark.parametrize(
    ("xml", "data"),
    [
        ("<token>planted</token>", {"token": "[masked]"}),
        ("<apiKey><id>planted</id></apiKey>", {"apiKey": "[masked]"}),
        ("<order_token>kept</order_token>", "kept"),
        ("<name>kept</name>", "kept"),
    ],
)
def test_the_root_of_an_xml_reply(server, upstream, xml, data):
    upstream.reset(lambda request: xml_answer(xml))
    assert server.data("get_xml") == data
    upstream.reset(lambda request: xml_answer(xml, 400))
    assert server.error("get_xml")["body"] == data


@pytest.mark.parametrize(
    ("tool", "name", "data"),
    [
        ("get_key", "GetKey", {"token": "[masked]"}),
        ("get_order", "GetOrder", "abc"),
        ("get_name", "GetName", "abc"),
    ],
)
def test_the_only_part_of_a_soap_reply(server, upstream, tool, name, data):
    part = f"<t:{RESULTS[name]}>abc</t:{RESULTS[name]}>"
    reply = xml_answer(envelope(f"<t:{name}Response>{part}</t:{name}Response>"))
    upstream.reset(lambda request: reply)
    assert server.data(tool) == data
