"""What a read sends to PostgreSQL, MariaDB and MySQL, and that it stays guarded and exact."""

from contextlib import ExitStack

import pytest

from tests.sql.programs import DIALECTS, only, pytest_generate_tests  # noqa: F401
from tests.sql.speed.relay import relay_to
from tests.support import build, databases, serve
from tests.support.serving import wait_until

pytestmark = pytest.mark.slow

DDL = """
CREATE TABLE pets (id INT PRIMARY KEY, name VARCHAR(20), born DATE);
CREATE TABLE visits (pet INT);
CREATE TABLE papers (id INT PRIMARY KEY, body TEXT);
CREATE VIEW loosened AS SELECT loosen() AS done;
CREATE VIEW twins AS SELECT 1 AS id, repeat('x', 1000000) AS x FROM papers WHERE id < 9;
CREATE VIEW noted AS SELECT note() AS done;
"""
ROUTINES = {
    "postgres": """
        CREATE FUNCTION note() RETURNS int LANGUAGE sql
            AS 'INSERT INTO visits VALUES (0) RETURNING 1';
        CREATE FUNCTION loosen() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
            SET default_transaction_read_only = off; SET search_path = nowhere; RETURN 1; END $$;
        ALTER DATABASE shop SET datestyle = 'German';
        ALTER DATABASE shop SET timezone = 'Asia/Shanghai';""",
    "mysql": """
        CREATE FUNCTION note() RETURNS INT BEGIN INSERT INTO visits VALUES (0); RETURN 1; END;
        CREATE FUNCTION loosen() RETURNS INT BEGIN
            SET SESSION TRANSACTION READ WRITE; SET sql_select_limit = 0; RETURN 1; END;""",
}
ROWS = "INSERT INTO pets VALUES (1, 'Rex', '2024-01-02'), (2, 'Tom', NULL);"
REX = {"id": 1, "name": "Rex", "born": "2024-01-02"}
TIMES = {
    "2024-01-02 03:04:05.5::timestamp": "2024-01-02T03:04:05.500000",
    "2024-01-02 03:04:05Z::timestamptz": "2024-01-02T11:04:05+08:00",
    "1800-01-02 00:00:00Z::timestamptz": "1800-01-02T08:05:43+08:05:43",
    "0044-03-15 12:00:00.5 BC::timestamp": "0044-03-15 12:00:00.5 BC",
    "12024-01-02::date": "12024-01-02",
    "-infinity::timestamptz": "-infinity",
    "1 month::interval": "P1M",
}
OWN_SESSIONS = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE usename = 'app'",
    "mysql": "SELECT id FROM information_schema.processlist WHERE user = 'app'",
}


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    dialect = DIALECTS[request.param]
    queries = {
        "named": {
            "sql": "SELECT name FROM pets WHERE id = :id",
            "params": {"id": {"type": "integer"}},
        },
        "wide": "SELECT repeat('x', 1000000) AS x FROM papers",
    }
    if dialect == "postgres":
        casts = (f"'{text}'::{kind}" for text, kind in (each.split("::") for each in TIMES))
        queries["times"] = f"SELECT {', '.join(casts)}"
    with ExitStack() as stack:
        database = stack.enter_context(getattr(databases, request.param)())
        tables, view, views = DDL.partition("CREATE VIEW")
        papers = f"INSERT INTO papers (id) VALUES {', '.join(f'({n})' for n in range(300))};"
        database.run(tables + ROUTINES[dialect] + view + views + ROWS + papers)
        relay = stack.enter_context(relay_to(database.port))
        source = {
            "sql": "shop.sql",
            "dialect": dialect,
            "url": database.url.replace(f":{database.port}/", f":{relay.port}/"),
            "free_query": True,
            "limits": {"retries": 0, "rate": "10000/minute"},
            "queries": queries,
            "tables": {"twins": {"key": ["id"]}},
            "tools": {
                "visits.create": {"enabled": True},
                "twins.list": {"limits": {"max_items": 200}},
            },
        }
        overlay = {"name": "shop", "prefix": "", "listing": "all", "policy": {"write": "allow"}}
        overlay["sources"] = {"db": source}
        folder = build(tmp_path_factory.mktemp(dialect), overlay, {"shop.sql": DDL})
        session = stack.enter_context(serve(folder))
        session.dialect, session.database, session.relay = dialect, database, relay
        session.overlay = overlay
        yield session


def round_trips(shop, tool, arguments):
    """The fewest, since MySQL's time limit is sent again after a call that started late."""
    shop.data(tool, arguments)
    counts = []
    for _ in range(5):
        before = shop.relay.round_trips
        shop.data(tool, arguments)
        counts.append(shop.relay.round_trips - before)
    return min(counts)


@only("postgres", "mysql")
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("pets_get", {"id": 1}),
        ("pets_list", {"where": {"name": {"contains": "e"}}, "order_by": ["-born"]}),
        ("visits_list", {}),
        ("pets_count", {}),
        ("pets_count", {"group_by": ["name"], "sum": ["id"]}),
        ("free_query", {"sql": "SELECT * FROM pets"}),
    ],
)
def test_a_read_is_one_round_trip(shop, tool, arguments):
    assert round_trips(shop, tool, arguments) == 1


@only("postgres", "mysql")
def test_after_a_named_query_mysqls_settings_are_sent_again(shop):
    assert round_trips(shop, "named", {"id": 1}) == {"postgres": 1, "mysql": 2}[shop.dialect]


@only("postgres", "mysql")
def test_an_estimate_takes_its_own_round_trips(shop, tmp_path):
    source = {**shop.overlay["sources"]["db"], "max_examined_rows": 10**6}
    folder = build(tmp_path, {**shop.overlay, "sources": {"db": source}}, {"shop.sql": DDL})
    with serve(folder) as estimating:
        estimating.relay = shop.relay
        counted = round_trips(estimating, "free_query", {"sql": "SELECT * FROM pets"})
    assert counted == {"postgres": 2, "mysql": 4}[shop.dialect]


@only("postgres", "mysql")
def test_a_read_cannot_write_whatever_ran_before_it(shop):
    for tool, arguments in (("visits_create", {"pet": 1}), ("loosened_list", {})):
        shop.data(tool, arguments)
        assert "read" in shop.error("noted_list")["message"].lower()
        shop.data(tool, arguments)
        assert shop.data("pets_get", {"id": 1}) == REX
    assert shop.database.run("SELECT * FROM visits WHERE pet = 0") == []


@only("postgres", "mysql")
def test_a_read_sees_what_was_committed_since_the_last(shop):
    for name in ("Kit", "Tom"):
        shop.database.run(f"UPDATE pets SET name = '{name}' WHERE id = 2")
        assert shop.data("pets_get", {"id": 2})["name"] == name


@only("mysql")
def test_reads_stay_fresh_and_read_only_where_the_server_chains_transactions(shop, tmp_path):
    folder = build(tmp_path, shop.overlay, {"shop.sql": DDL})
    with ExitStack() as stack:
        shop.database.run("SET GLOBAL completion_type = 'CHAIN'")
        stack.callback(shop.database.run, "SET GLOBAL completion_type = 'NO_CHAIN'")
        chained = stack.enter_context(serve(folder))
        for _ in range(2):  # On a new connection, and after a write.
            for _ in range(2):
                assert "read only" in chained.error("noted_list")["message"].lower()
            for name in ("Kit", "Tom"):
                shop.database.run(f"UPDATE pets SET name = '{name}' WHERE id = 2")
                assert chained.data("pets_get", {"id": 2})["name"] == name
            chained.data("visits_create", {"pet": 1})


def end_sessions(shop):
    end = "SELECT pg_terminate_backend({})" if shop.dialect == "postgres" else "KILL {}"
    for (number,) in shop.database.run(OWN_SESSIONS[shop.dialect]):
        shop.database.run(end.format(number))


@only("postgres", "mysql")
@pytest.mark.parametrize("close", [end_sessions, lambda shop: shop.relay.hang_up()])
def test_connections_closed_while_idle_fail_no_call(shop, close):
    shop.database.run("DELETE FROM visits")
    for tool, arguments, expected in (
        ("pets_get", {"id": 1}, REX),
        ("named", {"id": 1}, [{"name": "Rex"}]),
        ("visits_create", {"pet": 7}, {"rows_affected": 1}),
    ):
        shop.parallel([("pets_count", {})] * 4)
        close(shop)
        wait_until(lambda: not shop.database.run(OWN_SESSIONS[shop.dialect]))
        assert shop.data(tool, arguments) == expected
    assert shop.database.run("SELECT * FROM visits") == [(7,)]


@only("postgres", "mysql")
def test_a_refused_read_keeps_its_connection(shop):
    shop.data("pets_count")
    before = shop.relay.connections
    shop.error("noted_list")
    shop.error("pets_get", {"id": 9})
    shop.call("pets_list", {"where": {"name": "\0"}})
    assert shop.data("pets_get", {"id": 1}) == REX
    assert shop.relay.connections == before


@only("postgres", "mysql")
def test_a_result_that_is_too_large_is_cut_and_spoils_no_later_one(shop):
    assert "Only the first 33 rows" in str(shop.call("wide")["warnings"])
    assert shop.data("pets_get", {"id": 1}) == REX
    pages = shop.pages("free_query", {"sql": "SELECT id FROM papers ORDER BY id"})
    assert [row["id"] for page in pages for row in page["data"]] == list(range(300))


@only("postgres", "mysql")
def test_a_page_that_its_size_ends_on_a_repeated_key_says_so(shop):
    assert "key is not unique" in str(shop.call("twins_list")["warnings"])


@only("postgres")
def test_times_do_not_depend_on_the_databases_own_style(shop):
    assert list(shop.data("times")[0].values()) == list(TIMES.values())
