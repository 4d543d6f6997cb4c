"""What the build says of the names in a named query."""

import pytest

from tests.sql.direct import read

DDL = """CREATE TABLE orders (id INT PRIMARY KEY, buyer INT, total INT, placed DATE);
CREATE TABLE buyers (id INT PRIMARY KEY, name VARCHAR(9));"""


def warnings(folder, dialect, sql):
    found = read(folder / "a.sql", DDL, dialect=dialect, queries={"q": sql})
    return [warning.message for warning in found.warnings]


@pytest.mark.parametrize(
    ("sql", "missing"),
    [
        ("SELECT totl FROM orders", "column 'totl' in orders"),
        ("SELECT o.name FROM orders o JOIN buyers b ON b.id = o.buyer", "column 'name' in orders"),
        ("SELECT id FROM orders WHERE state = 1", "column 'state' in orders"),
        ("UPDATE orders SET state = 1", "column 'state' in orders"),
        ("INSERT INTO orders (id, state) VALUES (1, 2)", "column 'state' in orders"),
        ("WITH o AS (SELECT sum FROM orders) SELECT * FROM o", "column 'sum' in orders"),
        ("SELECT anything FROM warehouse", "table 'warehouse'"),
    ],
)
def test_a_missing_name_draws_a_warning(tmp_path, sql, missing):
    assert warnings(tmp_path, "postgres", sql) == [f"the DDL has no {missing}"]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("sqlite", 'SELECT rowid, total AS t FROM Orders WHERE placed = "today" ORDER BY t'),
        ("sqlite", "SELECT value, name FROM orders, json_each('[1]'), sqlite_master"),
        ("sqlite", "WITH c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT c.x, x FROM c"),
        ("postgres", "SELECT to_json(o), xmin, n FROM orders o, generate_series(1, 3) n"),
        ("postgres", "SELECT count FROM (SELECT count(*) FROM orders) s"),
        ("postgres", "SELECT s.a, column1 FROM (SELECT id AS a FROM orders) s, (VALUES (1)) v"),
        ("postgres", "SELECT x FROM audit.events, information_schema.tables, pg_class"),
        (
            "postgres",
            "INSERT INTO buyers VALUES (1) ON CONFLICT (id) DO UPDATE SET id = excluded.id",
        ),
        ("postgres", "SELECT id FROM orders o FOR UPDATE OF o"),
        ("mysql", "SELECT TIMESTAMPDIFF(DAY, placed, NOW()), @n FROM orders USE INDEX (by_day)"),
        ("oracle", "SELECT seq.nextval, SYSDATE, USER, ROWNUM FROM orders, dual"),
        ("oracle", "SELECT x FROM stock@remote"),
        ("tsql", "UPDATE o SET total = 1 OUTPUT inserted.id FROM dbo.orders o WITH (ROWLOCK)"),
        ("tsql", "SELECT DATEADD(dd, 1, placed), DATENAME(month, placed), n = id FROM orders"),
        ("tsql", "SELECT x FROM #scratch, other.dbo.things, sys.tables"),
    ],
)
def test_names_from_elsewhere_draw_none(tmp_path, dialect, sql):
    assert warnings(tmp_path, dialect, sql) == []
