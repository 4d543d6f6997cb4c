"""Reads behind PgBouncer in transaction mode, where every client shares one session."""

import asyncio
from types import SimpleNamespace

import pytest

from tests.support import build, databases, serve
from tests.support.serving import wait_until

pytestmark = pytest.mark.live

TABLES = """
CREATE TABLE pets (id int PRIMARY KEY, name text, price numeric(8, 2), born date);
CREATE TABLE visits (pet int);
"""
REST = """
INSERT INTO pets SELECT n, 'pet ' || n, 19.90, '2024-01-02' FROM generate_series(1, 50) n;
CREATE FUNCTION note() RETURNS int AS 'INSERT INTO visits VALUES (0) RETURNING 1' LANGUAGE sql;
CREATE FUNCTION litter() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
    SET work_mem = '77MB'; PERFORM pg_advisory_lock(1); RETURN 1; END $$;
CREATE PROCEDURE visit(pet int) LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO visits VALUES (pet); COMMIT; PERFORM 1 / (pet - 9); END $$;
ALTER DATABASE shop SET datestyle = 'German';
"""
VIEWS = """
CREATE VIEW noted AS SELECT note() AS done;
CREATE VIEW sleepy AS SELECT pg_sleep(600)::text AS done;
CREATE VIEW limits AS SELECT current_setting('statement_timeout') AS timeout,
    current_setting('transaction_read_only') AS read_only;
"""
SESSION = """SELECT pg_backend_pid(),
    (SELECT array_agg(name || setting) FROM pg_settings WHERE source = 'session'),
    (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_cursors),
    (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"""
SLEEPERS = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with databases.postgres() as database, databases.pgbouncer(database) as pooler:
        database.run(TABLES + REST + VIEWS)
        source = {
            "sql": "shop.sql",
            "url": pooler.url,
            "free_query": True,
            "max_examined_rows": 100_000,
            "limits": {"retries": 0, "timeout": 300, "rate": "10000/minute"},
            "queries": {
                "q_note": "SELECT note()",
                "q_litter": "SELECT litter()",
                "q_visit": {"sql": "CALL visit(:pet)", "params": {"pet": {"type": "integer"}}},
                "q_name": {"sql": "SELECT name FROM pets WHERE id = :id", "params": {"id": {}}},
            },
            "tools": {
                **{name: {"risk": "read"} for name in ("q_note", "q_litter")},
                "q_visit": {"risk": "write", "enabled": True},
                "sleepy.count": {"limits": {"timeout": 2}},
                "visits.create": {"enabled": True},
            },
        }
        overlay = {"name": "shop", "prefix": "", "listing": "all", "policy": {"write": "allow"}}
        overlay["sources"] = {"db": source}
        folder = build(tmp_path_factory.mktemp("shop"), overlay, {"shop.sql": TABLES + VIEWS})
        with serve(folder) as session:
            yield SimpleNamespace(session=session, database=database, pooler=pooler, folder=folder)


def test_calls_at_once_each_get_their_own_row(shop):
    for _ in range(3):
        results = shop.session.parallel([("pets_get", {"id": n}) for n in range(1, 17)])
        assert [result["data"] for result in results] == [
            {"id": n, "name": f"pet {n}", "price": "19.90", "born": "2024-01-02"}
            for n in range(1, 17)
        ]


def test_the_database_refuses_a_read_that_writes(shop):
    shop.pooler.run("SET default_transaction_read_only = off; SET statement_timeout = 0")
    for tool in ("noted_list", "q_note"):
        assert "in a read-only transaction" in shop.session.error(tool)["message"]
    assert shop.database.run("SELECT * FROM visits WHERE pet = 0") == []
    (limits,) = shop.session.data("limits_list")
    shop.pooler.run("RESET default_transaction_read_only; RESET statement_timeout")
    assert limits["read_only"] == "on" and limits["timeout"] != "0"


def test_nothing_is_left_in_the_session(shop):
    before = shop.pooler.run(SESSION)
    for tool, arguments in (
        ("pets_get", {"id": 1}),
        ("pets_get", {"id": 99}),
        ("pets_list", {}),
        ("pets_count", {"group_by": ["born"]}),
        ("free_query", {"sql": "SELECT * FROM pets"}),
        ("free_query", {"sql": "SELECT 1 / (id - 9) FROM pets"}),
        ("noted_list", {}),
        ("q_name", {"id": "1"}),
        ("q_litter", {}),
        ("visits_create", {"pet": 1}),
    ):
        shop.session.call(tool, arguments)
        assert shop.pooler.run(SESSION) == before, tool


@pytest.mark.parametrize(("pet", "outcome"), [(8, "data"), (9, "error")])
def test_a_procedure_that_commits_has_its_settings_reset(shop, pet, outcome):
    before = shop.pooler.run(SESSION)
    assert outcome in shop.session.call("q_visit", {"pet": pet})
    assert shop.database.run(f"SELECT * FROM visits WHERE pet = {pet}") == [(pet,)]
    assert shop.pooler.run(SESSION) == before


def test_the_database_itself_stops_a_slow_read(shop):
    """The server is frozen meanwhile, so it cannot cancel."""
    psutil = pytest.importorskip("psutil")
    script = str(shop.folder / "server.py")
    (server,) = (each for each in psutil.Process().children() if script in each.cmdline())
    arguments = {"max": ["done"]}
    call = shop.session.portal.start_task_soon(
        shop.session.client.call_tool, "sleepy_count", arguments
    )
    wait_until(lambda: shop.database.run(SLEEPERS))
    server.suspend()
    try:
        wait_until(lambda: not shop.database.run(SLEEPERS))
    finally:
        server.resume()
    assert call.result().structured_content["error"]["code"] == "timeout"
    assert "due to statement timeout" in (shop.database.folder / "server.log").read_text()
    assert shop.session.data("pets_count") == {"count": 50}


@pytest.mark.parametrize("is_early", [True, False])
def test_a_cancelled_read_stops(shop, is_early):
    """An early cancellation finds the read on the event loop, and a late one on a thread."""

    async def cancel():
        call = asyncio.create_task(shop.session.client.call_tool("sleepy_list", {}))
        while not watcher.execute(SLEEPERS).fetchall():
            await asyncio.sleep(0.002)
        await asyncio.sleep(0 if is_early else 0.5)
        call.cancel()
        await asyncio.wait([call])

    shop.session.data("pets_count")
    with shop.database.connect() as watcher:
        shop.session.run(cancel)
    wait_until(lambda: not shop.database.run(SLEEPERS))
    assert shop.session.data("pets_count") == {"count": 50}
