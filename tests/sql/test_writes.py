"""What a write says about rounding, and about rows that the database skipped."""

import sqlite3
from contextlib import closing, nullcontext
from decimal import Decimal

import pytest

from mcpgen.runtime.backends.sql.expressions.rounding import rounding_warning
from mcpgen.runtime.contract.backends.sql import Column
from mcpgen.sources.sql.ddl.types import set_type
from tests.sql.direct import Direct
from tests.support import databases

TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY, light FLOAT(24), exact DECIMAL(16,2), heavy {});"
KEPT = "CREATE TABLE kept (id INTEGER PRIMARY KEY, n INTEGER);"
SKIPS = {
    "sqlite": "".join(
        f"CREATE TRIGGER no_{verb} BEFORE {verb} ON kept BEGIN SELECT RAISE(IGNORE); END;"
        for verb in ("INSERT", "UPDATE", "DELETE")
    ),
    "trigger": "CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql "
    "AS 'BEGIN RETURN NULL; END'; CREATE TRIGGER skip BEFORE INSERT OR UPDATE OR DELETE ON kept "
    "FOR EACH ROW EXECUTE FUNCTION skip();",
    "rule": "".join(
        f"CREATE RULE no_{verb} AS ON {verb} TO kept DO INSTEAD NOTHING;"
        for verb in ("INSERT", "UPDATE", "DELETE")
    ),
}


@pytest.fixture(scope="module")
def postgres():
    with databases.postgres() as server:
        yield server


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_numbers_arrive_exactly_or_with_a_warning(tmp_path, request, dialect):
    ddl = TABLE.format("DOUBLE PRECISION")
    running = dialect == "postgres" and nullcontext(request.getfixturevalue("postgres"))
    with running or databases.mariadb() as server:
        server.run(ddl)
        source = Direct(tmp_path, ddl, url=server.url)
        row = {"id": 1, "light": 0.1, "exact": Decimal("99999999999999.99"), "heavy": 0.1}
        reply = source.send("t.create", row)
        assert (reply.data, reply.warnings) == (row | {"exact": "99999999999999.99"}, ())
        assert source.send("t.update", {"id": 1, "light": 0.1}).data == reply.data
        reply = source.send("t.update", {"id": 1, "light": 16777217, "heavy": row["exact"]})
        assert [warning.split()[0] for warning in reply.warnings] == ["light", "heavy"]
        assert source.send("t.count", {"where": reply.data}).data == {"count": 1}
        near = {"exact": Decimal("99999999999999.98")}
        assert source.send("t.count", {"where": near}).data == {"count": 0}


@pytest.mark.parametrize(
    ("declared", "dialect", "held", "rounded"),
    [
        ("datetime", "tsql", "2025-03-01T12:00:00.997", "2025-03-01T12:00:00.999"),
        ("datetime", "tsql", "2025-03-01T12:00:00.01", "2025-03-01T12:00:00.005"),
        ("smalldatetime", "tsql", "2025-03-01T12:01:00", "2025-03-01T12:00:30"),
        ("real[]", "postgres", [[0.5, None], ["NaN"]], [[0.123456789]]),
        ("binary_float", "oracle", 3.14, 1e-60),
    ],
)
def test_a_value_between_two_of_the_type_draws_a_warning(declared, dialect, held, rounded):
    column = Column(name="c")
    set_type(column, declared, dialect)
    assert rounding_warning(held, column) is None
    assert rounding_warning(rounded, column).startswith(f"c is {declared}")


@pytest.mark.parametrize("cause", SKIPS)
def test_a_skipped_write_affects_no_rows(tmp_path, request, cause):
    script = f"DROP TABLE IF EXISTS kept; {KEPT} INSERT INTO kept VALUES (1, 1); {SKIPS[cause]}"
    url = "sqlite:///a.db"
    if cause == "sqlite":
        with closing(sqlite3.connect(tmp_path / "a.db")) as database:
            database.executescript(script)
    else:
        server = request.getfixturevalue("postgres")
        server.run(script)
        url = server.url
    source = Direct(tmp_path, KEPT, url=url)
    calls = [("create", {"id": 1, "n": 2}), ("update", {"id": 1, "n": 2}), ("delete", {"id": 1})]
    for verb, arguments in calls + [("create", {"n": 2})] * (cause != "rule"):
        reply = source.send(f"kept.{verb}", arguments)
        assert reply.data == {"rows_affected": 0}
        assert "no changed row of kept" in reply.warnings[0]
    assert source.send("kept.list", {}).data == [{"id": 1, "n": 1}]


def test_an_insert_that_a_trigger_routes_is_not_taken_for_a_failure(tmp_path, postgres):
    ddl = "CREATE TABLE sales (id SERIAL PRIMARY KEY, n INTEGER);"
    postgres.run(
        f"{ddl} CREATE TABLE sales_new () INHERITS (sales);"
        "CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN INSERT INTO sales_new VALUES (NEW.*); RAISE WARNING ''routed %'', NEW.n; "
        "RETURN NULL; END';"
        "CREATE TRIGGER route BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION route();"
    )
    add = "INSERT INTO sales (n) VALUES (3)"
    queries = {"add": add, "add_returning": f"{add} RETURNING id"}
    source = Direct(tmp_path, ddl, url=postgres.url, queries=queries)
    reply = source.send("sales.create", {"id": 50, "n": 1})
    assert reply.data == {"id": 50, "n": 1}
    assert reply.warnings == ("The database warns: routed 1.",)
    for key, arguments in (("sales.create", {"n": 2}), ("add", {}), ("add_returning", {})):
        warning = source.send(key, arguments).warnings[0]
        assert "child table" in warning and "Do not repeat" in warning
    assert source.send("sales.count", {}).data == {"count": 4}


def test_row_level_security_can_skip_a_write(tmp_path, postgres):
    ddl = KEPT.replace("kept", "guarded")
    postgres.run(
        f"{ddl} INSERT INTO guarded VALUES (1, 1); GRANT ALL ON guarded TO PUBLIC;"
        "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;"
        "CREATE POLICY reading ON guarded FOR SELECT USING (true); CREATE ROLE clerk;"
    )
    source = Direct(tmp_path, ddl, url=f"{postgres.url}?options=-c%20role%3Dclerk")
    assert source.send("guarded.update", {"id": 1, "n": 2}).data == {"rows_affected": 0}
    assert source.send("guarded.delete", {"id": 1}).data == {"rows_affected": 0}
