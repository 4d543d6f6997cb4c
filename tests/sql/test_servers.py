"""A generated server against SQLite, PostgreSQL, MariaDB and MySQL."""

import json
import time
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from tests.sql.programs import DIALECTS, only, pytest_generate_tests  # noqa: F401
from tests.sql.shop import DDL, PHONE, ROWS, SCORES, SECRET, overlay
from tests.support import build, databases, serve
from tests.support.serving import log_file

pytestmark = pytest.mark.slow

SLEEPERS = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    "mysql": "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'",
}


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    dialect, env, database = DIALECTS[request.param], {"MCPGEN_USER": "ann"}, None
    with ExitStack() as stack:
        if dialect != "sqlite":
            database = stack.enter_context(getattr(databases, request.param)())
            database.run(DDL[dialect] + ROWS)
            env["SHOP_URL"] = database.url
        files = {"shop.sql": DDL[dialect], "rows.sql": ROWS}
        folder = build(tmp_path_factory.mktemp(dialect), overlay(dialect), files)
        session = stack.enter_context(serve(folder, env=env))
        session.dialect, session.database, session.folder = dialect, database, folder
        yield session


def all_rows(shop, tool, arguments=None):
    return [row for page in shop.pages(tool, arguments) for row in page["data"]]


def names(shop, where):
    return [row["name"] for row in shop.data("customers_list", {"where": where})]


def test_get_returns_exact_values_without_hidden_columns(shop):
    row = shop.data("customers_get", {"id": 1})
    assert PHONE not in row.pop("phone")
    assert row == {
        "id": 1,
        "name": "张三",
        "city": "上海",
        "spend": "19.90",
        "joined": "2024-03-01T09:00:00",
        "deleted": 0,
    }


def test_filters(shop):
    assert names(shop, {"city": None}) == ["Zoë"]
    assert names(shop, {"city": {"ne": None}, "spend": {"gt": "5", "lte": 19.9}}) == ["张三"]
    assert names(shop, {"city": {"in": ["上海", None]}}) == ["张三", "Zoë"]
    assert names(shop, {"name": {"contains": "%"}}) == ["O'Neil 100%"]
    assert names(shop, {"name": {"contains": "o'n"}}) == ["O'Neil 100%"]
    assert names(shop, {"joined": "2024-03-01T09:00:00"}) == ["张三"]
    assert names(shop, {"joined": {"gte": "2024-03-01", "lt": "2024-03-01T09:00:01"}}) == ["张三"]
    assert names(shop, {"name": "x' OR '1'='1"}) == []
    assert names(shop, {"id": {"in": []}}) == []
    for where in ({"id": {"like": 1}}, {"id": {"gt": "x"}}, {"joined": "2024-03-01T09:00:00Z"}):
        assert shop.error("customers_list", {"where": where})["code"] == "invalid_arguments"


def test_the_overlays_filter_applies_to_every_read(shop):
    assert shop.data("customers_count") == {"count": 3}
    assert shop.error("customers_get", {"id": 4})["code"] == "not_found"
    assert names(shop, {"deleted": 1}) == []
    assert shop.data("free_query", {"sql": "SELECT count(*) AS n FROM customers"}) == [{"n": 3}]
    assert "all_notes_list" not in shop.tools()


@pytest.mark.parametrize(
    "order_by",
    [[], ["points"], ["-points"], ["label", "-seen"], ["-ratio"], ["grade"], ["-team", "-n"]],
    ids=str,
)
def test_pages_yield_each_row_once_in_order(shop, order_by):
    rows = all_rows(shop, "scores_list", {"order_by": order_by} if order_by else {})
    terms = [f"{name[1:]} DESC" if name[0] == "-" else name for name in order_by]
    sql = f"SELECT n FROM scores ORDER BY {', '.join([*terms, 'team', 'n'])}"
    assert len(rows) == len(SCORES)
    assert [{"n": row["n"]} for row in rows] == all_rows(shop, "free_query", {"sql": sql})


def test_pages_in_the_order_of_long_texts(shop):
    ids = range(100, 104)
    for number in ids:
        shop.data("kinds_create", {"id": number, "words": f"{'x' * 9000}{-number % 7}"})
    arguments = {"order_by": "words", "fields": ["id"], "where": {"id": {"in": list(ids)}}}
    assert sorted(row["id"] for row in all_rows(shop, "kinds_list", arguments)) == list(ids)


def test_pages_within_a_part_of_the_key(shop):
    rows = all_rows(shop, "scores_list", {"where": {"team": 1}})
    assert [row["n"] for row in rows] == list(range(1, 23, 3))
    rows = all_rows(shop, "scores_list", {"order_by": "-team"})
    keys = [(row["team"], row["n"]) for row in SCORES]
    assert [(row["team"], row["n"]) for row in rows] == sorted(keys, reverse=True)


def test_an_unknown_table_is_answered_with_the_closest(shop):
    error = shop.error("describe_tables", {"tables": ["custmer"]})
    assert "The closest are: customers, " in error["message"]
    result = shop.call("describe_tables", {"tables": ["NOTES", "zzz"]})
    assert [table["table"] for table in result["data"]] == ["notes"]
    assert "'zzz'" in result["warnings"][0]


def test_limit_holds_across_pages(shop):
    rows = all_rows(shop, "scores_list", {"limit": 9, "fields": ["n"], "order_by": "n desc"})
    assert rows == [{"n": n} for n in range(22, 13, -1)]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("events_list", {}),
        ("free_query", {"sql": "/* a */ WITH e AS (SELECT * FROM events) SELECT * FROM e"}),
        ("free_query", {"sql": "SELECT what FROM events UNION ALL SELECT what FROM events"}),
    ],
)
def test_a_snapshot_is_bounded_and_says_so(shop, tool, arguments):
    pages = shop.pages(tool, arguments)
    assert sum(len(page["data"]) for page in pages) == 30
    assert "first 30 rows" in json.dumps(pages)


def test_values_survive_the_round_trip(shop):
    row = {
        "id": "9007199254740993",
        "price": "1234567890.10",
        "day": "2024-02-29",
        "moment": "2024-03-01T09:00:00.123456",
        "clock": "09:30:00",
        "raw": "AP8A",
        "flag": True,
        "doc": {"a": [1, "二"]},
        "words": "😀 \\ ' %s %(id)s :id",
    }
    assert shop.data("kinds_create", row) == row
    assert shop.data("kinds_get", {"id": row["id"]}) == row
    assert shop.error("kinds_get", {"id": "9007199254740992"})["code"] == "not_found"
    where = {name: value for name, value in row.items() if name != "doc"}
    assert shop.data("kinds_count", {"where": where}) == {"count": 1}
    assert shop.error("kinds_create", row)["code"] == "upstream_error"
    assert "rounded" in shop.error("kinds_update", {"id": row["id"], "price": "1.005"})["message"]
    changed = shop.data("kinds_update", {"id": row["id"], "words": None})
    assert changed == {**row, "words": None}
    assert shop.data("kinds_delete", {"id": row["id"]}) == {"rows_affected": 1}
    assert shop.error("kinds_delete", {"id": row["id"]})["code"] == "not_found"


def test_odd_identifiers(shop):
    _, amount = shop.tools()["order_line_create"].input_schema["properties"]
    row = {"select": 1, "数量 %:x": 2}
    assert shop.data("order_line_create", {"select": 1, amount: 2}) == row
    assert shop.data("order_line_list", {"order_by": ["-数量 %:x"]}) == [row]
    quote = "`" if shop.dialect == "mysql" else '"'
    assert shop.data("free_query", {"sql": f"SELECT * FROM {quote}Order Line{quote}"}) == [row]


def test_rows_belong_to_their_caller(shop):
    created = shop.data("notes_create", {"body": "new", "level": 1})
    assert created == {"id": 3, "owner": "ann", "body": "new", "level": 1}
    assert [row["id"] for row in shop.data("notes_list")] == [1, 3]
    for tool, extra in (("notes_get", {}), ("notes_update", {"body": "x"}), ("notes_delete", {})):
        assert shop.error(tool, {"id": 2, **extra})["code"] == "not_found"
    assert shop.error("notes_update", {"id": 3, "owner": "bob"})["code"] == "invalid_arguments"
    assert shop.error("notes_update", {"id": 3, "level": 9})["code"] == "forbidden"
    assert shop.data("notes_get", {"id": 3}) == created
    shop.data("notes_delete", {"id": 3})
    assert shop.data("mine") == [{"body": "7"}]
    probe = "SELECT owner FROM notes WHERE CAST(body AS INTEGER) = 7"
    assert shop.data("free_query", {"sql": probe}) == [{"owner": "ann"}]


def test_concealed_columns_cannot_be_filtered_or_sorted(shop):
    for tool, arguments in (
        ("customers_list", {"fields": ["pin"]}),
        ("customers_list", {"where": {"pin": SECRET}}),
        ("customers_list", {"order_by": ["pin"]}),
        ("customers_list", {"order_by": ["phone"]}),
        ("customers_count", {"where": {"phone": {"gt": "138"}}}),
        ("people_count", {"where": {"phone": PHONE}}),
        ("contacts_count", {"where": {"reach": PHONE}}),
    ):
        assert shop.error(tool, arguments)["code"] in ("invalid_arguments", "forbidden")
    assert names(shop, {"phone": PHONE}) == ["张三"]
    assert shop.data("contacts_list") == [{"id": 1, "reach": "[masked]"}]
    assert set(shop.data("everything")[0]) == {"id", "phone"}
    assert list(shop.data("aliased")[0].values()) == ["[masked]", "[masked]"]
    described = json.dumps(shop.pages("describe_tables", {"tables": ["*"]}))
    assert "customers" in described and '"pin"' not in described and "tmp_import" not in described


def test_free_query_shows_nothing_concealed(shop):
    assert shop.data("free_query", {"sql": "SELECT * FROM people"})[0].keys() == {"id", "phone"}
    for sql in (
        "SELECT p.* FROM people p",
        "SELECT p FROM people p",
        "SELECT CAST(p AS TEXT) FROM people p",
        "SELECT row_to_json(p) FROM people p",
        "WITH x(a, b) AS (SELECT * FROM people) SELECT b FROM x",
        "WITH x(a, b, c) AS (SELECT * FROM people) SELECT c FROM x",
        "SELECT 1 AS a, 'x' AS b UNION SELECT * FROM people",
        "SELECT pin, 1 AS pin FROM people",
        "WITH people AS (SELECT * FROM people) SELECT * FROM people",
        "SELECT * FROM tmp_import, (WITH tmp_import AS (SELECT 1) SELECT 1) x",
        "SELECT 1 /*! , pin */ FROM people",
        "SELECT * FROM contacts",
    ):
        result = json.dumps(shop.call("free_query", {"sql": sql})).lower()
        assert SECRET not in result and PHONE[3:7] not in result, sql


def test_free_query_reads(shop):
    for sql, rows in {
        "SELECT 'delete :x 5%' AS a; -- note": [{"a": "delete :x 5%"}],
        "SELECT spend FROM customers WHERE name LIKE '张%'": [{"spend": "19.90"}],
        "SELECT id FROM customers WHERE id < 0": [],
        "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 3) "
        "SELECT max(c.x) AS top FROM c": [{"top": 3}],
        "SELECT c.name, count(*) AS n FROM customers c JOIN scores ON scores.team = c.id "
        "GROUP BY c.name HAVING count(*) > 7 ORDER BY n": [{"name": "张三", "n": 8}],
    }.items():
        assert shop.data("free_query", {"sql": sql}) == rows


@only("postgres", "mysql")
def test_free_query_keeps_the_meaning_of_its_sql(shop):
    if shop.dialect == "postgres":
        assert shop.error("free_query", {"sql": "SELECT id FROM ONLY notes"})["code"] == "forbidden"
    operator = "~" if shop.dialect == "postgres" else "REGEXP"
    sql = f"SELECT id FROM customers WHERE name {operator} '^Z'"
    assert shop.data("free_query", {"sql": sql}) == [{"id": 3}]


def test_named_queries(shop):
    first = {"name": "张三", "spend": "19.90", "text": " :x 5%"}
    assert shop.data("by_city", {"city": "上海"}) == [first]
    assert len(shop.data("by_city")) == 2
    assert shop.data("by_city", {"ids": [9]}) == []
    assert shop.data("twice") == [{"id": 1, "id_2": 2}]
    assert shop.data("log", {"what": "logged"}) == {"rows_affected": 1}
    assert shop.data("events_count", {"where": {"what": "logged"}}) == {"count": 1}


def test_the_database_keeps_a_read_from_writing(shop):
    assert shop.error("false_read")["code"] == "upstream_error"
    assert shop.data("events_count", {"where": {"what": "same"}}) == {"count": 40}


def test_a_slow_query_is_stopped_and_blocks_no_other(shop):
    *slow, count = shop.parallel([("slow", {})] * 3 + [("customers_count", {})])
    assert [result["error"]["code"] for result in slow] == ["timeout"] * 3
    assert count["data"] == {"count": 3}
    # Were they still running, the next would take the last slot for good.
    assert shop.error("slow")["code"] == "timeout"
    assert shop.data("customers_count") == {"count": 3}
    deadline = time.monotonic() + 30
    while shop.database and shop.database.run(SLEEPERS[shop.dialect]):
        assert time.monotonic() < deadline


@only("postgres", "mysql")
def test_stored_procedures(shop):
    assert shop.data("add_event", {"what": "called"}) == [{"total": 1}]
    assert shop.database.run("SELECT count(*) FROM events WHERE what = 'called'") == [(1,)]


@only("postgres")
def test_postgres_types_and_names(shop):
    row = {
        "id": "0e37df36-f698-11e6-8dd4-cb9ced3df976",
        "x": 0.1,
        "n": "0.1234567890123456789012345678901234567891",
        "until": "2024-01-31",
        "span": "P1Y2M3D",
        "tags": ["a,b", None],
        "sizes": [1, 2],
    }
    tool = next(name for name in shop.tools() if name.startswith("order_line_create_"))
    created = shop.data(tool, {**row, "at": "2024-03-01T09:00:00+08:00"})
    assert datetime.fromisoformat(created.pop("at")) == datetime(2024, 3, 1, 1, tzinfo=UTC)
    assert created == row
    shop.database.run("""UPDATE sales."OrderLine" SET x = 'NaN', until = 'infinity'""")
    sql = 'SELECT x, until FROM sales."OrderLine"'
    assert shop.data("free_query", {"sql": sql}) == [{"x": "NaN", "until": "infinity"}]
    assert 'INTO sales."OrderLine" ' in shop.dry_run(tool, row)["data"]["sql"]
    assert shop.data("cast", {"id": "4"}) == [{"next": 5}]


@only("postgres", "mysql")
def test_a_write_that_would_be_rounded_is_refused(shop):
    own = {
        "postgres": [
            ("hundreds", "150"),
            ("fee", "$1,000.005"),
            ("fee", 1.005),
            ("rates", ["1.10", None, "1.005"]),
            ("stamps", ["2024-03-01T09:00:00.5"]),
        ],
        "mysql": [("hundreds", "1.5"), ("price", 1.005)],
    }
    for column, value in (
        ("moment", "2024-03-01T09:00:00.5"),
        ("clock", "09:00:00+08:00"),
        *own[shop.dialect],
    ):
        assert f"{column} keeps" in shop.error("extras_create", {"id": 1, column: value})["message"]


@only("postgres", "mysql")
def test_awkward_types_survive_the_round_trip(shop):
    row = {"id": 2, "moment": "2024-03-01T09:00:00", "clock": "09:00:00", "hundreds": "1200"}
    if shop.dialect == "postgres":
        row |= {"grades": ["low", None], "files": ["AP8="], "docs": ["a", [1], {"b": 2}]}
        row |= {"fee": "$1,000.50", "rates": ["1.10", "NaN"], "stamps": ["2024-03-01T09:00:00"]}
    else:
        row |= {"weight": 1234567.1, "price": 12345.67}
    assert shop.data("extras_create", row) == row
    where = {name: value for name, value in row.items() if not isinstance(value, list)}
    assert shop.data("extras_list", {"where": where}) == [row]
    if shop.dialect == "postgres":
        assert shop.data("extras_create", {"id": 3, "fee": 1.5})["fee"] == "$1.50"
        assert shop.data("extras_count", {"where": {"fee": {"gt": 2}}}) == {"count": 1}


@only("postgres", "mysql")
def test_a_failed_write_says_whether_it_was_undone(shop):
    error = shop.error("extras_create", {"id": 9})
    kept = shop.database.run("SELECT id FROM extras WHERE id = 9")
    assert (error["code"], kept) == (
        ("outcome_unknown", [(9,)]) if shop.dialect == "mysql" else ("forbidden", [])
    )


@only("postgres")
def test_a_lost_commit_is_an_unknown_outcome(shop):
    shop.database.run("""
        CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); RETURN NEW; END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON events DEFERRABLE INITIALLY DEFERRED
        FOR EACH ROW WHEN (NEW.what = 'lost') EXECUTE FUNCTION hang_up()""")
    assert shop.error("log", {"what": "lost"})["code"] == "outcome_unknown"


@only("postgres", "mysql")
def test_the_next_call_works_after_a_restart(shop):
    shop.data("customers_count")
    shop.database.stop()
    try:
        down = shop.error("customers_count")
        assert shop.data("describe_tables", {"tables": ["events"]})[0]["table"] == "events"
    finally:
        shop.database.start()
    assert down["code"] == "unavailable"
    assert shop.data("customers_count") == {"count": 3}
    assert "w0rd" not in json.dumps(down) + log_file(shop.folder).read_text(encoding="utf-8")
