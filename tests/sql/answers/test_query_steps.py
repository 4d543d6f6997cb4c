"""What the build makes of `steps`, and the SQL for the databases that cannot run here."""

from unittest.mock import create_autospec

import pymssql
import pytest
import sqlalchemy as sa

from mcpgen.runtime.backends.sql.engines import engine_for
from mcpgen.runtime.backends.sql.statements import render
from mcpgen.runtime.common.errors import ToolError
from tests.sql.direct import Direct, read
from tests.sql.test_drivers import ORACLE, TSQL, connected
from tests.support import mcpgen, write_files

DDL = "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);"
SELECT, UPDATE, DELETE = "SELECT n FROM t", "UPDATE t SET n = 1", "DELETE FROM t"


def steps(*statements):
    return {"steps": [{"sql": sql} for sql in statements]}


@pytest.mark.parametrize(
    ("statements", "risk"),
    [((SELECT, SELECT), "read"), ((UPDATE, SELECT), "write"), ((SELECT, DELETE, UPDATE), "danger")],
)
def test_the_riskiest_step_gives_the_risk(tmp_path, statements, risk):
    found = read(tmp_path / "schema.sql", DDL, queries={"q": steps(*statements)})
    assert found.operations["q"].guess.risk == risk


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({}, "either `sql` or `steps`"),
        ({"sql": SELECT} | steps(SELECT), "either `sql` or `steps`"),
        (steps(UPDATE, "COMMIT"), "COMMIT could end the transaction"),
        (steps("CALL p()"), "CALL could end the transaction"),
        (steps(f"{UPDATE}; {UPDATE}"), "a step is one statement"),
        (steps(UPDATE, "SELECT :x"), ":x is not among"),
        (steps("SELECT :x") | {"params": {"x": {"out": True}}}, "take no OUT"),
        ({"sql": "SELECT :x", "params": {"x": {"inout": True}}}, "only MySQL"),
    ],
)
def test_a_query_that_cannot_work_stops_the_build(tmp_path, query, said):
    overlay = {"name": "db", "sources": {"db": {"sql": "t.sql", "queries": {"q": query}}}}
    write_files(tmp_path, {"db.mcpgen.yaml": overlay, "t.sql": DDL})
    result = mcpgen("build", tmp_path / "db.mcpgen.yaml", "-o", tmp_path / "out")
    assert result.exit_code != 0 and said in result.output


@pytest.mark.parametrize(
    ("ddl", "table", "month", "total"),
    [
        (ORACLE, "orders", "TO_CHAR(T.placed, 'YYYY-MM')", "sum(T.id)"),
        (
            TSQL,
            "Order Details",
            "LEFT(CONVERT(VARCHAR(40), T.placed, 126), 7)",
            "sum(CAST(T.id AS DECIMAL(38, 0)))",
        ),
    ],
    ids=["oracle", "tsql"],
)
def test_a_group_is_written_alike_wherever_it_stands(tmp_path, ddl, table, month, total):
    asked = {"group_by": ["placed:month"], "sum": ["id"], "order_by": ["-placed:month"]}
    sql = Direct(tmp_path, ddl).preview(f"{table}.count", asked)["sql"]
    sql = sql.replace("hr.orders", "T").replace("dbo.[Order Details]", "T")
    assert f"{month} AS value_0, count(*) AS value_1, {total} AS value_2" in sql
    assert f"GROUP BY {month} ORDER BY {month} DESC" in sql and sql.count(month) == 3


@pytest.mark.parametrize(
    ("dialect", "locking"), [("oracle", "t FOR UPDATE"), ("tsql", "t WITH (UPDLOCK, ROWLOCK)")]
)
def test_a_guarded_update_locks_its_row(dialect, locking):
    engine, table = engine_for(dialect), sa.table("t", sa.column("n"))
    sql, _ = render(engine.locking(sa.select(table), table), engine.preview_dialect)
    assert sql.endswith(locking)


def test_sql_server_counts_a_steps_own_rows_and_not_a_triggers(tmp_path, monkeypatch):
    connection = create_autospec(pymssql.Connection, instance=True)
    cursor = connection.cursor.return_value = create_autospec(pymssql.Cursor, instance=True)
    cursor.description, cursor.nextset.return_value = [("", pymssql.NUMBER)], None
    cursor.rowcount, cursor.fetchmany.side_effect = 1, [[(0,)], []]
    connected(monkeypatch, "tsql", connection)
    queries = {"q": {"steps": [{"sql": UPDATE, "expect_rows": 1}]}}
    with pytest.raises(ToolError, match="reached 0"):
        Direct(tmp_path, DDL, url="mssql://127.0.0.1/x", queries=queries).send("q", {})
    assert cursor.execute.call_args.args[0] == f"{UPDATE}\n; SELECT @@ROWCOUNT"
    connection.commit.assert_not_called()
