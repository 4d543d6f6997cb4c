"""Our requests beside zeep's. benchmarks/zeep_corpus.py does the same for public WSDLs."""

import pytest

from benchmarks.zeep_check import Judge
from tests.soap.shop import LITERAL
from tests.soap.wsdls import wsdl
from tests.support import ROOT, build, serve

PARTS = {"GetSum": ({"a": "xs:int", "b": "xs:string"}, {"c": "xs:int"})}
FILES = {
    "shop": LITERAL,
    "rpc": wsdl(PARTS, style="rpc"),
    "encoded": wsdl(PARTS, style="rpc", use="encoded"),
    "erp": (ROOT / "specs/erp/orders.wsdl").read_bytes(),
}
SOURCES = {name: {"wsdl": f"{name}.wsdl"} for name in FILES}
SOURCES["newer"] = {"wsdl": "shop.wsdl", "port": "Shop12"}
SIMPLE = {"amount": "19.90", "count": -3, "serial": 2**53 - 1, "ratio": 0.5, "paid": False}
DATED = {"day": "2024-01-31", "moment": "2024-01-31T09:00:00+08:00", "file": "AAEC/w=="}
CALLS = [
    ("erp", "QueryOrder", {"orderNo": "SO1"}),
    ("erp", "ListOrders", {}),
    ("erp", "ListOrders", {"customerId": 7}),
    ("erp", "HoldOrder", {"reason": "客户 asks <&>", "orderNo": "SO1"}),
    ("erp", "PurgeOrders", {"before": "2024-01-31"}),
    ("shop", "GetValues", SIMPLE),
    ("shop", "GetValues", DATED),
    ("shop", "GetValues", {"ids": {"int": [4, 7]}, "sizes": [1, 2], "status": "01"}),
    ("shop", "GetValues", {"payment": {"xsi_type": "Card", "payer": "a", "last4": "0042"}}),
    ("shop", "GetContact", {"phone": "1"}),
    ("shop", "GetContact", {"street": "a", "city": "b"}),
    ("shop", "GetNote", {"note": None}),
    ("shop", "GetSession", {"soap_headers": {"Session": {"id": "s1"}}}),
    ("newer", "SaveNote", {"note": " a\r\nb "}),
    ("rpc", "GetSum", {"b": "x", "a": 1}),
    ("encoded", "GetSum", {"b": "x", "a": 1}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("zeep")


@pytest.fixture(scope="module")
def server(folder):
    sources = {
        name: keys | {"url": "http://127.0.0.1:9", "tools": {}} for name, keys in SOURCES.items()
    }
    for name, operation, _ in CALLS:
        sources[name]["tools"][operation] = {"name": f"{name}_{operation}", "risk": "read"}
    for keys in sources.values():
        keys["include"] = list(keys["tools"])
    overlay = {"name": "judged", "prefix": "", "sources": sources}
    with serve(build(folder, overlay, {f"{name}.wsdl": FILES[name] for name in FILES})) as session:
        yield session


@pytest.mark.parametrize(("source", "operation", "arguments"), CALLS)
def test_zeep_would_send_the_same(server, folder, source, operation, arguments):
    preview = server.dry_run(f"{source}_{operation}", arguments)["data"]
    assert Judge(folder / SOURCES[source]["wsdl"]).differences(operation, arguments, preview) == []


@pytest.mark.parametrize(("before", "after"), [(">1<", ">2<"), ("urn:shop", "urn:other")])
def test_the_judge_sees_a_wrong_request(server, folder, before, after):
    preview = server.dry_run("shop_GetContact", {"phone": "1"})["data"]
    preview["body"] = preview["body"].replace(before, after)
    assert Judge(folder / "shop.wsdl").differences("GetContact", {"phone": "1"}, preview)
