"""What an overlay makes of a spec, as catalog.json shows it."""

import json
import re

import pytest

from mcpgen.sources.detect import detect_kind
from mcpgen.sources.risk import http_risk, soap_risk
from tests.support import build, mcpgen, operation, rest_spec, write_files

SPEC = rest_spec(
    {
        "GET /orders": operation("listOrders", tags=["orders"]),
        "POST /orders": operation("addOrder", tags=["orders"]),
        "DELETE /orders": operation("dropOrders", tags=["orders"]),
        "POST /search": operation("search", tags=["stock"]),
        "GET /admin/deleteUser": operation("legacy", tags=["admin"]),
    }
)
DDL = "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT);"


def read(folder, name="catalog.json"):
    return json.loads((folder / name).read_bytes())


def tools_of(tmp_path, source, spec=SPEC, **keys):
    overlay = {"name": "shop", "sources": {"api": {"openapi": "a.json", **source}}, **keys}
    return {
        tool["operation"]: tool
        for tool in read(build(tmp_path, overlay, {"a.json": spec}))["tools"]
    }


def enabled(tools):
    return [key for key, tool in tools.items() if tool["enabled"]]


@pytest.mark.parametrize(
    ("name", "risk"),
    [
        *(
            (name, "read")
            for name in ("QueryOrder", "checkVat", "GetDeletedItems", "getUpdateStatus", "查询库存")
        ),
        *(
            (name, "write")
            for name in (
                "CheckOut",
                "CapitalCity",
                "FindOrCreate",
                "GetAndTouch",
                "IssueCheck",
                "GetOrderAndShip",
                "ListDelete",
                "ViewCreate",
                "login",
                "修改订单",
            )
        ),
        *((name, "danger") for name in ("GetAndPurge", "PurgeOrders", "UserDelete", "删除用户")),
    ],
)
def test_a_soap_operation_reads_only_if_its_name_says_so(name, risk):
    assert soap_risk(name).risk == risk


@pytest.mark.parametrize(
    ("method", "path", "name", "risk"),
    [
        ("GET", "/releases/{id}", "repos/get-release", "read"),
        ("GET", "/deleteUser", "", "danger"),
        ("GET", "/deleteuser", "", "danger"),
        ("GET", "/deleteditems", "", "read"),
        ("GET", "/user/delete/byName", "", "danger"),
        ("GET", "/user/update/{id}/name", "", "write"),
        ("GET", "/drop-shipping/orders", "", "read"),
        ("GET", "/user/delete.do", "", "danger"),
        ("GET", "/orders/{id}/cancel", "", "write"),
        ("GET", "/u", "resetPasswordUsingGET", "write"),
        ("HEAD", "/u", "", "read"),
        ("POST", "/search", "getThings", "write"),
        ("POST", "/chat.delete", "", "danger"),
        ("DELETE", "/u", "get", "danger"),
    ],
)
def test_a_name_can_raise_a_methods_risk(method, path, name, risk):
    assert http_risk(method, path, name).risk == risk


def test_a_sql_file_may_start_with_three_hyphens(tmp_path):
    write_files(tmp_path, {"dump.txt": f"--- Tables\n{DDL}"})
    assert detect_kind(tmp_path / "dump.txt").name == "sql"


def test_the_summary_shows_each_risk_and_why_something_is_withheld(tmp_path):
    write_files(tmp_path, {"swagger-shop-v2.json": SPEC})
    lines = mcpgen("build", tmp_path / "swagger-shop-v2.json", "-o", tmp_path).stdout.splitlines()
    assert re.fullmatch(r"The tool list costs a model about \d{3} tokens\.", lines[6])
    assert [" ".join(line.split()) for line in lines[:6]] == [
        "shop: 3 tools, 2 withheld, 0 skipped",
        "read allow shop_list_orders GET /orders",
        "write confirm shop_add_order POST /orders",
        "write confirm shop_search POST /search it may be read, since its name says 'search'",
        "danger withheld shop_drop_orders DELETE /orders the policy for danger is deny",
        "danger withheld shop_legacy GET /admin/deleteUser the policy for danger is deny"
        " (its name says 'delete')",
    ]


def test_globs_apply_in_order_and_exact_keys_last(tmp_path):
    entries = {
        "listOrders": {"description": "Exact."},
        "*": {"description": "All.", "risk": "read", "limits": {"max_items": 5}},
        "POST *": {"description": "Posts.", "limits": {"timeout": "long"}},
    }
    tools = tools_of(
        tmp_path, {"tools": entries, "limits": {"retries": 0}}, limits={"timeout": "fast"}
    )
    assert tools["GET /orders"]["description"].startswith("Exact.")
    assert tools["POST /search"]["description"].startswith("Posts.")
    assert tools["POST /search"]["limits"] == {
        "timeout": 60,
        "retries": 0,
        "max_items": 5,
        "max_chars": 7500,
    }
    assert tools["GET /orders"]["limits"]["timeout"] == 2
    assert (tools["POST /search"]["risk"], tools["GET /admin/deleteUser"]["risk"]) == (
        "read",
        "danger",
    )


def test_enabled_never_beats_deny_and_a_tools_own_policy_does(tmp_path):
    entries = {
        "dropOrders": {"enabled": True},
        "legacy": {"policy": "approve"},
        "search": {"enabled": False},
    }
    assert enabled(tools_of(tmp_path, {"tools": entries})) == [
        "GET /orders",
        "POST /orders",
        "GET /admin/deleteUser",
    ]


def test_a_glob_never_enables_a_sql_write(tmp_path):
    entries = {"*": {"enabled": True}, "NOTES.update": {"enabled": True}}
    overlay = {"name": "shop", "sources": {"db": {"sql": "db.sql", "tools": entries}}}
    tools = read(build(tmp_path, overlay, {"db.sql": DDL}))["tools"]
    writes = {tool["operation"]: tool["enabled"] for tool in tools if tool["risk"] != "read"}
    assert writes == {"notes.create": False, "notes.update": True, "notes.delete": False}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"include": [{"tag": "stock"}]}, ["POST /search"]),
        (
            {"include": [{"path": "/ord*", "method": "post"}, "list*"]},
            ["GET /orders", "POST /orders"],
        ),
        ({"exclude": {"risk": "write"}}, ["GET /orders"]),
        ({"include": {"tag": "orders"}, "exclude": "addOrder"}, ["GET /orders"]),
    ],
)
def test_include_and_exclude(tmp_path, source, expected):
    assert enabled(tools_of(tmp_path, source)) == expected


def test_a_team_overlay_extends_one_in_another_folder(tmp_path):
    source = {
        "openapi": "a.json",
        "exclude": ["search"],
        "tools": {"listOrders": {"name": "orders"}},
    }
    base = {"name": "base", "mask": {"fields": ["phone"]}, "sources": {"api": source}}
    own = {"exclude": ["addOrder"], "tools": {"listOrders": {"description": "Ours."}}}
    team = {
        "extends": "base/b.yaml",
        "name": "team",
        "mask": {"fields": ["email"]},
        "sources": {"api": own},
    }
    folder = build(tmp_path, team, {"base/b.yaml": base, "base/a.json": SPEC})
    catalog = read(folder)
    (tool,) = (tool for tool in catalog["tools"] if tool["enabled"])
    assert (catalog["name"], tool["name"], tool["description"][:5]) == ("team", "orders", "Ours.")
    assert read(folder, "settings.json")["mask"]["fields"] == ["phone", "email"]


def test_a_published_name_stays_and_a_newcomer_takes_the_suffix(tmp_path):
    old, new = {"GET /b": "get_item"}, {"GET /a": "getItem", "GET /c": "getDetailedResult"}
    assert tools_of(tmp_path, {}, rest_spec(old))["GET /b"]["name"] == "shop_get_item"
    tools = tools_of(tmp_path, {}, rest_spec(new | old))
    assert [tool["name"] for tool in tools.values()] == [
        "shop_get_item_2",
        "shop_get_detailed_result_2",
        "shop_get_item",
    ]
    assert tools_of(tmp_path, {}, rest_spec(old), prefix="s")["GET /b"]["name"] == "s_get_item"


def test_many_tools_turn_search_on(tmp_path):
    for count, listing in ((60, "all"), (61, "search")):
        tools_of(tmp_path, {}, rest_spec({f"GET /{n}": f"get{n}" for n in range(count)}))
        assert read(tmp_path / "out" / "shop", "settings.json")["listing"] == listing


def test_variables_are_not_read_at_build(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "very-secret-value")
    tools_of(
        tmp_path,
        {
            "url": "${SHOP_URL:-http://127.0.0.1:9}",
            "auth": {"type": "bearer", "token": "${SHOP_TOKEN}"},
        },
    )
    folder = tmp_path / "out" / "shop"
    assert read(folder, "settings.json")["variables"] == {
        "SHOP_TOKEN": None,
        "SHOP_URL": "http://127.0.0.1:9",
    }
    assert not [
        path for path in folder.rglob("*") if path.is_file() and b"very-secret" in path.read_bytes()
    ]


def test_wsse_on_a_rest_source_is_reported_as_unsent(tmp_path):
    source = {"openapi": "a.json", "auth": {"type": "wsse", "username": "a", "password": "b"}}
    overlay = {"name": "shop", "sources": {"api": source}}
    write_files(tmp_path, {"a.mcpgen.yaml": overlay, "a.json": SPEC})
    result = mcpgen("build", tmp_path / "a.mcpgen.yaml", "-o", tmp_path / "out")
    assert result.stderr.count("[unsent-credential] `auth: wsse` goes in a SOAP envelope") == 1
