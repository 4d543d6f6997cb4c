"""What search makes of requests that do not use a catalogue's own words."""

import pytest

from tests.authoring.specs import fields, openapi, replying
from tests.support import build, serve

TABLES = """
    CREATE TABLE pets (id INTEGER PRIMARY KEY, weight REAL);
    CREATE TABLE singer (id INTEGER PRIMARY KEY, citizenship TEXT);
    CREATE TABLE show (id INTEGER PRIMARY KEY, attendance INTEGER);
    CREATE TABLE list (id INTEGER PRIMARY KEY, classroom TEXT);
    CREATE TABLE timesheets (id INTEGER PRIMARY KEY, hours REAL);
    CREATE TABLE t100 (id INTEGER PRIMARY KEY, horsepower INTEGER);
"""
SPEC = openapi(
    {
        "DELETE /coupons": {"operationId": "a_drop", "summary": "Delete coupons"},
        "GET /coupons": {"operationId": "coupons", "summary": "List coupons"},
        "DELETE /plans": {"operationId": "deletePlan", "summary": "Cancel a plan"},
        "PUT /plans": {"operationId": "changePlan", "summary": "Update a plan"},
        "GET /x1": {"operationId": "x1", "summary": "查询医院"},
    }
)


def searching(**sources):
    policy = {"danger": "confirm"}
    return {"name": "s", "prefix": "", "listing": "search", "policy": policy, "sources": sources}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    config = searching(
        db={"sql": "db.sql", "dialect": "sqlite", "url": "sqlite:///unused.db"},
        api={"openapi": "api.json", "url": "http://127.0.0.1:9"},
    )
    files = {"db.sql": TABLES, "api.json": SPEC}
    with serve(build(tmp_path_factory.mktemp("ranking"), config, files)) as session:
        yield session


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("how many puppies are there?", "pets_count"),
        ("vocalists", "singer_"),
        ("我们有多少歌手？", "singer_count"),
        ("hospitals", "x1"),
        ("what is the highest horsepower?", "t100_"),
        ("Show the citizenship", "singer_"),
        ("List all pets", "pets_list"),
        ("how many shows are there?", "show_count"),
        ("time sheets", "timesheets_"),
        ("coupons", "coupons"),
        ("remove the coupons", "a_drop"),
        ("cancel my plan", "delete_plan"),
    ],
)
def test_the_right_tool_comes_first(server, query, start):
    assert server.data("search_tools", {"query": query})["tools"][0]["name"].startswith(start)


@pytest.mark.parametrize(
    ("summaries", "language"),
    [
        (["查询订单", "新建 API 密钥"], "Chinese"),
        (["注文を取得する"], "Japanese"),
        (["查询订单", "查询库存", "Lists orders"], "Chinese and English"),
        (["Obtener los pedidos"], None),
    ],
)
def test_the_listing_names_the_language_if_it_can_be_told(tmp_path, summaries, language):
    spec = openapi({f"GET /a{number}": text for number, text in enumerate(summaries)})
    config = searching(api={"openapi": "api.json", "url": "http://127.0.0.1:9"})
    with serve(build(tmp_path, config, {"api.json": spec})) as session:
        said = session.tools()["search_tools"].description
    assert f"described in {language}:" in said if language else "described in" not in said


def test_a_column_that_a_role_hides_finds_nothing(tmp_path):
    config = searching(db={"sql": "db.sql", "dialect": "sqlite", "url": "sqlite:///unused.db"})
    config["roles"] = {"clerk": {"tools": ["*"], "tables": {"db.t100": {"hide": ["horsepower"]}}}}
    folder = build(tmp_path, config, {"db.sql": TABLES})
    with serve(folder, env={"MCPGEN_ROLE": "clerk"}) as clerk:
        tools = clerk.data("search_tools", {"queries": ["horsepower", "citizenship"]})["tools"]
    assert {tool["name"].split("_")[0] for tool in tools} == {"singer"}


def test_the_likeliest_hits_say_which_fields_can_be_asked_for(tmp_path):
    reply = replying({"type": "array", "items": fields("id", "title")})
    spec = openapi({f"GET /a{n}": {"summary": "List issues", **reply} for n in range(5)})
    config = searching(api={"openapi": "api.json", "url": "http://127.0.0.1:9"})
    with serve(build(tmp_path, config, {"api.json": spec})) as session:
        tools = session.data("search_tools", {"query": "issues"})["tools"]
        assert session.data("search_tools", {"query": "fields"})["tools"] == []
    assert ["(id, title)" in tool.get("result", "") for tool in tools] == [True] * 3 + [False] * 2
