import json

import pytest

from tests.authoring.specs import openapi, taking
from tests.support import Upstream, build, serve

SPEC = openapi(
    {
        "GET /a1": {"operationId": "a1", "summary": "查询仓库库存数量"},
        "GET /orders": {"operationId": "orders", "summary": "List orders", **taking("phone")},
        "POST /orders": {"operationId": "place", "summary": "Create an order", **taking("note")},
        "DELETE /orders": {"operationId": "drop", "summary": "Delete an order"},
        "GET /z9": {"operationId": "z9", "summary": "Tracking events"},
        "GET /salaries": {"operationId": "salaries", "summary": "List salaries", "tags": ["hr"]},
        "GET /hidden": {"operationId": "hidden", "summary": "List secret orders"},
        **{
            f"GET /filler/{n}": {
                "summary": f"Filler of {'words ' * 100}",
                "tags": [f"第{n}个很长的分组"],
            }
            for n in range(80)
        },
    }
)


def overlay(url, **more):
    tools = {"z9": {"use_when": "the user asks where a parcel is"}, "hidden": {"enabled": False}}
    source = {"openapi": "api.json", "url": url, "tools": tools}
    return {"name": "shop", "prefix": "", "sources": {"api": source}, **more}


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as service:
        yield service


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("search")


@pytest.fixture(scope="module")
def shop(home, upstream):
    rules = {"policy": {"danger": "confirm"}, "mask": {"fields": ["phone"]}}
    config = overlay(upstream.url, description="很长的说明" * 500, **rules)
    with serve(build(home, config, {"api.json": SPEC})) as session:
        yield session


def found(session, query):
    return [tool["name"] for tool in session.data("search_tools", {"query": query})["tools"]]


def audit(home):
    (file,) = (home / "state").rglob("audit.jsonl")
    return file.read_text(encoding="utf-8")


def test_the_listing_is_small_and_says_what_the_service_covers(shop):
    tools = shop.tools()
    assert {"search_tools", "describe_tool", "call_read_tool", "call_write_tool"} <= set(tools)
    assert "orders" not in tools
    assert tools["call_read_tool"].annotations.read_only_hint
    assert tools["call_write_tool"].annotations.destructive_hint
    assert "Its 86 tools cover" in tools["search_tools"].description
    assert "hr" in tools["search_tools"].description
    assert "described in English" in tools["search_tools"].description
    listing = [tool.model_dump(exclude_none=True) for tool in tools.values()]
    assert len(json.dumps(listing, ensure_ascii=False).encode()) / 3 < 2000


@pytest.mark.parametrize(
    ("query", "tool"),
    [
        ("库存", "a1"),
        ("how much inventory is left?", "a1"),
        ("where's my parcel", "z9"),
        ("get rid of order 17", "drop"),
        ("新建订单", "place"),
        ("which ＯＲＤＥＲＳ are there?", "orders"),
        ("salary", "salaries"),
        ("薪水", "salaries"),
    ],
)
def test_the_right_tool_comes_first(shop, query, tool):
    assert found(shop, query)[0] == tool


def test_a_result_says_how_to_call_the_tool(shop):
    assert shop.data("search_tools", {"query": "create order"})["tools"][0] == {
        "name": "place",
        "risk": "write",
        "call_with": "call_write_tool",
        "description": "Create an order.",
        "arguments": "note (string)",
    }
    assert "note" in shop.data("describe_tool", {"tool": "place"})["schema"]["properties"]


def test_several_queries_take_turns_and_name_each_tool_once(shop):
    arguments = {"query": "filler", "queries": ["salary", "create order", " ", "wages"]}
    pages = shop.pages("search_tools", arguments)
    names = [tool["name"] for page in pages for tool in page["data"]["tools"]]
    assert "filler" in names[0] and names[1:3] == ["salaries", "place"]
    assert len(names) == len(set(names)) > 82


def test_queries_need_no_query_and_keep_to_a_group(shop):
    data = shop.data("search_tools", {"queries": ["orders", "salary"], "group": "hr"})
    assert [tool["name"] for tool in data["tools"]] == ["salaries"]


def test_only_a_server_in_search_mode_gets_the_word_vectors(shop, home, tmp_path, upstream):
    listed = build(tmp_path, overlay(upstream.url, listing="all"), {"api.json": SPEC})
    assert not list(listed.rglob("word_vectors.*"))
    copied = {file.suffix for file in (home / "out").rglob("word_vectors.*")}
    assert copied == {".txt", ".license"}


def test_more_leads_to_every_match_once(shop):
    pages = shop.pages("search_tools", {"query": "filler"})
    names = [tool["name"] for page in pages for tool in page["data"]["tools"]]
    assert len(names) == len(set(names)) == 80


def test_a_miss_offers_the_groups(shop):
    data = shop.data("search_tools", {"query": "xylophone"})
    assert data["tools"] == [] and "hr" in data["groups"]
    assert [t["name"] for t in shop.data("search_tools", {"group": "HR"})["tools"]] == ["salaries"]


def test_a_withheld_tool_is_neither_found_nor_called(shop):
    assert "hidden" not in found(shop, "secret orders")
    for caller in ("call_read_tool", "call_write_tool"):
        assert shop.error(caller, {"tool": "hidden"})["code"] == "forbidden"
        assert shop.error(caller, {"tool": "nothing"})["code"] == "not_found"


@pytest.mark.parametrize("arguments", [{"phone": "555-0100"}, '{"phone": "555-0100"}'])
def test_a_read_is_forwarded_and_audited_as_itself(shop, upstream, home, arguments):
    assert shop.data("call_read_tool", {"tool": "orders", "arguments": arguments}) == {"ok": True}
    assert upstream.last.query == {"phone": "555-0100"}
    assert json.loads(audit(home).splitlines()[-1])["tool"] == "orders"
    assert "555-0100" not in audit(home)


@pytest.mark.parametrize(
    "call",
    [
        {"arguments": '{"phone": "555-0199"}'},
        {"tool": "orders", "arguments": '{"phone": "555-0199'},
    ],
)
def test_a_malformed_call_keeps_masked_values_out_of_the_audit(shop, home, call):
    assert shop.error("call_read_tool", call)["code"] == "invalid_arguments"
    assert "555-0199" not in audit(home)


def test_the_read_tool_changes_nothing(shop, upstream):
    upstream.reset()
    error = shop.error("call_read_tool", {"tool": "place"})
    assert error["code"] == "forbidden" and "call_write_tool" in error["message"]
    nested = {"tool": "call_write_tool", "arguments": {"tool": "place"}}
    assert shop.error("call_read_tool", nested)["code"] == "invalid_arguments"
    assert upstream.requests == []


@pytest.mark.parametrize("is_inside", [False, True])
def test_a_change_waits_for_its_token(shop, upstream, is_inside):
    upstream.reset()
    call = {"tool": "place", "arguments": {"note": "rush"}}
    token = {"confirm_token": shop.error("call_write_tool", call)["confirm_token"]}
    assert upstream.requests == []
    call |= {"arguments": call["arguments"] | token} if is_inside else token
    assert shop.data("call_write_tool", call) == {"ok": True}
    assert shop.error("call_write_tool", call)["code"] == "confirmation_required"
    assert [request.target for request in upstream.requests] == ["/orders?note=rush"]


def test_roles_and_limits_apply_and_a_read_only_server_has_no_write_tool(tmp_path, upstream):
    roles = {"clerk": {"tools": ["orders", "*filler*"]}}
    config = overlay(
        upstream.url, roles=roles, policy={"write": "deny"}, limits={"max_chars": 1000}
    )
    with serve(build(tmp_path, config, {"api.json": SPEC}), env={"MCPGEN_ROLE": "clerk"}) as clerk:
        tools = clerk.tools()
        assert "call_write_tool" not in tools
        assert "cover" not in tools["search_tools"].description
        assert found(clerk, "salaries") == []
        assert "hr" not in clerk.data("search_tools")["groups"]
        assert clerk.error("call_read_tool", {"tool": "salaries"})["code"] == "forbidden"
        many = {"queries": ["filler " * 28] * 8}
        for arguments in ({"query": "filler"}, {"query": "filler " * 70}, {}, many):
            assert len(clerk.raw("search_tools", arguments).content[0].text) <= 1000
        assert "More tools match" in clerk.raw("search_tools", many).content[0].text
