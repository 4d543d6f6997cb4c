"""The function under tools/ is what runs."""

import pytest

from tests.support import Upstream, build, operation, rest_spec, serve, write_files
from tests.support.small_wsdl import small_wsdl

NAMES = {"from": "from", "2fa": "2fa", "库存": "ku_cun", "UNSET": "UNSET", "list": "list"}
HOOKS = """
    def before_call(call):
        if call.arguments.get("orderNo") == "seen":
            call.arguments["orderNo"] = ",".join(call.arguments)
        elif call.arguments.get("orderNo") == "removed":
            del call.arguments["orderNo"]
        elif call.arguments.get("orderNo") == "added":
            call.arguments |= {"X-Trace": "t", "order_no": "unknown"}
        elif call.tool == "shop_notes_create":
            call.arguments["author"] = "hook"
"""


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="module")
def shop(tmp_path_factory, upstream):
    order = operation("order", query={"orderNo": "string"}, required=["orderNo"])
    order["parameters"] += [
        {"name": name, "in": "header", "schema": {"type": "string"}}
        for name in ("X-Trace", "orderNo")
    ]
    operations = {
        "GET /a/list": operation("list", query=dict.fromkeys(NAMES, "string")),
        "GET /a/order": order,
        "GET /a/edited": operation("edited", query={"before": {"type": "array"}}),
        "POST /a/note": operation("note", body={"text": {"type": ["string", "null"]}, "n": {}}),
    }
    takes = '<x:element name="orderNo" type="x:string" minOccurs="0"/>'
    files = {
        "a.json": rest_spec(operations),
        "b.wsdl": small_wsdl("QueryOrder", takes),
        "c.sql": "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT, author TEXT);",
    }
    sources = {
        "api": {"openapi": "a.json", "url": upstream.url},
        "orders": {"wsdl": "b.wsdl", "url": upstream.url},
        "db": {"sql": "c.sql", "dialect": "sqlite", "tools": {"notes.create": {"enabled": True}}},
    }
    overlay = {"name": "shop", "policy": {"write": "allow"}, "sources": sources}
    server = build(tmp_path_factory.mktemp("shop"), overlay, files)
    write_files(server, {"hooks.py": HOOKS})
    module = server / "tools" / "api_a.py"
    code = module.read_text(encoding="utf-8")
    edited = code.replace('"/a/edited"', '"/b"').replace('"before"', '"after"')
    module.write_text(edited, encoding="utf-8")
    with serve(server) as session:
        yield session


def test_an_edit_changes_the_request(shop, upstream):
    shop.data("shop_edited", {"before": [1, 2]})
    assert upstream.last.target == "/b?after=1&after=2"


def test_names_that_python_refuses_are_sent_as_the_spec_has_them(shop, upstream):
    shop.data("shop_list", {shown: shown for shown in NAMES.values()})
    assert upstream.last.target == (
        "/a/list?from=from&2fa=2fa&%E5%BA%93%E5%AD%98=ku_cun&UNSET=UNSET&list=list"
    )


@pytest.mark.parametrize("fields", [{}, {"text": None}, {"n": "1", "text": "2"}])
def test_a_body_holds_just_what_was_given_in_that_order(shop, upstream, fields):
    shop.data("shop_note", fields)
    assert list(upstream.last.json.items()) == list(fields.items())


@pytest.mark.parametrize(
    ("given", "target", "trace"),
    [
        ("seen", "/a/order?orderNo=orderNo", None),
        ("removed", "/a/order", None),
        ("added", "/a/order?orderNo=added", "t"),
    ],
)
def test_a_hook_works_with_the_names_of_the_spec(shop, upstream, given, target, trace):
    shop.data("shop_order", {"orderNo": given})
    assert (upstream.last.target, upstream.last.headers.get("X-Trace")) == (target, trace)


def test_a_hook_sets_and_removes_arguments_of_soap_and_sql(shop):
    assert ">orderNo<" in shop.dry_run("shop_query_order", {"orderNo": "seen"})["data"]["body"]
    assert "orderNo" not in shop.dry_run("shop_query_order", {"orderNo": "removed"})["data"]["body"]
    assert "hook" in str(shop.dry_run("shop_notes_create", {"text": "a"}))


def test_an_error_names_the_argument_and_not_the_parameter(shop):
    error = shop.error("shop_order", {"orderNo": "1", "header_orderNo": "a\nb"})
    assert "The argument header_orderNo goes in a header" in error["message"]
