"""`init` on a live database: the account's grants, its routines and what columns mean."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.authoring.steps import succeed, uncomment_queries
from tests.support import serve
from tests.support.databases import PASSWORD, USER, mariadb, mysql, postgres

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]
TABLES = """
    CREATE TABLE staff (id int PRIMARY KEY, name varchar(9), pay int NOT NULL);
    CREATE TABLE vault (id int PRIMARY KEY, amount int);
    CREATE TABLE badges (id int PRIMARY KEY, colour varchar(9));
    CREATE TABLE notes (id int PRIMARY KEY, body varchar(9), locked int);
    CREATE TABLE orders (id int PRIMARY KEY, st int {comment}, size varchar(2), note int,
        CHECK (size IN ('S', 'XL')), CHECK (st >= -1), FOREIGN KEY (note) REFERENCES notes (id));
    CREATE VIEW payroll AS SELECT max(pay) AS top FROM staff;
    INSERT INTO staff VALUES (1, 'Ann', 50); INSERT INTO badges VALUES (1, 'red');
    INSERT INTO notes VALUES (1, 'a', 0);
    CREATE ROLE clerk;
    GRANT SELECT (id, name), INSERT, DELETE ON staff TO clerk;
    GRANT SELECT (colour) ON badges TO clerk;
    GRANT SELECT, UPDATE (body) ON notes TO clerk; GRANT SELECT ON payroll TO clerk;
    GRANT SELECT, INSERT, UPDATE, DELETE ON orders TO clerk; GRANT INSERT ON vault TO clerk;
    GRANT clerk TO app;
"""
POSTGRES = TABLES.format(comment="") + """
    COMMENT ON COLUMN orders.st IS '状态：0正常 1停用';
    ALTER USER app NOSUPERUSER; CREATE EXTENSION ltree;
    CREATE SCHEMA private; CREATE TABLE private.keys (id serial PRIMARY KEY, spot point);
    ALTER TABLE vault ADD FOREIGN KEY (id) REFERENCES private.keys;
    CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT n * 2';
    CREATE FUNCTION twice(char(2)) RETURNS text LANGUAGE sql AS 'SELECT $1 || $1';
    COMMENT ON FUNCTION twice(int) IS 'It''s 200%';
    CREATE FUNCTION "Days"(since timestamp, step double precision DEFAULT 1, tags int[] = '{}')
        RETURNS TABLE (day date) LANGUAGE sql AS 'SELECT since::date + tags[1]';
    CREATE PROCEDURE split(total numeric, OUT half numeric, INOUT n int) LANGUAGE sql
        AS 'SELECT round(total / 2, 2), n + 1';
    CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE FUNCTION forbidden() RETURNS int LANGUAGE sql AS 'SELECT 1';
    REVOKE ALL ON FUNCTION forbidden FROM PUBLIC;
"""
MYSQL = (
    "REVOKE ALL ON shop.* FROM app;" + TABLES.format(comment="COMMENT '状态：0正常 1停用'") + """
    CREATE FUNCTION twice(n int) RETURNS int DETERMINISTIC COMMENT 'It''s 200%' RETURN n * 2;
    CREATE PROCEDURE split(total decimal(9,2), OUT half decimal(9,2), INOUT n int)
        SET half = total / 2, n = n + 1;
    CREATE FUNCTION forbidden() RETURNS int DETERMINISTIC RETURN 1;
    GRANT EXECUTE ON FUNCTION twice TO app; GRANT EXECUTE ON PROCEDURE split TO app;
    CREATE PROCEDURE barred(n int) SET @n = n;
    GRANT ALTER ROUTINE ON shop.* TO app; GRANT SELECT ON orders TO app;
"""
)


@contextmanager
def everything_offered(url):
    """The overlay's source, and a server with each write and routine that `init` listed."""
    succeed("init", url)
    uncomment_queries("shop")
    path = Path("specs/shop.mcpgen.yaml")
    text = path.read_text(encoding="utf-8").replace("# enabled: true", "enabled: true")
    path.write_text(re.sub(r"(write|danger): (confirm|deny)", r"\1: allow", text), encoding="utf-8")
    succeed("build")
    with serve(Path("generated/shop").absolute(), env={"SHOP_PASSWORD": PASSWORD}) as session:
        yield yaml.safe_load(text)["sources"]["shop"], session


@pytest.mark.parametrize(
    ("start", "script"),
    [
        (postgres, POSTGRES),
        (mariadb, f"{MYSQL} SET DEFAULT ROLE clerk FOR {USER}"),
        pytest.param(mysql, f"{MYSQL} SET DEFAULT ROLE clerk TO {USER}", marks=pytest.mark.live),
    ],
    ids=["postgres", "mariadb", "mysql"],
)
def test_all_that_is_offered_works_for_a_narrow_account(start, script):
    with start() as database:
        database.run(script)
        with everything_offered(database.url) as (source, session):
            check_grants(session)
            assert source["tables"]["orders"]["columns"] == {
                "st": {"description": "状态. At least -1.", "values": {0: "正常", 1: "停用"}},
                "size": {"values": ["S", "XL"]},
                "note": {"references": "notes.id"},
            }
            queries = source["queries"]
            (twice,) = (name for name in queries if queries[name]["description"] == "It's 200%")
            assert [*session.data(f"shop_{twice}", {"n": 4})[0].values()] == [8]
            split = session.data("shop_split", {"total": 2.5, "n": 1})
            assert (split[0] if start is postgres else split) == {"half": "1.25", "n": 2}
            if start is postgres:
                assert set(queries) == {"days", "split", "twice", "twice_2"}
                assert session.data("shop_twice", {"argument_1": "abc"}) == [{"twice": "abcabc"}]
                arguments = {"since": "2026-03-01T23:30:00", "step": 0.5, "tags": "{2}"}
                assert session.data("shop_days", arguments) == [{"day": "2026-03-03"}]
            else:
                # MariaDB checks the right to a procedure only when it runs.
                assert set(queries) == {"split", "twice", *(["barred"] if start is mariadb else [])}


def check_grants(session):
    tools = session.tools()
    writes = {name for name in tools if name.endswith(("_create", "_update", "_delete"))}
    assert {name.removeprefix("shop_") for name in writes} == {
        "staff_delete",
        "notes_update",
        "orders_create",
        "orders_update",
        "orders_delete",
    }
    listed = {table["table"] for table in session.data("shop_describe_tables")}
    assert listed == {"staff", "badges", "notes", "orders", "payroll"}
    assert session.data("shop_staff_list") == [{"id": 1, "name": "Ann"}]
    assert session.data("shop_badges_list") == [{"colour": "red"}]
    assert session.data("shop_payroll_list") == [{"top": 50}]
    joined = {"sql": "SELECT * FROM staff CROSS JOIN badges"}
    assert session.data("shop_free_query", joined) == [{"id": 1, "name": "Ann", "colour": "red"}]
    assert "locked" not in tools["shop_notes_update"].input_schema["properties"]
    assert session.data("shop_notes_update", {"id": 1, "body": "b"})["body"] == "b"
    assert session.data("shop_staff_delete", {"id": 1}) == {"rows_affected": 1}
