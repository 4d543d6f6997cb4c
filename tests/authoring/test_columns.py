"""What an overlay says about columns, and what `init` proposes from a script."""

import json
import re
from pathlib import Path

import pytest
import yaml

from mcpgen.commands.init.entries.comment_codes import comment_codes
from tests.authoring.steps import succeed, uncomment_queries
from tests.support import build, mcpgen, serve, write_files

SHOP = """
    CREATE TABLE customers (id INTEGER PRIMARY KEY, code TEXT);
    CREATE TABLE audit (id INTEGER PRIMARY KEY);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, st INTEGER, cust INTEGER, ref TEXT, log INTEGER,
        risk INTEGER, size TEXT);
    INSERT INTO orders (id, st, cust) VALUES (1, 10, 7), (2, 55, 7);
"""
OVERLAY = """
    name: shop
    sources:
      shop:
        sql: shop.sql
        exclude: [audit.*]
        tables:
          customers: {hide: [code]}
          orders:
            hide: [risk]
            columns:
              ST: {description: Where the order stands, values: {10: open, 20: paid}}
              cust: {references: customers.id}
              ref: {references: customers.code}
              log: {references: audit.id}
              risk: {description: Fraud score, values: {1: suspect}}
              size: {values: [S, 01, 1.10]}
        tools:
          orders.update: {enabled: true, policy: allow}
"""


def test_meaning_reaches_the_model_and_changes_no_value(tmp_path):
    with serve(build(tmp_path, OVERLAY, {"shop.sql": SHOP})) as session:
        tools = session.tools()
        (table,) = session.data("shop_describe_tables", {"tables": ["orders"]})
        assert session.data("shop_orders_list", {"fields": ["st"]}) == [{"st": 10}, {"st": 55}]
        assert session.data("shop_orders_update", {"id": 1, "st": 77})["st"] == 77
    where = tools["shop_orders_list"].input_schema["properties"]["where"]["properties"]
    for properties in (where, tools["shop_orders_update"].input_schema["properties"]):
        assert {name: properties[name].get("description") for name in ("st", "cust", "size")} == {
            "st": "Where the order stands. Values: 10 = open; 20 = paid.",
            "cust": "Refers to customers.id.",
            "size": "Values: S; 01; 1.10.",
        }
    columns = {column["name"]: column for column in table["columns"]}
    assert columns["st"]["codes"] == {"10": "open", "20": "paid"}
    assert columns["st"]["comment"] == "Where the order stands"
    assert columns["cust"]["references"] == "customers.id"
    assert columns["size"]["codes"] == ["S", "01", "1.10"]
    seen = json.dumps([table, [tool.model_dump() for tool in tools.values()]])
    assert not re.search(r"Fraud|suspect|customers\.code|audit\.id", seen)


def test_no_schema_refers_to_what_a_role_hides(tmp_path):
    role = "roles: {clerk: {tools: ['*'], tables: {shop.customers: {hide: [id]}}}}"
    overlay = OVERLAY.replace("sources:", f"{role}\n    sources:")
    listed = (build(tmp_path, overlay, {"shop.sql": SHOP}) / "catalog.json").read_text("utf-8")
    assert "20 = paid" in listed and "customers.id" not in listed


@pytest.mark.parametrize(
    ("written", "mistake", "code", "advice"),
    [
        ("cust: {", "cusst: {", "unknown-column", "cust"),
        ("customers.id", "customer.id", "unknown-table", "customers"),
        ("customers.id", "customers.idd", "unknown-column", "customers has no column 'idd'"),
        ("customers.id", "customers", "bad-value", "table.column"),
    ],
)
def test_an_unknown_name_is_reported_at_its_line(tmp_path, written, mistake, code, advice):
    write_files(tmp_path, {"a.mcpgen.yaml": OVERLAY.replace(written, mistake), "shop.sql": SHOP})
    result = mcpgen("build", tmp_path / "a.mcpgen.yaml", "-o", tmp_path / "out")
    severity, exit_code = ("error", 2) if code == "bad-value" else ("warning", 0)
    assert result.exit_code == exit_code
    assert f":12: {severity} [{code}]" in result.output and advice in result.output


@pytest.mark.parametrize(
    ("comment", "description", "codes"),
    [
        ("状态：0正常 1停用", "状态", {"0": "正常", "1": "停用"}),
        ("删除标志（0代表存在 2代表删除）", "删除标志", {"0": "存在", "2": "删除"}),
        ("级别：0->1级；1->2级", "级别", {"0": "1级", "1": "2级"}),
        ("类型 1、钉钉 2、邮件 3 webhook", "类型", {"1": "钉钉", "2": "邮件", "3": "webhook"}),
        ("10待付款，20已付款", "", {"10": "待付款", "20": "已付款"}),
        ("是否默认（Y是 N否）", "是否默认", {"Y": "是", "N": "否"}),
        ("状态:-1=删除,0=正常", "状态", {"-1": "删除", "0": "正常"}),
        ("1 = yes, 0 = no. Set nightly.", "Set nightly", {"1": "yes", "0": "no"}),
        ("State (0 new, 1 paid) by day", "State. by day", {"0": "new", "1": "paid"}),
        ("1:open 2:paid 3 void", "", {"1": "open", "2": "paid", "3": "void"}),
        ("M = Married, S = Single", "", {"M": "Married", "S": "Single"}),
        ("Kind: 'SC' = Store or 'IN' = Person", "Kind", {"SC": "Store", "IN": "Person"}),
        ("Term: 01-within 30 days, 02-at once", "Term", {"01": "within 30 days", "02": "at once"}),
    ],
)
def test_codes_in_a_comment(comment, description, codes):
    assert comment_codes(comment) == (description, codes)


@pytest.mark.parametrize(
    "comment",
    [
        "评价星数：0->5",
        "样式：1->普通；1->颜色",
        "使用门槛；0表示无门槛",
        "保留 2位小数 30天内有效",
        "Up to 2 decimals, 3 for fuel",
        "Limit: 10 items, 20 kg",
        "Open 9:00-12:00, 13:00-17:00",
        "Bands 1-5, 6-10",
        "Format: text, example: abc",
        "e.g. 1998-Q1, 1999-Q3",
        "0=none, 1-5=low, 6=high",
        "0=none, 1,2=low, 6=high",
        "1/2=active, 3=closed",
    ],
)
def test_prose_is_no_list_of_codes(comment):
    assert comment_codes(comment) is None


def proposed(script, *flags):
    write_files(Path(), {"db.sql": script})
    succeed("init", "db.sql", "--name", "db", *flags)
    uncomment_queries("db")
    assert "warning" not in succeed("build").output
    return yaml.safe_load(Path("specs/db.mcpgen.yaml").read_text(encoding="utf-8"))["sources"]["db"]


@pytest.mark.usefixtures("project")
def test_init_reads_comments_keys_and_checks():
    source = proposed("""
        CREATE TABLE people (id serial PRIMARY KEY);
        CREATE TABLE orders (buyer int REFERENCES people, st int CHECK (st IN (0, 1, 9)),
            size text CHECK (size IS NULL OR size = 'S' OR size = 'no, {L}'), odd int, "values" int,
            cut numeric CHECK (cut BETWEEN 0 AND 0.5), gone int CHECK (gone IN (1, 2)), note text,
            CHECK (odd NOT IN (1, 2)), CHECK (odd = 1 OR odd > 5), CHECK (odd = 3 OR st = 1),
            CONSTRAINT few CHECK (odd + 1 IN (1, 2)));
        ALTER TABLE orders DROP CONSTRAINT few;
        ALTER TABLE people ADD CHECK (id IN (1, 2));
        ALTER TABLE people DROP CONSTRAINT people_id_check;
        ALTER TABLE orders DROP COLUMN gone;
        COMMENT ON COLUMN orders.st IS '状态：0正常 1停用';
        COMMENT ON COLUMN orders."values" IS 'A = all, B = some';
        COMMENT ON COLUMN orders.note IS 'As "${HOME}": #1';
    """)
    assert source["free_query"] is True
    assert source["tables"] == {
        "orders": {
            "columns": {
                "buyer": {"references": "people.id"},
                "st": {"description": "状态", "values": {0: "正常", 1: "停用", 9: ""}},
                "size": {"values": ["S", "no, {L}"]},
                "values": {"description": "A = all, B = some"},
                "cut": {"description": "At least 0 and at most 0.5."},
                "note": {"description": 'As "${HOME}": #1'},
            }
        }
    }


@pytest.mark.usefixtures("project")
def test_sql_server_gets_its_procedures_but_no_free_query():
    source = proposed("""
        CREATE TABLE dbo.t (k nchar(1) CHECK ([k]=N'A' OR [k]=N'B'))
        GO
        CREATE PROC [Sales by Year] @from AS datetime = NULL, @n int OUTPUT AS SELECT @n = 1
        GO
        CREATE FUNCTION twice (@n int) RETURNS int AS BEGIN RETURN @n * 2 END
        GO
        CREATE PROC old AS SELECT 1
        GO
        DROP PROC old
    """)
    assert source["free_query"] is False
    assert source["tables"]["t"]["columns"] == {"k": {"values": ["A", "B"]}}
    assert {name: query["sql"] for name, query in source["queries"].items()} == {
        "sales_by_year": "DECLARE @n int; EXEC [Sales by Year] :from_, @n OUTPUT; SELECT @n AS [n]",
        "twice": "SELECT dbo.twice(:n) AS result",
    }


@pytest.mark.usefixtures("project")
def test_oracle_procedures():
    source = proposed("""
        CREATE TABLE t (id NUMBER(9), name VARCHAR2(9));
        CREATE OR REPLACE PROCEDURE find (day IN DATE, found OUT SYS_REFCURSOR) IS BEGIN NULL; END;
        /
        CREATE PROCEDURE bump (n IN OUT NUMBER) IS BEGIN NULL; END;
        /
    """)
    (query,) = source["queries"].values()
    assert query["sql"] == "BEGIN find(:day, :found); END;"
    assert query["params"] == {"day": {"type": "datetime"}, "found": {"type": "cursor"}}
    assert "No entry for bump" in Path("specs/db.mcpgen.yaml").read_text(encoding="utf-8")
