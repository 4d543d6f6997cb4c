"""What a call leaves behind, and what it says that it did. A second connection checks both."""

import sqlite3
import time
from contextlib import ExitStack, closing

import anyio
import pytest

from tests.sql.programs import DIALECTS, only, pytest_generate_tests  # noqa: F401
from tests.support import build, databases, serve
from tests.support.serving import wait_until

pytestmark = pytest.mark.slow

TABLES = f"""
CREATE TABLE memos (id INTEGER PRIMARY KEY, body TEXT, pin VARCHAR(20));
CREATE TABLE marks (id INTEGER PRIMARY KEY, n INTEGER);
CREATE TABLE history (n INTEGER);
INSERT INTO memos VALUES {", ".join(f"({n}, 'tea', 'pin-{n}')" for n in range(1, 601))};
INSERT INTO marks VALUES {", ".join(f"({n}, 0)" for n in range(1, 9))};
"""
OWN = {
    "sqlite": """
        UPDATE memos SET body = CAST(x'636166e9' AS TEXT) WHERE id = 2;
        CREATE TRIGGER noted AFTER UPDATE ON marks BEGIN INSERT INTO history VALUES (1); END;
        CREATE VIEW inbox AS SELECT n FROM history;
        CREATE TRIGGER filed INSTEAD OF INSERT ON inbox BEGIN INSERT INTO history VALUES (1); END;
    """,
    "postgres": """
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN INSERT INTO history VALUES (1); RETURN NEW; END $$;
        CREATE TRIGGER noted AFTER UPDATE ON marks FOR EACH ROW EXECUTE FUNCTION note();
        CREATE PROCEDURE give_up() LANGUAGE plpgsql AS $$
        BEGIN PERFORM pg_advisory_lock(7); UPDATE memos SET body = ''; RAISE 'no'; END $$;
        CREATE FUNCTION warn() RETURNS int LANGUAGE plpgsql AS $$
        BEGIN RAISE NOTICE 'begun'; RAISE WARNING 'rates are stale'; RETURN 1; END $$;
        CREATE FUNCTION first_memos(most int) RETURNS refcursor LANGUAGE plpgsql AS $$
        DECLARE c refcursor; BEGIN
        OPEN c FOR SELECT id, pin FROM memos WHERE id <= most ORDER BY id; RETURN c; END $$;
        CREATE PROCEDURE "Report"(INOUT total int, INOUT lines refcursor) LANGUAGE plpgsql AS $$
        BEGIN total := 2; lines := 'Odd "%s'; OPEN lines FOR SELECT 1.50 AS price; END $$;
    """,
    "mysql": """
        CREATE TRIGGER noted AFTER UPDATE ON marks FOR EACH ROW INSERT INTO history VALUES (1);
        CREATE PROCEDURE give_up() BEGIN DO GET_LOCK('job', 0); UPDATE memos SET body = '';
          SELECT 1; SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'; END;
        CREATE PROCEDURE warn() BEGIN SELECT 1 AS n;
          SIGNAL SQLSTATE '01000' SET MESSAGE_TEXT = 'rates are stale'; END;
    """,
}
COMMON_QUERIES = {
    "cut": "SELECT a.id FROM memos a, memos b",
    "slow": "SELECT sum(a.id + b.id + c.id + d.id) FROM memos a, memos b, memos c, memos d",
    "slow_write": "UPDATE marks SET n = (SELECT max(a.id + b.id + c.id + d.id) "
    "FROM memos a, memos b, memos c, memos d)",
    "clash": "UPDATE marks SET id = 9 WHERE id < 3",
    "touch": "UPDATE marks SET n = n WHERE id <= 3",
    "touch_none": "UPDATE marks SET n = 1 WHERE id < 0",
    "add_two": "INSERT INTO history WITH x AS (SELECT 1 UNION SELECT 2) SELECT * FROM x",
}
_WITH = "/* a */ WITH x AS (SELECT 2 AS i) UPDATE marks SET n = 0 WHERE id <= (SELECT i FROM x)"
_RETURNING = {"with_update": _WITH, "bump": "UPDATE marks SET n = 7 RETURNING id"}
QUERIES = {
    "sqlite": {
        "fails_late": "SELECT abs(-9223372036854775805 - id) FROM memos ORDER BY id",
        "file_it": "INSERT INTO inbox VALUES (1)",
        "no_rows": "ANALYZE marks",
        **_RETURNING,
    },
    "postgres": {
        "fails_late": "SELECT 1 / (3 - id) FROM memos",
        "huge": "SELECT repeat('x', 34000000) FROM memos WHERE id < 3",
        "give_up": "CALL give_up()",
        "sleeps": "SELECT pg_sleep(600) FROM marks",
        "take_lock": "SELECT pg_advisory_lock(7)",
        "hold": "DECLARE kept CURSOR WITH HOLD FOR SELECT id FROM memos",
        "warn": "SELECT warn() AS n",
        "first_memos": {"sql": "SELECT first_memos(:most)", "params": {"most": {}}},
        "two_cursors": "SELECT first_memos(n) FROM generate_series(1, 2) n",
        "report": 'CALL public."Report"(NULL, NULL)',
        **_RETURNING,
    },
    "mysql": {
        "fails_late": "SELECT 9223372036854775805 + id FROM memos ORDER BY id",
        "huge": "SELECT repeat('x', 15000000), repeat('y', 15000000), repeat('z', 9000000) "
        "FROM memos WHERE id < 3",
        "give_up": "CALL give_up()",
        "sleeps": "SELECT sleep(600) FROM marks",
        "take_lock": "SELECT GET_LOCK('job', 0)",
        "hold": "LOCK TABLES memos WRITE",
        "warn": "CALL warn()",
        "joined": "SELECT length(GROUP_CONCAT(repeat('x', 2999))) AS size FROM memos",
        "bad_cut": "SELECT id FROM memos WHERE pin + 0 = 0",
        "own_limit": "SELECT id FROM memos LIMIT 500",
        "bad_sum": "SELECT count(*) AS n FROM memos WHERE id = 1 AND pin + 0 = 0",
    },
}
LEFT_BEHIND = {
    "postgres": """SELECT query FROM pg_stat_activity WHERE usename = 'app'
        AND (state <> 'idle' OR pid IN (SELECT pid FROM pg_locks))""",
    "mysql": """SELECT info FROM information_schema.processlist WHERE user = 'app'
        AND (command <> 'Sleep' OR id = IS_USED_LOCK('job'))""",
}


class SqliteFile:
    def __init__(self, path):
        self.path, self.url = path, f"sqlite:///{path}"

    def run(self, sql):
        with closing(sqlite3.connect(self.path, timeout=10)) as connection:
            run = connection.execute if sql.startswith("SELECT") else connection.executescript
            return run(sql).fetchall()


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    dialect, folder = DIALECTS[request.param], tmp_path_factory.mktemp(request.param)
    source = {
        "sql": "shop.sql",
        "dialect": dialect,
        "max_rows": 5,
        "limits": {"rate": "10000/minute"},
        "tables": {"memos": {"hide": ["pin"]}},
        "queries": COMMON_QUERIES | QUERIES[dialect],
        "tools": {name: {"limits": {"timeout": 0.7}} for name in ("slow", "slow_write")},
    }
    if dialect != "sqlite":
        source["tools"]["sleeps"] = {"risk": "read", "limits": {"timeout": 50}}
    overlay = {"name": "shop", "prefix": "", "listing": "all", "policy": {"write": "allow"}}
    with ExitStack() as stack:
        if dialect == "sqlite":
            database = SqliteFile(folder / "shop.db")
        else:
            database = stack.enter_context(getattr(databases, request.param)())
        database.run(TABLES + OWN[dialect])
        built = build(folder, overlay | {"sources": {"shop": source}}, {"shop.sql": TABLES})
        session = stack.enter_context(serve(built, env={"SHOP_URL": database.url}))
        session.dialect, session.database = dialect, database
        yield session


def assert_nothing_is_left(shop):
    """A change of a table's columns needs every lock on it, and gives up after ten seconds."""
    wait = {"postgres": "SET lock_timeout = 10000;", "mysql": "SET lock_wait_timeout = 10;"}
    for table in ("memos", "marks"):
        change = f"ALTER TABLE {table} ADD COLUMN x INTEGER; ALTER TABLE {table} DROP COLUMN x"
        shop.database.run(wait.get(shop.dialect, "") + change)
    deadline = time.monotonic() + 10
    while shop.dialect in LEFT_BEHIND and (left := shop.database.run(LEFT_BEHIND[shop.dialect])):
        assert time.monotonic() < deadline, left


@pytest.mark.parametrize(
    ("tool", "codes"),
    [
        ("cut", [None]),
        ("fails_late", ["upstream_error", "invalid_arguments"]),
        ("slow", ["timeout"]),
        ("slow_write", ["outcome_unknown"]),
        ("clash", ["upstream_error"]),
    ],
)
def test_however_a_call_ends_it_leaves_nothing(shop, tool, codes):
    assert shop.call(tool).get("error", {}).get("code") in codes
    assert_nothing_is_left(shop)
    assert shop.database.run("SELECT max(id) FROM marks WHERE n < 9") == [(8,)]
    assert shop.data("marks_count") == {"count": 8}


def test_a_list_of_text_that_may_not_decode_leaves_nothing(shop):
    shop.call("memos_list")
    assert_nothing_is_left(shop)
    assert shop.data("touch") == {"rows_affected": 3}


@only("postgres", "mysql")
@pytest.mark.parametrize(
    ("tool", "code"), [("give_up", "upstream_error"), ("take_lock", None), ("hold", None)]
)
def test_nothing_outlasts_the_transaction(shop, tool, code):
    for _ in range(2):  # A cursor that was kept would take the name of the next.
        assert shop.call(tool).get("error", {}).get("code") == code
        assert_nothing_is_left(shop)
    assert shop.database.run("SELECT count(*) FROM memos WHERE body = ''") == [(0,)]


@only("postgres", "mysql")
def test_a_row_too_large_leaves_nothing(shop):
    assert "32 MB" in shop.error("huge")["message"]
    assert_nothing_is_left(shop)


@only("postgres", "mysql")
def test_a_cancelled_read_leaves_nothing(shop):
    async def cancel():
        async with anyio.create_task_group() as group:
            group.start_soon(shop.client.call_tool, "sleeps", {})
            await anyio.to_thread.run_sync(wait_until, is_asleep)
            group.cancel_scope.cancel()

    def is_asleep():
        return any("sleep" in str(row) for row in shop.database.run(LEFT_BEHIND[shop.dialect]))

    shop.run(cancel)
    assert_nothing_is_left(shop)


def test_rows_affected_are_those_matched_without_the_triggers(shop):
    assert shop.data("touch") == {"rows_affected": 3}
    assert shop.call("touch_none") == {"data": {"rows_affected": 0}}
    assert shop.data("add_two") == {"rows_affected": 2}


@only("postgres", "sqlite")
def test_a_write_that_begins_with_a_cte_or_returns_rows(shop):
    assert shop.data("with_update") == {"rows_affected": 2}
    bumped = shop.call("bump")
    assert len(bumped["data"]) == 5 and "ran in full" in bumped["warnings"][0]
    assert shop.database.run("SELECT count(*) FROM marks WHERE n = 7") == [(8,)]
    assert_nothing_is_left(shop)


@only("sqlite")
def test_a_count_that_sqlite_does_not_keep(shop):
    filed = shop.call("file_it")
    assert filed["data"] == {"rows_affected": 0} and "triggers changed: 1" in filed["warnings"][0]
    assert shop.data("no_rows") == {"status": "done"}


@only("postgres", "mysql")
def test_a_routines_warning_is_withheld_where_a_column_is_hidden(shop):
    warned = shop.call("warn")
    assert warned["data"] == [{"n": 1}]
    assert "withheld" in warned["warnings"][0] and "stale" not in str(warned)
    assert "warnings" not in shop.call("marks_count")


@only("mysql")
def test_mysql_joins_texts_whole_and_its_warnings_quote_no_row(shop):
    assert shop.call("joined") == {"data": [{"size": 600 * 3000 - 1}]}
    assert shop.call("bad_sum")["warnings"] == [
        "The database warns: Truncated incorrect DOUBLE value: '...'."
    ]


@only("mysql")
def test_a_select_that_is_cut_keeps_its_warnings(shop):
    cut = shop.call("bad_cut")
    assert len(cut["data"]) == 5
    assert "first 5 rows" in cut["warnings"][0] and "Truncated" in cut["warnings"][1]
    assert shop.data("add_two") == {"rows_affected": 2}
    assert "first 5 rows" in shop.call("own_limit")["warnings"][0]
    assert_nothing_is_left(shop)


@only("postgres")
def test_a_refcursor_gives_its_rows(shop):
    assert shop.call("first_memos", {"most": "2"}) == {"data": [{"id": 1}, {"id": 2}]}
    assert "first 5 rows" in shop.call("first_memos", {"most": "9"})["warnings"][0]
    assert shop.data("two_cursors") == {"result_1": [{"id": 1}], "result_2": [{"id": 1}, {"id": 2}]}
    assert shop.data("report") == [{"total": 2, "lines": [{"price": "1.50"}]}]
    assert_nothing_is_left(shop)
