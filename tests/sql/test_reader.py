"""DDL as the tools dump it, and the overlay's SQL keys."""

import sqlite3
from contextlib import closing

import pytest

from mcpgen.diagnostics import InputError
from tests.sql.direct import read
from tests.support import CORPUS, mcpgen, needs_corpus, write_files

DUMPS = {
    "postgres": """
        SET search_path = sales, pg_catalog;
        CREATE DOMAIN money2 AS numeric(10, 2) CHECK (VALUE > 0);
        CREATE TABLE Orders (id integer NOT NULL, line smallint, total sales.money2 DEFAULT 0,
            note character varying(20) COLLATE pg_catalog."C") PARTITION BY RANGE (id);
        ALTER TABLE ONLY sales.orders ADD CONSTRAINT k PRIMARY KEY (id, line);
        COMMENT ON TABLE orders IS '订单';
        COMMENT ON COLUMN sales.orders.note IS 'it''s; fine';
        CREATE MATERIALIZED VIEW v AS SELECT o.total AS sum FROM orders o WITH NO DATA;
    """,
    "mysql": r"""
        /*!40101 SET NAMES utf8 */;
        /*!50001 CREATE VIEW `v` AS SELECT 1 AS `sum`*/;
        CREATE TABLE `orders` (`id` int(11) unsigned NOT NULL, # no key yet
          `line` tinyint, `total` decimal(10,2) DEFAULT '0.00', `old` text,
          KEY `i` (`old`(10)) USING BTREE) ENGINE=InnoDB COMMENT='订单';
        ALTER TABLE `orders` ADD PRIMARY KEY (`id`,`line`),
          CHANGE `old` `note` varchar(20) CHARACTER SET utf8 COMMENT 'it\'s; fine';
        /*!50001 DROP VIEW IF EXISTS `v`*/;
        /*!50001 CREATE ALGORITHM=UNDEFINED */
        /*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
        /*!50001 VIEW `v` AS select `orders`.`total` AS `sum` from `orders` */;
    """,
    "oracle": """
        prompt Creating the user's tables
        BEGIN EXECUTE IMMEDIATE 'CREATE TABLE "SALES"."ORDERS" ("ID" NUMBER(10,0),
          "LINE" NUMBER(*,0), "TOTAL" NUMBER(10,2) DEFAULT 0) PCTFREE 10 STORAGE(INITIAL 64K)'; END;
        /
        alter table SALES.ORDERS add (NOTE VARCHAR2(20 CHAR));
        ALTER TABLE "SALES"."ORDERS" MODIFY ("ID" NOT NULL ENABLE);
        alter table SALES.ORDERS add constraint K primary key (ID, LINE) using index tablespace U;
        COMMENT ON TABLE "SALES"."ORDERS"  IS '订单';
        comment on column SALES.ORDERS.note is q'[it's; fine]';
        CREATE OR REPLACE FORCE EDITIONABLE VIEW "SALES"."V" ("SUM") AS
          SELECT total FROM orders WITH READ ONLY;
    """,
    "tsql": """
        IF NOT EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID(N'[sales].[orders]'))
        BEGIN
        CREATE TABLE [sales].[orders]([id] [int] IDENTITY(1,1) NOT NULL, [line] [smallint],
          [total] [decimal](10, 2) NULL, [note] [nvarchar](20) NULL,
          CONSTRAINT [k] PRIMARY KEY CLUSTERED ([id] ASC, [line] ASC) WITH (PAD_INDEX = OFF)
        ) ON [PRIMARY]
        END
        GO
        ALTER TABLE [sales].[orders] ADD  CONSTRAINT [d]  DEFAULT ((0)) FOR [total]
        GO
        EXEC sp_addextendedproperty 'MS_Description', N'订单', 'SCHEMA', 'sales', 'TABLE', 'orders'
        EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'it''s; fine',
          @level0type=N'SCHEMA', @level0name=N'sales', @level1type=N'TABLE', @level1name=N'orders',
          @level2type=N'COLUMN', @level2name=N'note'
        GO
        EXEC dbo.sp_executesql @statement = N'CREATE VIEW v AS SELECT sum = total FROM sales.orders'
        GO
    """,
}
CORPUS_COUNTS = {  # Dialect, tables, their columns, keyed tables, column comments, views.
    "chinook-sqlite-with-data": ("sqlite", 11, 64, 11, 0, 0),
    "mall-navicat-mysql": ("mysql", 76, 669, 75, 377, 0),
    "northwind-tsql": ("tsql", 13, 88, 13, 0, 16),
    "oracle-hr": ("oracle", 7, 35, 7, 35, 1),
    "oracle-sh": ("oracle", 9, 136, 7, 81, 3),
    "pagila-pgdump": ("postgres", 71, 479, 16, 0, 8),
    "pterodactyl-mysqldump": ("mysql", 35, 332, 30, 2, 0),
    "ruoyi-mysql": ("mysql", 20, 226, 20, 226, 0),
    "sakila-mysql": ("mysql", 16, 89, 16, 0, 7),
    "sakila-oracle": ("oracle", 16, 89, 16, 0, 5),
    "sakila-postgres": ("postgres", 21, 123, 15, 0, 7),
    "sakila-sqlite": ("sqlite", 16, 89, 16, 0, 5),
    "snailjob-oracle": ("oracle", 23, 289, 23, 289, 0),
    "snailjob-tsql": ("tsql", 23, 289, 23, 289, 0),
}
PLAIN = "CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, pin TEXT);\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "é a.sql"


@pytest.mark.parametrize("dialect", DUMPS)
def test_each_tools_dump(path, dialect):
    found = read(path, DUMPS[dialect])
    orders = found.tables["orders"]
    assert (found.dialect, found.warnings) == (dialect, [])
    assert (orders.key, orders.comment) == (("id", "line"), "订单")
    assert orders.schema == (None if dialect == "mysql" else "sales")
    assert [(c.name, c.kind, c.length, c.scale, c.has_default) for c in orders.columns] == [
        ("id", "integer", None, None, False),
        ("line", "integer", None, None, False),
        ("total", "decimal", None, 2, True),
        ("note", "text", 20, None, False),
    ]
    assert orders.columns[3].comment == "it's; fine"
    assert [(column.name, column.scale) for column in found.tables["v"].columns] == [("sum", 2)]
    assert [key for key in found.operations if key.startswith("v.")] == ["v.list", "v.count"]


@pytest.mark.parametrize("dialect", DUMPS)
def test_a_dump_saved_another_way_is_the_same(path, dialect):
    text = DUMPS[dialect]
    other = text.replace("\n", "\r\n").replace("        ", "\t")
    for word in ("CREATE TABLE", "ALTER TABLE", "PRIMARY KEY", "DEFAULT", "GO", "COMMENT"):
        other = other.replace(word, word.lower())
    assert read(path, other.encode("utf-16")).tables == read(path, text).tables


@needs_corpus
@pytest.mark.parametrize("name", CORPUS_COUNTS)
def test_corpus(name):
    found = read(CORPUS / "sql" / f"{name}.sql")
    tables = [table for table in found.tables.values() if not table.view]
    columns = [column for table in tables for column in table.columns]
    assert CORPUS_COUNTS[name] == (
        found.dialect,
        len(tables),
        len(columns),
        sum(bool(table.key) for table in tables),
        sum(bool(column.comment) for column in columns),
        len(found.tables) - len(tables),
    )
    assert not found.warnings and all(column.kind != "unknown" for column in columns)


def test_a_table_that_cannot_be_read_is_reported(path):
    found = read(path, f"CREATE TABLE broken (a int, b decimal(1;\n{PLAIN}")
    assert list(found.tables) == ["customers"]
    assert [(each.key, each.location.line) for each in found.spec.skipped] == [("broken", 1)]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [(f"{PLAIN}\nSELECT 'a;", "bad-sql", 3), ("SELECT 1", "no-operations", None)],
)
def test_unusable_scripts(path, text, code, line):
    with pytest.raises(InputError) as raised:
        read(path, text)
    assert [(each.code, each.location.line) for each in raised.value.findings] == [(code, line)]


def test_a_repeated_name_keeps_its_schema(path):
    text = "CREATE TABLE a.t (id int PRIMARY KEY); CREATE TABLE b.t (x int REFERENCES a.t);"
    assert read(path, text).tables["b.t"].columns[0].references == ("a.t", "id")


def test_a_partition_takes_its_parents_rules(path):
    text = f"{PLAIN}CREATE TABLE part PARTITION OF customers FOR VALUES IN (1);"
    rules = {"customers": {"hide": "pin", "where": {"name": "x"}}}
    found = read(path, text, dialect="postgres", tables=rules)
    assert [column.name for column in found.tables["part"].visible] == ["id", "name"]
    assert found.spec.settings.filters["part"] == {"name": "x"}


def test_a_computed_column_is_as_hidden_as_its_source(path):
    text = "CREATE TABLE t (pin TEXT, a TEXT AS (substr(pin, 2)), n INT, b INT AS (n + 1))"
    found = read(path, text, tables={"t": {"hide": "pin"}})
    assert [column.name for column in found.tables["t"].visible] == ["n", "b"]


def test_a_database_file_is_a_spec(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"{PLAIN} CREATE VIRTUAL TABLE docs USING fts5(a, tokenize=porter)")
    found = read(path)
    assert {key: len(table.columns) for key, table in found.tables.items()} == {
        "customers": 3,
        "docs": 1,
    }
    assert (found.spec.url, found.spec.uses_overlay_folder) == (
        "${DB_URL:-sqlite:///é a.sql}",
        True,
    )


def test_the_url_names_the_driver(path):
    spec = read(path, PLAIN, url="${X:-oracle://127.0.0.1/x}").spec
    assert spec.requirements == ("oracledb>=3",)


@pytest.mark.parametrize(
    ("sql", "risk"),
    [
        ("WITH c AS (SELECT 'delete') SELECT now() FROM c UNION SELECT 1; -- note", "read"),
        ("SELECT * INTO u FROM customers", "write"),
        ("SELECT * FROM customers FOR UPDATE", "write"),
        ("SELECT nextval('s')", "write"),
        ("SELECT * FROM archive_all()", "write"),
        ("CALL tidy()", "write"),
        ("EXPLAIN ANALYZE DELETE FROM customers", "write"),
        ("UPDATE customers SET name = ''", "write"),
        ("WITH d AS (DELETE FROM customers RETURNING *) SELECT * FROM d", "danger"),
        ("TRUNCATE customers", "danger"),
    ],
)
def test_a_querys_risk(path, sql, risk):
    found = read(path, PLAIN, dialect="postgres", queries={"q": sql})
    assert found.operations["q"].guess.risk == risk


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("tables:\n      custmers: {}", [":6:", "did you mean 'customers'"]),
        ("tables:\n      customers:\n        hide: [pinn]", [":7:", "did you mean 'pin'"]),
        ("tables:\n      customers:\n        where: {id: x}", [":7:", "whole number"]),
        (
            "queries:\n      q:\n        sql: SELECT :cty\n        params: {city: }",
            [":7:", "'city'"],
        ),
        ("queries:\n      q: SELECT 1; SELECT 2", [":6:", "one statement"]),
        ("seed: rows.sql", ["rows.sql:2:", "no such table: nobody"]),
    ],
)
def test_overlay_mistakes_are_named(tmp_path, keys, expected):
    overlay = f"name: x\nsources:\n  db:\n    sql: a.sql\n    {keys}\n"
    rows = "SELECT 1;\nINSERT INTO nobody VALUES (1);"
    write_files(tmp_path, {"x.mcpgen.yaml": overlay, "a.sql": PLAIN, "rows.sql": rows})
    result = mcpgen("build", tmp_path / "x.mcpgen.yaml", "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert all(part in result.output for part in expected), result.output
