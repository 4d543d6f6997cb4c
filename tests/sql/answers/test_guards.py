"""Totals, `any_of`, `expect` and comparisons of columns lead around none of an overlay's guards."""

from contextlib import ExitStack

import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from tests.sql.direct import Direct
from tests.support import build, databases, serve
from tests.support.serving import connect, serve_http

pytestmark = pytest.mark.slow

TOTALS = {"group_by", "sum", "avg", "min", "max", "order_by", "limit"}
GUARDS = {
    "withheld": {"list": {"enabled": False}},
    "denied": {"list": {"policy": "deny"}},
    "confirmed": {"list": {"policy": "confirm"}},
    "scoped": {"list": {"scopes": ["rows"]}},
    "picked": {"list": {"select": "[].id"}},
    "fielded": {"list": {"params": {"fields": {"value": ["id"]}}}},
    "selected": {"count": {"select": "count"}},
    "hidden": {"*": {"params": {"where.pay": {"hidden": True}}}},
    "fixed": {"*": {"params": {"where.pay": {"value": 20}}}},
    "renamed": {"*": {"params": {"where.pay": {"name": "wage"}}}},
    "defaulted": {"*": {"params": {"where.pay": {"default": 20}}}},
}
OTHERS = {
    "plain": {"*": {"params": {"where.pay": {"description": "Per month."}}}},
    "globbed": {"*": {"params": {"limit": {"default": 1}, "order_by": {"default": ["-id"]}}}},
    "stated": {"list": {"enabled": False}, "count": {"params": {"group_by": {"enum": ["team"]}}}},
    "hooked": {},
}
HOOKS = """
def after_call(call, data):
    if call.tool == "hooked_count":
        return {"rows": data["count"]}
"""
DDL = "CREATE TABLE {} (id INT PRIMARY KEY, team TEXT, pay INT);"
ROWS = "INSERT INTO {} VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 40);"


def files(*tables):
    return {
        "db.sql": "".join(map(DDL.format, tables)),
        "rows.sql": "".join(map(ROWS.format, tables)),
    }


def overlay(tools, **keys):
    source = {"sql": "db.sql", "seed": "rows.sql", "tools": tools}
    return {"name": "shop", "prefix": "", "listing": "all", "sources": {"db": source}, **keys}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tables = GUARDS | OTHERS
    tools = {f"{table}.{verb}": each for table in tables for verb, each in tables[table].items()}
    tools |= {f"{table}.update": {"enabled": True, "policy": "allow"} for table in tables}
    folder = build(tmp_path_factory.mktemp("guards"), overlay(tools), files(*tables))
    (folder / "hooks.py").write_text(HOOKS)
    with serve(folder) as session:
        yield session


def arguments_of(session, tool):
    return set(session.tools()[tool].input_schema["properties"])


@pytest.mark.parametrize("table", GUARDS)
def test_a_guarded_table_has_no_totals(server, table):
    assert arguments_of(server, f"{table}_count") == {"where"}
    assert "group" not in server.tools()[f"{table}_count"].description
    for arguments in ({"group_by": ["pay"]}, {"max": ["pay"]}, {"sum": ["pay"]}):
        assert server.error(f"{table}_count", arguments)["code"] == "invalid_arguments"
    count = server.data(f"{table}_count", {"where": {"id": {"in": [2]}}})
    assert count == (1 if table == "selected" else {"count": 1})


@pytest.mark.parametrize("table", ["plain", "hidden", "fixed", "renamed", "defaulted"])
def test_params_under_where_close_the_other_ways_to_a_column(server, table):
    filters = [{"any_of": [{"pay": 10}]}, {"id": {"lt": {"column": "pay"}}}]
    calls = [(verb, {"where": where}) for verb in ("list", "count") for where in filters]
    calls.append(("update", {"id": 1, "team": "a", "expect": {"pay": 10}}))
    for verb, arguments in calls:
        code = server.call(f"{table}_{verb}", arguments).get("error", {}).get("code")
        assert code == (None if table == "plain" else "invalid_arguments"), (verb, arguments)


def test_a_globs_limit_and_order_stay_with_rows(server):
    assert [row["id"] for row in server.data("globbed_list")] == [3]
    assert server.data("globbed_count") == {"count": 3}
    assert len(server.data("globbed_count", {"group_by": ["team"]})) == 2


def test_an_entry_keeps_the_arguments_that_it_names(server):
    groups = server.data("stated_count", {"group_by": ["team"], "order_by": ["count"]})
    assert groups == [{"team": "b", "count": 1}, {"team": "a", "count": 2}]
    for arguments in ({"group_by": ["pay"]}, {"max": ["pay"]}):
        assert server.error("stated_count", arguments)["code"] == "invalid_arguments"


def test_totals_that_a_hook_changed_come_with_a_warning(server):
    assert server.call("hooked_count") == {"data": {"rows": 3}}
    assert "hooks.py" in server.call("hooked_count", {"sum": ["pay"]})["warnings"][0]
    assert server.call("plain_count", {"sum": ["pay"]}) == {"data": {"count": 3, "sum_pay": 70}}


def test_a_role_totals_only_the_rows_that_it_may_list(tmp_path):
    roles = {
        "all": {"tools": ["*"]},
        "counter": {"tools": ["*_count"]},
        "team": {"tools": ["*"], "tables": {"db.staff": {"where": {"team": "a"}}}},
        "blind": {"tools": ["*"], "tables": {"db.staff": {"hide": ["pay"]}}},
    }
    highest = {"counter": None, "team": 20, "team,counter": None, "all,counter": 40}
    tokens = [
        {"token": f"{user.replace(',', '-')}-" * 9, "user": user, "roles": user.split(",")}
        for user in (*highest, "blind")
    ]
    tools = {"staff.count": {"params": {"group_by": {"enum": ["pay"]}}}}
    keys = {"roles": roles, "access": {"tokens": tokens}}
    folder = build(tmp_path, overlay(tools, **keys), files("staff"))
    with serve_http(folder) as running, ExitStack() as stack:
        callers = {}
        for each in tokens:
            client = create_mcp_http_client({"Authorization": f"Bearer {each['token']}"})
            transport = streamable_http_client(running.url, http_client=client)
            callers[each["user"]] = stack.enter_context(connect(transport))
        for user, expected in highest.items():
            caller = callers[user]
            result = caller.call("staff_count", {"max": ["pay"]})
            assert result.get("data", {}).get("max_pay") == expected, result
            assert arguments_of(caller, "staff_count") - {"where"} == (
                TOTALS if expected else set()
            )
            assert ("group" in caller.tools()["staff_count"].description) == bool(expected)
        assert callers["counter"].data("staff_count") == {"count": 3}
        # Hiding an enumeration's only member must not lift the enumeration.
        assert "error" in callers["blind"].call("staff_count", {"group_by": ["team"]})


@pytest.mark.parametrize("program", ["postgres", "mariadb"])
def test_an_account_that_reads_only_the_key_can_delete(tmp_path, program):
    grant = "GRANT SELECT (id), DELETE ON staff TO clerk"
    with getattr(databases, program)() as database:
        database.run(DDL.format("staff") + ROWS.format("staff"))
        if program == "postgres":
            database.run(f"CREATE ROLE clerk; {grant}")
            url = f"{database.url}?options=-c%20role%3Dclerk"
        else:
            database.run(f"CREATE USER clerk IDENTIFIED BY '{databases.PASSWORD}'; {grant}")
            url = database.url.replace(f"//{databases.USER}:", "//clerk:")
        source = Direct(tmp_path, DDL.format("staff"), url=url)
        assert source.send("staff.delete", {"id": 1}).data == {"rows_affected": 1}
        assert list(database.run("SELECT id FROM staff ORDER BY id")) == [(2,), (3,)]
