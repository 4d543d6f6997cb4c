"""The JAX-WS reference implementation, from its own `?wsdl`."""

import base64
import os
from pathlib import Path

import pytest

from tests.live.soap_services import run, running, serving
from tests.support.programs import installed
from tests.support.serving import free_port

pytestmark = pytest.mark.live

JARS = ("jaxws-rt", "jaxws-tools", "jaxb-jxc")
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256))).decode()
ORDER = {
    "id": "9007199254740993",
    "status": "已发货",
    "placed": "2024-01-31T09:00:00.1234567+08:00",
    "lines": [{"item": "螺丝 <M4> & Zoë", "price": "12345678901234567890.10"}],
    "payment": {"xsi_type": "card", "payer": "A", "last4": "0042"},
    "stock": {"entry": [{"key": "甲", "value": 3}]},
    "grid": [{"item": [1, 2]}, {"item": []}],
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    jars = [str(installed("jaxws", f"/usr/share/java/{name}.jar")) for name in JARS]
    java, javac = (installed("jaxws", f"/usr/bin/{name}") for name in ("java", "javac"))
    folder, path = tmp_path_factory.mktemp("jaxws"), ("-cp", os.pathsep.join([".", *jars]))
    sources = Path(__file__).with_name("jaxws").glob("*.java")
    run(folder, javac, *path, "-encoding", "utf-8", "-proc:none", "-d", ".", *sources)
    for service in ("depot.Depot", "depot.Strict"):
        run(folder, java, *path, "com.sun.tools.ws.WsGen", *path, "-d", ".", service)
    url = f"http://127.0.0.1:{free_port()}"
    with running(folder, java, *path, "depot.Depot", url):
        yield url


@pytest.fixture(scope="module")
def server(address, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("depot"), "depot", f"{address}/depot") as session:
        yield session


def test_nested_types_come_back_unchanged(server):
    assert server.call("depot_get_order", {"order": ORDER}) == {"data": ORDER}


def test_java_receives_each_value(server):
    assert server.data("depot_show_order", {"order": ORDER}) == (
        "9007199254740993 SHIPPED 2024-01-31T09:00:00.1234567+08:00 螺丝 <M4> & Zoë "
        "12345678901234567890.10 0042 {甲=3} [[1, 2], []]"
    )


def test_a_number_that_no_double_holds_arrives_exactly(server):
    order = '{"id": 1, "stock": {}, "lines": [{"price": 99999999999999.99}]}'
    data = server.data("depot_get_order", {}, meta={"mcpgen/arguments": f'{{"order": {order}}}'})
    assert data["lines"] == [{"price": "99999999999999.99"}]


@pytest.mark.parametrize(
    ("change", "seen"), [({}, "absent"), ({"note": None}, "nil"), ({"note": ""}, "''")]
)
def test_nil_absent_and_empty_differ_both_ways(server, change, seen):
    assert server.data("depot_show_change", {"change": change}) == seen
    assert server.data("depot_get_change", {"change": change}) == change


@pytest.mark.parametrize("words", [[], ["a"], ["a", "", " b "]])
def test_an_array_is_always_a_list(server, words):
    assert server.call("depot_get_words", {"words": words}) == {"data": words}


def test_faults(server):
    assert server.error("depot_get_stock", {"item": "B7"})["fault"] == {
        "code": "Server",
        "message": "库存不足",
        "detail": {"Shortage": {"left": 3, "message": "库存不足"}},
    }
    assert server.error("depot_get_stock", {"item": ""})["fault"]["message"] == "no item"


def test_bytes_come_as_a_content_block(server):
    result = server.raw("depot_get_bytes", {"bytes": PNG})
    described = {"media_type": "image/png", "bytes": 264, "name": "result"}
    assert result.structured_content == {"data": described}
    assert [(block.type, block.data) for block in result.content[1:]] == [("image", PNG)]


def test_a_documents_content_is_a_file_and_its_version_is_data(server):
    content = base64.b64encode(b'{"price": 1.10}' * 9).decode()
    document = {"name": "a.json", "version": "AAAAAAAAB9E=", "content": content}
    result = server.raw("depot_get_document", {"document": document})
    described = {"media_type": "application/octet-stream", "bytes": 135, "name": "content"}
    assert result.structured_content == {"data": document | {"content": described}}
    assert [block.resource.blob for block in result.content[1:]] == [content]


def test_an_out_parameter(server):
    assert server.data("depot_get_quotient", {"number": 17}) == {"return": 3, "rest": 2}


def test_a_header_parameter(server):
    assert server.data("depot_show_tenant", {"soap_headers": {"tenant": "甲"}}) == "甲"


def test_a_one_way_operation(server):
    assert server.call("depot_add_event", {"text": "到货"}) == {"data": {"status": 202}}
    assert server.data("depot_get_event") == "到货"


def test_a_gbk_request(address, tmp_path):
    with serving(tmp_path, "depot", f"{address}/depot", "    request_encoding: GBK\n") as server:
        assert server.data("depot_show_change", {"change": {"note": "螺丝📦"}}) == "'螺丝📦'"


def test_soap_12_with_addressing_and_mtom(address, tmp_path):
    with serving(tmp_path, "strict", f"{address}/strict") as server:
        assert server.raw("strict_get_bytes", {"bytes": PNG}).content[1].data == PNG
