import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.authoring.steps import build_register_and_call, succeed, written
from tests.sql.direct import read
from tests.support import mcpgen
from tests.support.databases import PASSWORD, mariadb, mysql, postgres

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]
COMMON = """
    CREATE TABLE orders (id int PRIMARY KEY, buyer int, FOREIGN KEY (buyer) REFERENCES people (id));
    CREATE VIEW callable AS SELECT id, lxfs AS line FROM people WHERE lxfs LIKE '1%';
    INSERT INTO people (id, lxfs, level) VALUES (1, '13800000000', 'gold');
"""
POSTGRES = """
    CREATE TYPE tier AS ENUM ('gold', 'plain');
    CREATE DOMAIN digits AS varchar(20);
    CREATE TABLE people (id serial PRIMARY KEY, lxfs digits, level tier, spot point, tags text[]);
    COMMENT ON TABLE people IS 'It''s 100% of buyers; a\\b';
    COMMENT ON COLUMN people.lxfs IS '手机号';
    CREATE SCHEMA hr;
    CREATE TABLE hr."Shift Log" (day date) PARTITION BY RANGE (day);
    CREATE TABLE hr.part_one PARTITION OF hr."Shift Log" DEFAULT;
"""
MYSQL = """
    CREATE TABLE people (id int AUTO_INCREMENT PRIMARY KEY, lxfs varchar(20) COMMENT '手机号',
        level enum('gold', 'plain')) COMMENT 'It''s 100% of buyers; a\\\\b';
    CREATE TABLE `Shift Log` (day date);
"""


@pytest.mark.parametrize(
    ("start", "script"),
    [(postgres, POSTGRES), (mariadb, MYSQL), pytest.param(mysql, MYSQL, marks=pytest.mark.live)],
    ids=["postgres", "mariadb", "mysql"],
)
def test_three_commands_from_a_live_database(start, script):
    with start() as database:
        database.run(script + COMMON)
        refused = mcpgen("init", database.url.replace(PASSWORD, "wr0ng"))
        assert refused.exit_code == 2 and "wr0ng" not in refused.output
        result = succeed("init", database.url)
        for private in (PASSWORD, "w0rd", "13800000000", "DEFINER", "part_one"):
            assert private not in written() + result.output
        assert "lxfs" in result.stdout and "SHOP_PASSWORD" in result.stdout
        rows = build_register_and_call("shop", "shop_callable_list", SHOP_PASSWORD=PASSWORD)
    assert rows == [{"id": 1, "line": "13800000000"}]
    catalog = json.loads(Path("generated/shop/catalog.json").read_text(encoding="utf-8"))
    tools = {tool["operation"]: tool for tool in catalog["tools"]}
    assert catalog["skipped"] == [] and {"orders.get", "Shift Log.list"} <= set(tools)
    assert "It's 100% of buyers; a\\b" in tools["people.get"]["description"]
    assert "REFERENCES people" in written().replace("`", "")
    assert "gold" in json.dumps(tools["people.create"]["inputSchema"])


@pytest.mark.parametrize("spec", ["sqlite:///notes.db", "notes.db"])
def test_a_sqlite_database_is_found_from_the_overlay(spec):
    assert mcpgen("init", spec).exit_code == 2 and not Path("notes.db").exists()
    with closing(sqlite3.connect("notes.db")) as database:
        database.executescript("CREATE TABLE memo (body text); INSERT INTO memo VALUES ('hi');")
    succeed("init", spec)
    succeed("build")
    called = succeed("call", "generated/notes", "notes_memo_list")
    assert json.loads(called.stdout) == {"data": [{"body": "hi"}]}


def test_a_domain_keeps_its_length_scale_and_members():
    with postgres() as database:
        database.run("""
            CREATE SCHEMA "Books"; CREATE TYPE tier AS ENUM ('gold');
            CREATE DOMAIN "Books"."Yuan" AS numeric(14, 2); CREATE DOMAIN rent AS "Books"."Yuan";
            CREATE DOMAIN code AS varchar(6); CREATE DOMAIN grade AS tier;
            CREATE TABLE leases (a "Books"."Yuan", b rent, c rent[], d code, e grade);
        """)
        succeed("init", database.url)
    a, b, c, d, e = read(Path("specs/shop/schema.sql")).tables["leases"].columns
    assert (a.kind, a.scale, b.scale, c.scale) == ("decimal", 2, 2, 2)
    assert (d.length, e.values) == (6, ("gold",))
