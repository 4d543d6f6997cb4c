"""Rows and columns by role, through one server that has several callers."""

import json
import re
import sqlite3
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from tests.sql.programs import DIALECTS, only, pytest_generate_tests  # noqa: F401
from tests.support import build, databases, mcpgen, serve, write_files
from tests.support.serving import connect, serve_http

pytestmark = pytest.mark.slow

DDL = """
CREATE TABLE customers (
    id INT PRIMARY KEY, name VARCHAR(20), region VARCHAR(9) NOT NULL, credit_limit INT,
    owner VARCHAR(9), gone INT DEFAULT 0
);
CREATE TABLE orders (id INT PRIMARY KEY, customer INT, total INT);
CREATE TABLE salaries (id INT PRIMARY KEY, amount INT);
CREATE TABLE notes (region VARCHAR(9), number INT, body VARCHAR(20), PRIMARY KEY (region, number));
CREATE VIEW limits AS SELECT id, credit_limit AS cap FROM customers;
"""
ROWS = """
INSERT INTO customers VALUES (1, 'Ada', 'east', 7001, 'ann', 0), (2, 'Bo', 'west', 7002, 'bob', 0),
    (3, 'Cy', 'east', 7003, 'bob', 0), (4, 'Di', 'north', 7004, 'ann', 0),
    (5, 'Ed', 'east', 7005, 'ann', 1), (6, 'Fay', 'east', 7006, 'bob', 0);
INSERT INTO orders VALUES (1, 1, 10), (2, 2, 20), (3, 3, 30);
INSERT INTO salaries VALUES (1, 9000);
INSERT INTO notes VALUES ('east', 1, 'e1'), ('west', 1, 'w1'), ('west', 2, 'w2');
"""
EAST = {"where": {"region": "east"}, "hide": ["credit_limit"]}
SALES = ["customers_*", "orders_*", "notes_*", "free_query", "describe_tables", "limits_*", "q_*"]
ROLES = {
    "east": {
        "tools": SALES,
        "tables": {"db.customers": EAST, "db.notes": {"where": EAST["where"]}},
    },
    "west": {
        "tools": ["customers_*", "free_query"],
        "tables": {"db.customers": {"where": {"region": {"in": ["west"]}}, "hide": ["owner"]}},
    },
    "local": {
        "tools": ["customers_*", "notes_*"],
        "tables": {
            "db.customers": {"where": {"region": {"caller": "claims.region"}}},
            "db.notes": {"where": {"region": {"caller": "claims.region"}}, "hide": ["region"]},
        },
    },
    "named": {"tools": ["limits_list", "q_credit", "q_steps"], "tables": {"db.customers": EAST}},
    "counter": {"tools": ["customers_count"]},
    "analyst": {"tools": ["orders_list", "free_query"]},
}
CALLERS = {
    **{role: [role] for role in ROLES},
    "both": ["east", "west"],
    "counting": ["east", "counter"],
    "claimless": ["local", "west"],
    "stranger": ["local"],
}
WRITES = [f"{t}.{verb}" for t in ("customers", "notes") for verb in ("create", "update", "delete")]


def overlay(dialect="sqlite", roles=ROLES, **keys):
    source = {
        "sql": "shop.sql",
        "dialect": dialect,
        "url": "${SHOP_URL}",
        "free_query": True,
        "tables": {"customers": {"where": {"gone": 0}}, "limits": {"where": {}}},
        "queries": {
            "q_credit": "SELECT id, credit_limit + 0 AS cap FROM customers WHERE id = 2",
            "q_steps": {
                "steps": [
                    {"sql": "SELECT id FROM orders WHERE id = 1"},
                    {"sql": "SELECT name, credit_limit AS cap FROM customers WHERE id = 2"},
                ]
            },
            "q_view": "SELECT id FROM limits",
            "q_orders": "SELECT count(*) AS customers FROM orders",
        },
        "tools": {key: {"enabled": True} for key in WRITES},
    }
    return {
        "name": "shop",
        "prefix": "",
        "policy": {"write": "allow", "danger": "allow"},
        "limits": {"max_items": 2},
        "exports": {},
        "roles": roles,
        "sources": {"db": source},
        **keys,
    }


def sqlite_database(folder):
    connection = sqlite3.connect(folder / "shop.db")
    connection.executescript(DDL + ROWS)
    return closing(connection), f"sqlite:///{(folder / 'shop.db').as_posix()}"


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    dialect, folder = DIALECTS[request.param], tmp_path_factory.mktemp("roles")
    tokens = [
        {"token": f"token-of-{user}-" * 3, "user": user, "roles": roles}
        | ({"claims": {"region": "west"}} if user == "local" else {})
        for user, roles in CALLERS.items()
    ]
    with ExitStack() as stack:
        if dialect == "sqlite":
            opened, url = sqlite_database(folder)
            connection = stack.enter_context(opened)
            run = lambda sql: connection.execute(sql).fetchall()  # noqa: E731
        else:
            database = stack.enter_context(getattr(databases, request.param)())
            database.run(DDL + ROWS)
            url, run = database.url, database.run
        built = build(folder, overlay(dialect, access={"tokens": tokens}), {"shop.sql": DDL})
        server = stack.enter_context(serve_http(built, env={"SHOP_URL": url}))

        @cache
        def session(user):
            client = create_mcp_http_client({"Authorization": f"Bearer {f'token-of-{user}-' * 3}"})
            transport = streamable_http_client(server.url, http_client=client)
            return stack.enter_context(connect(transport))

        yield SimpleNamespace(session=session, run=run)


def rows(session, tool, arguments=None):
    return [row for page in session.pages(tool, arguments) for row in page["data"]]


def ids(session, tool="customers_list", arguments=None):
    return [row["id"] for row in rows(session, tool, arguments)]


def query(session, sql):
    return rows(session, "free_query", {"sql": sql})


def exported(session, tool):
    job = session.data("export_result", {"tool": tool, "format": "jsonl"})
    while job["status"] in ("queued", "running"):
        job = session.data("get_job", {"job_id": job["job_id"], "wait": 5})
    lines = Path(job["result"]["path"]).read_text(encoding="utf-8").splitlines()
    return job["job_id"], list(map(json.loads, lines))


def test_reads_give_the_roles_rows_within_the_sources(shop):
    east = shop.session("east")
    listed = rows(east, "customers_list")
    assert [row["id"] for row in listed] == [1, 3, 6] and "credit_limit" not in listed[0]
    assert east.data("customers_count") == {"count": 3}
    assert east.data("customers_get", {"id": 1}) == listed[0]
    assert east.error("customers_get", {"id": 2})["code"] == "not_found"
    assert ids(east, arguments={"where": {"region": "west"}}) == []
    either = {"where": {"any_of": [{"region": "west"}, {"id": 1}]}}
    assert ids(east, arguments=either) == [1]
    grouped = rows(east, "customers_count", {"group_by": ["region"]})
    assert grouped == [{"region": "east", "count": 3}]
    assert query(east, "SELECT * FROM customers ORDER BY id") == listed
    assert exported(east, "customers_list")[1] == listed
    joined = "SELECT sum(total) AS n FROM orders o JOIN customers c ON c.id = o.customer"
    assert int(query(east, joined)[0]["n"]) == 40


def test_a_hidden_column_is_as_if_it_did_not_exist(shop):
    east = shop.session("east")
    for tool, arguments in [
        ("customers_list", {"where": {"credit_limit": 7001}}),
        ("customers_list", {"order_by": ["-credit_limit"]}),
        ("customers_list", {"fields": ["credit_limit"]}),
        ("customers_count", {"where": {"credit_limit": {"gt": 1}}}),
        ("customers_count", {"group_by": ["credit_limit"]}),
        ("customers_count", {"sum": ["credit_limit"]}),
        ("customers_list", {"where": {"any_of": [{"credit_limit": 7001}]}}),
        ("customers_list", {"where": {"id": {"lt": {"column": "credit_limit"}}}}),
        ("customers_update", {"id": 1, "name": "Ada", "expect": {"credit_limit": 7001}}),
        ("customers_update", {"id": 1, "credit_limit": 1}),
        ("customers_create", {"id": 9, "credit_limit": 1}),
        ("free_query", {"sql": "SELECT id FROM customers WHERE credit_limit > 1"}),
    ]:
        assert east.error(tool, arguments)["code"] == "invalid_arguments", arguments
    assert "credit_limit" not in str(east.error("customers_list", {"where": {"credit_limi": 1}}))
    assert shop.run("SELECT count(*) FROM customers WHERE credit_limit = 1") == [(0,)]


def test_no_row_is_written_outside_the_role(shop):
    before = shop.run("SELECT * FROM customers ORDER BY id")
    for user, other in (("east", 2), ("west", 1), ("both", 4), ("local", 1)):
        session = shop.session(user)
        own = ids(session)[0]
        for tool, arguments, code in [
            ("customers_create", {"id": 20, "region": "north"}, "forbidden"),
            ("customers_update", {"id": own, "name": "x", "region": "north"}, "forbidden"),
            ("customers_update", {"id": other, "name": "x"}, "not_found"),
            ("customers_update", {"id": other, "name": "x", "expect": {"name": "-"}}, "not_found"),
            ("customers_delete", {"id": other}, "not_found"),
        ]:
            assert session.error(tool, arguments)["code"] == code, (user, tool)
    assert shop.run("SELECT * FROM customers ORDER BY id") == before


def test_rows_are_written_inside_the_role(shop):
    east, both = shop.session("east"), shop.session("both")
    assert east.data("customers_create", {"id": 20})["region"] == "east"
    assert "credit_limit" not in east.data("customers_create", {"id": 21, "region": "east"})
    assert east.data("customers_update", {"id": 20, "name": "N", "region": "east"})["name"] == "N"
    assert both.data("customers_update", {"id": 21, "region": "west"})["region"] == "west"
    for number in (20, 21):
        assert both.data("customers_delete", {"id": number}) == {"rows_affected": 1}


def test_a_key_that_the_role_fixes_never_stands_for_another_row(shop):
    east, local = shop.session("east"), shop.session("local")
    for tool in ("notes_get", "notes_delete"):
        assert east.error(tool, {"region": "west", "number": 1})["code"] == "not_found"
    assert east.data("notes_get", {"region": "east", "number": 1})["body"] == "e1"
    assert local.data("notes_get", {"number": 1}) == {"number": 1, "body": "w1"}
    assert local.data("notes_update", {"number": 2, "body": "w2"}) == {"number": 2, "body": "w2"}


def test_only_the_roles_that_grant_a_tool_count_and_their_rows_add_up(shop):
    both, counting = shop.session("both"), shop.session("counting")
    listed = rows(both, "customers_list")
    assert [row["id"] for row in listed] == [1, 2, 3, 6]
    assert listed[0].keys() == {"id", "name", "region", "gone"}
    assert query(both, "SELECT * FROM customers ORDER BY id") == listed
    assert len(query(both, "SELECT * FROM notes")) == 1  # west does not list it, so adds no rows.
    assert counting.data("customers_count") == {"count": 5} and ids(counting) == [1, 3, 6]
    assert "error" in counting.call("customers_count", {"where": {"credit_limit": 7002}})


@only("sqlite")
def test_a_filter_takes_the_callers_claims(shop):
    assert ids(shop.session("local")) == ids(shop.session("claimless")) == [2]
    assert shop.session("stranger").error("customers_list")["code"] == "forbidden"


@only("sqlite")
def test_views_and_queries_need_their_exact_names(shop):
    east, named = shop.session("east"), shop.session("named")
    for tool in ("limits_list", "limits_count", "q_credit", "q_steps", "q_view"):
        assert tool not in east.tools() and east.error(tool)["code"] == "forbidden"
    assert east.data("q_orders") == [{"customers": 3}]
    steps = str(named.data("q_steps"))
    assert "Bo" in steps and "7002" not in steps
    assert named.data("q_credit") == [{"id": 2}]
    assert rows(named, "limits_list") == [{"id": number} for number in range(1, 7)]


@only("sqlite")
def test_free_query_and_descriptions_reach_only_listed_tables(shop):
    east = shop.session("east")
    for table in ("salaries", "limits"):
        assert east.error("free_query", {"sql": f"SELECT * FROM {table}"})["code"] == "forbidden"
        assert east.error("describe_tables", {"tables": [table]})["code"] == "not_found"
    described = rows(east, "describe_tables", {"tables": ["*"]})
    assert [each["table"] for each in described] == ["customers", "orders", "notes"]
    resources = east.run(east.client.list_resources).resources
    assert [each.name for each in resources] == ["customers", "orders", "notes"]
    read = east.run(east.client.read_resource, resources[0].uri)
    said = f"{described} {east.tools()} {read}"
    assert "owner" in said and "credit_limit" not in said and "salaries" not in said
    assert query(shop.session("analyst"), "SELECT amount FROM salaries") == [{"amount": 9000}]


def test_what_is_stored_is_not_given_once_the_role_has_narrowed(tmp_path):
    opened, url = sqlite_database(tmp_path)
    roles = {"all": {"tools": ["*"]}, "east": ROLES["east"]}
    built = build(tmp_path, overlay(roles=roles, listing="search"), {"shop.sql": DDL})
    with opened, serve(built, env={"SHOP_URL": url, "MCPGEN_ROLE": "all"}) as session:
        more = session.call("free_query", {"sql": "SELECT * FROM customers"})["more"]
        job_id, _ = exported(session, "customers_list")
    with serve(built, env={"SHOP_URL": url, "MCPGEN_ROLE": "east"}) as session:
        assert session.error(more["tool"], more["arguments"])["code"] == "forbidden"
        assert session.error("get_job", {"job_id": job_id})["code"] == "forbidden"
        found = session.call("search_tools", {"query": "customers"})
        described = session.call("describe_tool", {"tool": "customers_update"})
        assert "owner" in str(described) and "credit_limit" not in f"{found} {described}"


def build_output(folder, config, ddl=DDL, **files):
    write_files(folder, {"shop.mcpgen.yaml": config, "shop.sql": ddl, **files})
    return mcpgen("build", folder / "shop.mcpgen.yaml", "-o", folder / "out")


def test_the_build_warns_of_a_role_that_reaches_more_than_it_lists(tmp_path):
    output = " ".join(build_output(tmp_path, overlay()).output.split())
    assert output.count("wider-reach") == 1 and "analyst reaches tables" in output


@pytest.mark.parametrize(
    ("tables", "code"),
    [
        ({"customers": EAST}, "unknown-table"),
        ({"db.customer": EAST}, "unknown-table"),
        ({"db.customers": {"hide": ["credit"]}}, "unknown-column"),
        ({"db.customers": {"where": {"area": "east"}}}, "unknown-column"),
        ({"db.customers": {"where": {"id": "east"}}}, "bad-value"),
    ],
)
def test_a_limit_that_cannot_hold_stops_the_build(tmp_path, tables, code):
    result = build_output(tmp_path, overlay(roles={"east": {"tools": ["*"], "tables": tables}}))
    assert result.exit_code != 0 and code in result.output


def built_json(folder, name):
    return json.loads(next((folder / "out").glob(f"*/{name}")).read_text(encoding="utf-8"))


def test_extends_only_adds_to_hide(tmp_path):
    own = {
        "extends": "base.yaml",
        "roles": {"east": {"tables": {"db.customers": {"hide": "name"}}}},
    }
    assert build_output(tmp_path, own, **{"base.yaml": overlay()}).exit_code == 0
    limits = built_json(tmp_path, "settings.json")["sources"]["db"]["spec"]["roles"]["east"]
    assert limits["tables"]["customers"]["hide"] == ["name", "credit_limit"]


def test_other_routes_to_a_table_are_closed(tmp_path):
    ddl = """
    CREATE TABLE sales (id INT PRIMARY KEY, region TEXT) PARTITION BY RANGE (id);
    CREATE TABLE old_sales PARTITION OF sales FOR VALUES FROM (0) TO (9);
    CREATE TABLE people (id INT PRIMARY KEY, name TEXT);
    CREATE TABLE staff (pay INT) INHERITS (people);
    CREATE TABLE cards (pin INT PRIMARY KEY, name TEXT);
    """
    queries = {"called": "CALL report()", "computed": "SELECT report()", "plain": "SELECT 1"}
    tables = {
        "db.sales": {"where": {"region": "east"}},
        "db.staff": {"where": {"pay": {"lt": 5}}},
        "db.cards": {"hide": ["pin"]},
    }
    config = {
        "name": "shop",
        "prefix": "",
        "roles": {"east": {"tools": ["*"], "tables": tables}},
        "sources": {"db": {"sql": "shop.sql", "dialect": "postgres", "queries": queries}},
    }
    assert build_output(tmp_path, config, ddl).exit_code == 0
    tools = built_json(tmp_path, "catalog.json")["tools"]
    outside = {tool["name"] for tool in tools if tool["enabled"] and not tool["roles"]}
    assert outside == {
        "called",
        "computed",
        "cards_get",
        "people_list",
        "people_get",
        "people_count",
    }
    limits = built_json(tmp_path, "settings.json")["sources"]["db"]["spec"]["roles"]["east"]
    assert limits["tables"]["old_sales"] == limits["tables"]["sales"]


def test_a_column_is_hidden_under_any_name_and_from_a_confirmation(tmp_path):
    ddl = """
    CREATE TABLE t (id INT PRIMARY KEY, "信用 额度" INT, pay INT, region TEXT, boss INT);
    CREATE TABLE staff (id INT PRIMARY KEY);
    """
    seed = "INSERT INTO t VALUES (1, 7001, 7002, 'east', 1), (2, 7003, 7004, 'faraway', 1);"
    params = {"pay": {"name": "wage"}}
    source = {
        "sql": "shop.sql",
        "seed": "rows.sql",
        "tables": {"t": {"columns": {"boss": {"references": "staff.id"}}}},
        "tools": {
            "t.update": {"enabled": True, "params": params},
            "t.list": {"params": {"where.pay": {"name": "wage"}}},
        },
    }
    limits = {"db.t": {"where": {"region": "east"}, "hide": ["信用 额度", "pay"]}}
    roles = {"east": {"tools": ["t_*"], "tables": limits}}
    config = {"name": "shop", "prefix": "", "roles": roles, "sources": {"db": source}}
    built = build(tmp_path, config, {"shop.sql": ddl, "rows.sql": seed})
    with serve(built, env={"MCPGEN_ROLE": "east"}) as session:
        tools = session.tools()
        assert list(tools["t_update"].input_schema["properties"])[:3] == ["id", "region", "boss"]
        where = tools["t_list"].input_schema["properties"]["where"]["properties"]
        assert list(where) == ["id", "region", "boss"]
        assert session.error("t_update", {"id": 1, "wage": 1})["code"] == "invalid_arguments"
        asked = [session.call("t_update", {"id": number, "boss": 2}) for number in (1, 2)]
    assert asked[0]["error"]["code"] == "confirmation_required"
    said = f"{tools} {asked}"
    assert [word for word in ("信用", "wage", "staff", "faraway") if word in said] == []
    assert not re.search(r"\b700\d\b", said)
