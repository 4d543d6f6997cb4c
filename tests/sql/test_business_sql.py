"""`free_query` on real databases: each answer is the one that the same SQL gives by itself."""

import sqlite3
from contextlib import ExitStack, closing
from decimal import Decimal, InvalidOperation

import pytest

from tests.sql.programs import DIALECTS, only, pytest_generate_tests  # noqa: F401
from tests.support import build, databases, mcpgen, serve, write_files

pytestmark = pytest.mark.slow

DDL = """
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20), city VARCHAR(20), pin INT, gone INT);
CREATE TABLE orders (
    id INT PRIMARY KEY, customer INT, placed DATE, shipped TIMESTAMP NULL, total DECIMAL(9,2)
);
CREATE TABLE events (id INT PRIMARY KEY, kind INT);
"""
EVENTS = ", ".join(f"({number}, {number % 7})" for number in range(2000))
ROWS = f"""
INSERT INTO customers VALUES (1, 'Ann', 'Lyon', 11, 0), (2, 'Bo', 'Lyon', 22, 0),
    (3, 'Ann', NULL, 33, 0), (4, 'Gone', 'Oslo', 44, 1);
INSERT INTO orders VALUES (1, 1, '2024-01-31', '2024-02-03 10:30:00', 10.50),
    (2, 1, '2024-02-29', NULL, 20.25), (3, 2, '2024-02-04', '2024-03-20 23:00:00', 7),
    (4, 3, '2023-12-31', '2024-01-01 00:00:00', 100), (5, 4, '2024-03-01', NULL, 1);
INSERT INTO events VALUES {EVENTS};
"""
EVERYWHERE = [
    "SELECT c.id, c.name, sum(o.total) AS spent FROM customers c JOIN orders o ON o.customer = c.id"
    " GROUP BY c.id, c.name HAVING count(*) > 0 ORDER BY spent DESC LIMIT 2 OFFSET 1",
    "WITH t AS (SELECT customer, sum(total) AS s FROM orders GROUP BY customer) SELECT customer,"
    " rank() OVER (ORDER BY s DESC), round(100.0 * s / sum(s) OVER (), 1) FROM t ORDER BY 1",
    "SELECT id, lag(total) OVER w, sum(total) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND"
    " CURRENT ROW), ntile(2) OVER w FROM orders WINDOW w AS (ORDER BY id) ORDER BY id",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n",
    "SELECT id FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = c.id AND"
    " total > 15) UNION SELECT id FROM orders WHERE total > (SELECT avg(total) FROM orders)"
    " ORDER BY 1",
    "SELECT CASE WHEN shipped IS NULL THEN 'open' ELSE 'done' END AS state, count(DISTINCT"
    " customer) FROM orders WHERE placed BETWEEN '2024-01-01' AND '2025-01-01' GROUP BY 1"
    " ORDER BY 1",
    "SELECT id / 2, id % 2, nullif(id, 2), abs(-id), coalesce(city, '-'), lower(name),"
    " length(name), substr(name, 1, 2), replace(name, 'n', 'm') FROM customers"
    " WHERE name LIKE 'A%' ORDER BY city",
]
OWN = {
    "postgres": [
        "date_trunc('month', placed)::date",
        "to_char(placed, 'YYYY-MM')",
        "to_char(placed, 'YYYY-\"Q\"Q')",
        "to_char(placed, 'IYYY-IW Mon Dy FMMonth FMDay')",
        "to_char(shipped, 'HH24:MI')",
        "to_char(total, 'FM999990.00')",
        "extract(year FROM placed)",
        "extract(epoch FROM shipped - placed) / 86400",
        "date_part('dow', placed)",
        "date_part('day', age(shipped, placed))",
        "shipped::date - placed",
        "(placed + interval '1 month 2 days')::date",
        "(placed + id * interval '1 day')::date",
        "(placed + make_interval(days => id))::date",
        "placed > DATE '2024-02-01' AND placed < current_date AND placed < now()",
        "to_date('2024-02', 'YYYY-MM')",
        "(shipped AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo')::date",
        "count(*) FILTER (WHERE total > 10) OVER ()",
        "(SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total) FROM orders)",
        "(SELECT mode() WITHIN GROUP (ORDER BY customer) FROM orders)",
        "(SELECT string_agg(DISTINCT name, ', ' ORDER BY name) FROM customers)",
        "(SELECT count(*) FROM generate_series('2024-01-01'::date, placed, '1 month') AS m)",
        "(SELECT max(m)::date FROM generate_series(placed, '2024-06-01', interval '1 month') m)",
        "(SELECT DISTINCT ON (city) name FROM customers ORDER BY city, id LIMIT 1)",
        "(SELECT x.n FROM customers c, LATERAL (SELECT c.id AS n) x ORDER BY 1 LIMIT 1)",
        "(SELECT count(*) FROM (SELECT city FROM customers GROUP BY ROLLUP (city)) r)",
        "round(avg(total) OVER ()::numeric, 2)",
        "round(stddev(total) OVER (), 2)",
        "greatest(id, 3) || '-' || lpad(id::text, 3, '0') || split_part('a-b', '-', 2)",
        "date_bin('7 days', shipped, '2024-01-01')::date",
        "(SELECT sum(total) FROM orders GROUP BY customer ORDER BY sum DESC LIMIT 1)",
        "width_bucket(total, 0, 100, 4)",
        "id = ANY (ARRAY[1, 2])",
        "log(total)::numeric(9, 3)",
    ],
    "mysql": [
        "date_format(placed, '%Y-%m')",
        "date_format(placed, '%x-%v %b %M %W %a %e %c %j %U %u')",
        "date_format(shipped, '%H:%i:%s %h %p %T')",
        "concat(year(placed), '-Q', quarter(placed))",
        "month(placed) + day(placed) + dayofweek(placed) + weekday(placed) + week(placed, 1)",
        "concat(monthname(placed), dayname(placed), yearweek(placed), hour(shipped))",
        "extract(year_month FROM placed)",
        "datediff(shipped, placed)",
        "timestampdiff(hour, placed, shipped)",
        "date_add(placed, INTERVAL 1 MONTH)",
        "placed - INTERVAL id DAY",
        "date_sub(curdate(), INTERVAL 30 DAY) > placed AND now() > placed",
        "last_day(placed)",
        "date(shipped)",
        "to_days(placed)",
        "str_to_date('01/02/2024', '%d/%m/%Y')",
        "if(total > 10, 'big', ifnull(NULL, 'small'))",
        "(SELECT group_concat(DISTINCT name ORDER BY name SEPARATOR '; ') FROM customers)",
        "(SELECT count(*) FROM (SELECT city FROM customers GROUP BY city WITH ROLLUP) r)",
        "cast(total AS SIGNED) + id DIV 2 + truncate(total, 1)",
        "format(total, 1)",
        "substring_index('a-b', '-', 1)",
    ],
    "sqlite": [
        "strftime('%Y-%m', placed)",
        "strftime('%W %w %j %H:%M', shipped)",
        "strftime('%Y-%m', placed, '+1 month')",
        "(cast(strftime('%m', placed) AS INTEGER) + 2) / 3",
        "date(placed, 'start of month', '+1 month', '-1 day')",
        "date(shipped)",
        "datetime(shipped, '+2 hours')",
        "round(julianday(shipped) - julianday(placed), 2)",
        "placed < date('now', '-30 days') AND placed < current_date",
        "iif(total > 10, 'big', ifnull(NULL, 'small'))",
        "count(*) FILTER (WHERE total > 10) OVER ()",
        "(SELECT group_concat(name, '; ') FROM customers)",
        "printf('%.1f', total) || max(id, 3) || min(id, 3)",
        "cast(total AS REAL) / 4",
        "mod(total, 2)",
    ],
}
BY_KEY = [
    "SELECT id, name FROM customers GROUP BY id ORDER BY id",
    "SELECT c.id, name, sum(total) FROM customers c JOIN orders o ON o.customer = c.id"
    " GROUP BY c.id HAVING c.name <> 'Bo' ORDER BY c.city, c.id",
    "SELECT c.id, upper(c.name), count(*) FROM orders JOIN customers c ON customer = c.id"
    " GROUP BY 1 ORDER BY 1",
    "SELECT id AS number, city FROM customers GROUP BY number ORDER BY 1",
    "SELECT o.*, count(*) FROM orders o, customers GROUP BY o.id ORDER BY o.id",
]


def overlay(dialect, **keys):
    source = {
        "sql": "shop.sql",
        "dialect": dialect,
        "url": "${SHOP_URL}",
        "free_query": True,
        "tables": {"customers": {"hide": ["pin"], "where": {"gone": 0}}},
    }
    return {"name": "shop", "prefix": "", "listing": "search", "sources": {"db": source | keys}}


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    """`plain` runs SQL on copies of the tables that hold only the rows within reach."""
    dialect, folder = DIALECTS[request.param], tmp_path_factory.mktemp("business")
    with ExitStack() as stack:
        if dialect == "sqlite":
            connection = stack.enter_context(closing(sqlite3.connect(folder / "shop.db")))
            connection.executescript(DDL + ROWS)
            url, keys = f"sqlite:///{(folder / 'shop.db').as_posix()}", {}
        else:
            database = stack.enter_context(getattr(databases, request.param)())
            database.run(DDL + ROWS)
            database.run("ANALYZE" if dialect == "postgres" else "ANALYZE TABLE events")
            connection = stack.enter_context(database.connect())
            url, keys = database.url, {"max_examined_rows": 3_000_000}

        def plain(sql):
            with closing(connection.cursor()) as cursor:
                cursor.execute("BEGIN")
                try:
                    cursor.execute("DELETE FROM customers WHERE gone = 1")
                    cursor.execute(sql)
                    return cursor.fetchall()
                finally:
                    cursor.execute("ROLLBACK")

        server = build(folder, overlay(dialect, **keys), {"shop.sql": DDL})
        session = stack.enter_context(serve(server, env={"SHOP_URL": url}))
        session.dialect, session.plain = dialect, plain
        yield session


def comparable(value):
    try:
        return Decimal(str(int(value) if isinstance(value, bool) else value))
    except InvalidOperation:
        return str(value).replace("T", " ")


def differences(shop, statements):
    found = []
    for sql in statements:
        result = shop.call("free_query", {"sql": sql})
        expected = [list(map(comparable, row)) for row in shop.plain(sql)]
        assert expected
        if [list(map(comparable, row.values())) for row in result.get("data", ())] != expected:
            found.append((sql, result.get("error") or result["data"][:2], expected[:2]))
    return found


def test_ordinary_sql_gives_what_the_database_gives(shop):
    own = [f"SELECT {value} AS v FROM orders ORDER BY id" for value in OWN[shop.dialect]]
    assert differences(shop, EVERYWHERE + own) == []


def test_grouping_by_a_key_allows_its_other_columns(shop):
    assert differences(shop, BY_KEY) == []
    rows = shop.data("free_query", {"sql": "SELECT * FROM customers GROUP BY id ORDER BY id"})
    assert [row["id"] for row in rows] == [1, 2, 3] and "pin" not in rows[0]


@only("postgres")
def test_grouping_by_another_column_allows_no_more(shop):
    for sql in (
        "SELECT city, name FROM customers GROUP BY city",
        "SELECT c.name FROM customers c, orders o GROUP BY o.id",
        "SELECT id, name FROM customers GROUP BY ROLLUP (id)",
    ):
        assert "GROUP BY" in shop.error("free_query", {"sql": sql})["message"]


@only("postgres", "mysql")
def test_a_query_over_the_estimate_is_refused(shop):
    for sql in (
        "SELECT count(*) FROM events a, events b",
        "SELECT count(*) FROM events a JOIN events b ON a.kind + a.id < b.kind",
        "SELECT sum((SELECT count(*) FROM events b WHERE b.kind < a.id)) FROM events a",
        "WITH p AS (SELECT DISTINCT a.id + b.id AS s FROM events a, events b) SELECT max(s) FROM p",
    ):
        error = shop.error("free_query", {"sql": sql})
        assert error["code"] == "forbidden" and "3,000,000 rows" in error["message"], sql
    for sql in (
        "SELECT count(*) AS n FROM events a JOIN events b ON a.id = b.id",
        "SELECT count(*) AS n FROM events a JOIN customers c ON c.id = 1 + a.kind % 3",
        "SELECT count((SELECT kind FROM events b WHERE b.id = a.id)) AS n FROM events a",
    ):
        assert shop.call("free_query", {"sql": sql}) == {"data": [{"n": 2000}]}


@only("sqlite")
def test_search_mode_lists_it_with_what_a_query_needs(shop):
    tools = shop.tools()
    assert {"free_query", "describe_tables"} <= tools.keys() and "orders_list" not in tools
    description = tools["free_query"].description
    assert "SQLite" in description and "customers(id, name, city, gone)" in description


@pytest.mark.parametrize("dialect", ["sqlite", "oracle", "tsql", "postgres"])
def test_the_build_says_where_the_limit_cannot_hold(tmp_path, dialect):
    files = {"shop.mcpgen.yaml": overlay(dialect, max_examined_rows=10), "shop.sql": DDL}
    write_files(tmp_path, files)
    output = mcpgen("build", tmp_path / "shop.mcpgen.yaml", "-o", tmp_path / "out").output
    assert ("no-estimate" in output) == (dialect != "postgres")
