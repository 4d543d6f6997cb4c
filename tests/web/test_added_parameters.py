"""Parameters that the overlay adds, and ETags, through generated servers."""

import pytest

from tests.support import Upstream, build, mcpgen, operation, rest_spec, serve, write_files
from tests.support.small_wsdl import small_wsdl

IF_MATCH = {"name": "If-Match", "in": "header", "schema": {"type": "string"}}
FILES = {
    "a.json": rest_spec(
        {
            "GET /item": "item",
            "GET /own": operation("own", query={"sap-client": "string"}),
            "POST /item": operation("add", body={"name": "string"}),
        }
    ),
    "b.json": rest_spec({"GET /b": "read", "PUT /b": operation("save", parameters=[IF_MATCH])}),
    "a.wsdl": small_wsdl("GetPing", ""),
}
ADDED = {
    "X-Plant": {"add": "header", "name": "plant"},
    "lang": {"add": "cookie", "default": "de"},
    "$count": {"add": "query", "value": True},
    "key": {"add": "query", "value": "${SHOP_API_KEY}"},
}
TOOLS = {
    "*": {"params": {"sap-client": {"add": "query", "value": "001"}}},
    "item": {"params": ADDED},
}


@pytest.fixture(scope="module")
def service():
    with Upstream() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def shop(service, tmp_path_factory):
    sources = {
        "a": {"openapi": "a.json", "url": service.url, "tools": TOOLS},
        "b": {"openapi": "b.json", "url": service.url},
    }
    overlay = {"name": "shop", "prefix": "", "policy": {"write": "allow"}, "sources": sources}
    folder = build(tmp_path_factory.mktemp("shop"), overlay, FILES)
    with serve(folder, env={"SHOP_API_KEY": "key-1234567"}) as session:
        yield session


def test_each_added_parameter_goes_to_its_place(shop, service):
    service.reset(lambda request: {"asked": request.target})
    assert "key-1234567" not in shop.data("item", {"plant": "P1"})["asked"]
    assert service.last.query == {"sap-client": "001", "$count": "true", "key": "key-1234567"}
    assert (service.last.headers["X-Plant"], service.last.headers["Cookie"]) == ("P1", "lang=de")
    assert shop.data("own") == {"asked": "/own?sap-client=001"}
    assert shop.data("add", {"name": "Nut"}) == {"asked": "/item?sap-client=001"}
    assert service.last.json == {"name": "Nut"}
    assert shop.error("own", {"sap-client": "002"})["code"] == "invalid_arguments"


@pytest.mark.parametrize(
    ("spec", "name", "said"),
    [
        ("openapi: a.json", "Host", "no argument may set Host"),
        ("openapi: a.json", "a b", "no header can be named"),
        ("openapi: a.json", "name", "has an argument name already"),
        ("wsdl: a.wsdl", "X-Plant", "only for an OpenAPI source"),
    ],
)
def test_a_parameter_that_cannot_be_added_is_named(tmp_path, spec, name, said):
    tools = f"tools: {{'*': {{params: {{{name}: {{add: header}}}}}}}}"
    write_files(tmp_path, FILES | {"a.yaml": f"name: a\nsources:\n  a:\n    {spec}\n    {tools}\n"})
    result = mcpgen("build", tmp_path / "a.yaml", "-o", tmp_path / "out")
    assert result.exit_code != 0
    assert said in " ".join(result.output.split())


def test_only_a_source_whose_writes_take_if_match_gives_etags(shop, service):
    etag = "W/\"datetime'2024-01-02T03%3A04%3A05.6780000'\""
    service.reset(lambda request: (200, {"id": 1}, {"ETag": etag}))
    assert shop.call("read") == {"data": {"id": 1}, "etag": etag}
    assert shop.call("own") == {"data": {"id": 1}}
    shop.data("save", {"If-Match": etag})
    assert service.last.headers["If-Match"] == etag


def test_a_412_is_a_conflict_only_after_if_match(shop, service):
    service.reset(lambda request: (412, {}))
    assert shop.error("save", {"If-Match": '"1"'})["code"] == "conflict"
    assert shop.error("save")["code"] == "upstream_error"
    assert len(service.requests) == 2
