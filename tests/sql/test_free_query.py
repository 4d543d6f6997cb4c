"""What `free_query` refuses before any database sees it, and what it sends."""

import pytest

from mcpgen.runtime.common.errors import ToolError
from tests.sql.direct import Direct

DDL = "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), phone VARCHAR(9), pin INT, org INT);"
RULES = {"t": {"hide": ["pin"], "where": {"org": {"caller": "claims.org.id"}}}}
ANYWHERE = [
    "DELETE FROM t",
    "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
    "SELECT * INTO u FROM t",
    "SELECT * FROM t FOR UPDATE",
    "SELECT nextval('s')",
    "SELECT * FROM own_function()",
    "SELECT own.lower(name) FROM t",
    "SELECT 1; SELECT 2",
    "EXPLAIN ANALYZE DELETE FROM t",
    "SELECT * FROM information_schema.columns",
    "SELECT pin FROM t",
    "SELECT id FROM t WHERE t.pin > 1",
    "SELECT phone AS p FROM t",
    "SELECT substring(phone, 1, 3) FROM t",
    "SELECT id FROM t WHERE phone LIKE '1%'",
    "SELECT id FROM t ORDER BY phone",
    "SELECT :org",
    "SELECT 'unclosed",
    "-- nothing",
    "SELECT " + "(" * 3000 + "1" + ")" * 3000,
]
REFUSED = {
    "postgres": [
        "SELECT query_to_xml('select pin from t', true, true, '')",
        "SELECT ('select 1').ts_stat",
        "SELECT f.ts_stat, 1 AS ts_stat FROM unnest(ARRAY['select 1']) f",
        "SELECT set_config('transaction_read_only', 'off', true)",
        "SELECT NULL::t",
        "SELECT date_trunc('day'', now()), (SELECT a FROM other), date_trunc(''day', now())",
        "SELECT 't'::regclass",
        "SELECT * FROM pg_stats",
        "SELECT * FROM ROWS FROM (own_function())",
        "SELECT * FROM (TABLE pg_class) c",
    ],
    "mysql": [
        "SELECT load_file('a')",
        "SELECT id FROM t INTO OUTFILE 'a'",
        "SELECT @a := 1",
        "SELECT /*+ MAX_EXECUTION_TIME(0) */ 1",
        "SELECT * FROM t LOCK IN SHARE MODE",
    ],
    "sqlite": [
        "SELECT * FROM sqlite_master",
        "SELECT * FROM pragma_table_info('t')",
        "SELECT 1 AS other WHERE 1 IN other",
        'SELECT "pin" FROM t',
        "PRAGMA query_only = 0",
    ],
    "oracle": [
        "SELECT s.nextval FROM dual",
        "SELECT own AS own FROM t",
        "SELECT own.f AS f FROM t own",
        "SELECT * FROM t@elsewhere",
        "SELECT dbms_xmlgen.getxml('select pin from t') FROM dual",
    ],
    "tsql": [
        "SELECT NEXT VALUE FOR s",
        "SELECT * FROM OPENQUERY(s, 'select 1')",
        "SELECT * FROM other.dbo.t",
        "SELECT '%(org)s' FROM t",
    ],
}
FENCES = {
    "postgres": "(SELECT {} OFFSET 0) AS t",
    "mysql": "(SELECT {} LIMIT 18446744073709551614) AS t",
    "sqlite": "(SELECT {} LIMIT -1 OFFSET 0) AS t",
    "oracle": "(SELECT {} AND ROWNUM > 0) t",
    "tsql": "(SELECT TOP 9223372036854775807 {}) AS [t]",
}


@pytest.fixture(params=REFUSED)
def source(request, tmp_path):
    options = {"dialect": request.param, "free_query": True, "tables": RULES}
    return request.param, Direct(tmp_path, DDL, masked=["phone"], **options)


def test_refusals(source):
    dialect, direct = source
    passed = []
    for sql in ANYWHERE + REFUSED[dialect]:
        try:
            passed.append(direct.preview("free_query", {"sql": sql})["sql"])
        except ToolError as error:
            assert error.code in ("forbidden", "invalid_arguments")
    assert passed == []


def test_a_table_becomes_what_the_overlay_allows_of_it(source):
    dialect, direct = source
    allowed = "t.id, t.name, '[masked]' AS phone, t.org FROM t WHERE t.org = :org"
    assert direct.preview("free_query", {"sql": "select * from t /* a */"}) == {
        "sql": "SELECT * FROM " + FENCES[dialect].format(allowed),
        "parameters": {"org": 7},
    }


def test_a_bare_word_starts_no_statement_on_sql_server(tmp_path):
    direct = Direct(tmp_path, DDL, dialect="tsql", free_query=True)
    assert direct.preview("free_query", {"sql": "SELECT 1 DELETE"})["sql"] == "SELECT 1 AS [DELETE]"


def test_ordinary_reads_pass(source):
    _, direct = source
    sql = """
        WITH c AS (SELECT org, count(*) AS n FROM t GROUP BY org)
        SELECT a.phone, upper(coalesce(name, '')) AS u, trunc(a.id),
               row_number() OVER (ORDER BY a.id) AS r
        FROM t a LEFT JOIN c ON c.org = a.org
        WHERE EXISTS (SELECT 1 FROM t b WHERE b.id < a.id) ORDER BY u"""
    assert direct.preview("free_query", {"sql": sql})["sql"].count("FROM t WHERE t.org = :") == 3


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("oracle", "SELECT TRUNC(SYSDATE, 'IW'), ADD_MONTHS(SYSDATE, -1), NVL(1, 2) FROM dual"),
        ("oracle", "SELECT 'EXCEPT' FROM dual MINUS SELECT TO_CHAR(SYSDATE, 'YYYY-MM') FROM dual"),
        ("oracle", "SELECT RANK() OVER (ORDER BY 1) FROM dual FETCH FIRST 5 ROWS ONLY"),
        ("tsql", "SELECT DATENAME(quarter, GETDATE()), DATEPART(QUARTER, GETDATE())"),
        ("tsql", "SELECT TOP 5 CONVERT(CHAR(7), DATEADD(MONTH, -1, GETDATE()), 126)"),
    ],
)
def test_business_sql_is_sent_as_typed_where_no_database_can_check_it(tmp_path, dialect, sql):
    direct = Direct(tmp_path, DDL, dialect=dialect, free_query=True)
    assert direct.preview("free_query", {"sql": sql})["sql"] == sql


def doubling(levels):
    ctes = (f"c{n + 1} AS (SELECT *, * FROM c{n})" for n in range(levels))
    return f"WITH c0 AS (SELECT id FROM t), {', '.join(ctes)} SELECT 1 FROM c{levels}"


@pytest.mark.parametrize(
    "sql",
    [
        doubling(40),
        "SELECT t.id FROM t" + " JOIN t" * 40,
        "SELECT " + "date(" * 40 + "1" + ")" * 39,
        " UNION ".join(["SELECT id FROM t"] * 1200),
    ],
    ids=["doubling", "joins", "calls", "unions"],
)
def test_sql_that_would_take_for_ever_to_check_is_refused(tmp_path, sql):
    source = Direct(tmp_path, DDL, dialect="postgres", free_query=True)
    with pytest.raises(ToolError, match="simplify it"):
        source.preview("free_query", {"sql": sql})
