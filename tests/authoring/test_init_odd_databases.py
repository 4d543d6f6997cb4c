"""`init`, `build` and a call, on databases with rare types, old encodings and narrow accounts."""

import json
from pathlib import Path

import pytest

from mcpgen.runtime.common.errors import ToolError
from tests.authoring.steps import succeed
from tests.sql.direct import Direct, read
from tests.support import mcpgen
from tests.support.databases import PASSWORD, USER, mariadb, mysql, postgres

pytestmark = pytest.mark.usefixtures("project")
POSTGRES_TYPES = {
    "int2vector": "1 2",
    "tid": "(0,1)",
    "xid8": "7",
    "pg_lsn": "16/B374D848",
    "regclass": "pg_class",
    "jsonpath": '$."a"',
    "tsquery": "'a'",
    "macaddr8": "08:00:2b:01:02:03:04:05",
    "cidr": "10.0.0.0/8",
    "bit varying(3)": "101",
    '"char"': "x",
    "name": "x",
    "xml": "<a/>",
    "pair": "(1,a)",
    "floatrange": "[1,2)",
    "floatmultirange": "{[1,2)}",
    "ltree": "a.b",
    "cube": "(1, 2)",
    "hstore": '"a"=>"b"',
    "interval day to second(3)": "P1D",
    "pair[]": ["(1,a)"],
    "box[]": ["(1,1),(0,0)"],
    "ltree[]": ["a.b"],
    "tsvector[]": ["'a'"],
}


def source(url, **options):
    """The schema that `init` saves, with a backend on it."""
    succeed("init", url, "--name", "shop")
    ddl = Path("specs/shop/schema.sql").read_text(encoding="utf-8")
    return Direct(Path("direct").absolute(), ddl, url=url, **options)


def test_no_postgres_type_takes_its_table_down():
    columns = ", ".join(f"c{index} {name}" for index, name in enumerate(POSTGRES_TYPES))
    texts = (f'{{"{v[0]}"}}' if isinstance(v, list) else v for v in POSTGRES_TYPES.values())
    with postgres() as database:
        database.run(f"""
            CREATE EXTENSION ltree; CREATE EXTENSION cube; CREATE EXTENSION hstore;
            CREATE TYPE pair AS (n int, t text); CREATE TYPE floatrange AS RANGE (subtype = float8);
            CREATE TABLE odd (id int PRIMARY KEY, {columns}); CREATE VIEW seen AS SELECT * FROM odd;
            INSERT INTO odd VALUES (1, {", ".join(f"$v${text}$v$" for text in texts)})""")
        shop = source(database.url)
        for operation in ("odd.list", "seen.list"):
            (row,) = shop.send(operation, {}).data
            assert list(row.values()) == [1, *POSTGRES_TYPES.values()]
        for wrong in (database.url + "x", database.url + "?options=-c%20colour=red"):
            with pytest.raises(ToolError, match=r"shopx|colour") as raised:
                Direct(Path("direct").absolute(), "CREATE TABLE t (a int)", url=wrong).send(
                    "t.count", {}
                )
            assert raised.value.code == "not_configured"


def test_a_sql_ascii_database():
    with postgres("SQL_ASCII") as database:
        database.run(r"""
            CREATE TABLE 城市 (名 text PRIMARY KEY, doc json);
            INSERT INTO 城市 VALUES ('上海', '"é"');
            CREATE TABLE old (id int PRIMARY KEY, word text, doc json);
            INSERT INTO old SELECT 1, word, to_json(word)
            FROM convert_from('\x636166e9', 'SQL_ASCII') word""")
        shop = source(database.url)
        assert shop.send("城市.get", {"名": "上海"}).data == {"名": "上海", "doc": "é"}
        assert shop.send("old.list", {"fields": ["id"]}).data == [{"id": 1}]
        with pytest.raises(ToolError, match="client_encoding=") as raised:
            shop.send("old.list", {})
        assert raised.value.code == "not_configured"
        ddl = "CREATE TABLE old (id int PRIMARY KEY, word text, doc json)"
        named = Direct(Path("named").absolute(), ddl, url=f"{database.url}?client_encoding=WIN1252")
        found = named.send("old.list", {"where": {"word": "café"}}).data
        assert found == [{"id": 1, "word": "café", "doc": "café"}]
        database.run(r"UPDATE old SET word = convert_from('\xc9cfbaa3', 'SQL_ASCII'), doc = NULL")
        named = Direct(Path("named").absolute(), ddl, url=f"{database.url}?client_encoding=EUC_CN")
        assert named.send("old.list", {"where": {"word": "上海"}}).data[0]["word"] == "上海"
        database.run(r"DROP TABLE 城市; COMMENT ON TABLE old IS E'caf\xe9'")
        assert "client_encoding=" in mcpgen("init", database.url, "--name", "other").output
        succeed("init", f"{database.url}?client_encoding=LATIN1", "--name", "other")
        assert "café" in Path("specs/other/schema.sql").read_text(encoding="utf-8")


def test_an_account_that_may_only_select():
    with mariadb() as database:
        database.run(f"""
            CREATE TABLE people (id int PRIMARY KEY, pin text, ip INET6, code UUID);
            CREATE TABLE `pay %` (id int, amount decimal(9,2), secret text);
            INSERT INTO people (id, pin, ip) VALUES (1, '1234', '::1');
            INSERT INTO `pay %` VALUES (1, 2, 'x'); CREATE VIEW pins AS SELECT id, pin FROM people;
            REVOKE ALL ON shop.* FROM {USER}; GRANT SELECT ON people TO {USER};
            GRANT SELECT ON pins TO {USER}; GRANT SELECT (id, amount) ON `pay %` TO {USER}""")
        shop = source(database.url, tables={"people": {"hide": ["pin"]}})
        assert shop.send("people.list", {}).data == [{"id": 1, "ip": "::1", "code": None}]
        assert shop.send("pins.list", {}).data == [{"id": 1}]
        assert shop.send("pay %.list", {}).data == [{"id": 1, "amount": "2.00"}]
        for url in (f"{database.url}?ssl-mode=REQUIRED", f"{database.url}?ssl-mode=VERIFY_CA"):
            with pytest.raises(ToolError, match=r"SSL|certificate") as raised:
                Direct(Path("tls").absolute(), "CREATE TABLE t (a int)", url=url).send(
                    "t.count", {}
                )
            assert raised.value.code == "not_configured"
    filtered = read(Path("specs/shop/schema.sql"), tables={"people": {"where": {"id": 1}}})
    assert "pins.list" not in filtered.operations
    assert [warning.code for warning in filtered.warnings] == ["unknown-query"]


@pytest.mark.live
def test_mysql_vectors_and_tls():
    queries = {
        "near": "SELECT spot FROM notes",
        "cipher": "SHOW SESSION STATUS LIKE 'Ssl_cipher'",
    }
    with mysql() as database:
        database.run("CREATE TABLE notes (id int PRIMARY KEY, spot VECTOR(3), place POINT)")
        shop = source(database.url, queries=queries, free_query=True)
        row = {"id": 1, "spot": "[0.1,-2.5,3.0]", "place": None}
        assert shop.send("notes.create", row).data == row
        assert shop.send("near", {}).data == [{"spot": row["spot"]}]
        assert shop.send("free_query", {"sql": "SELECT * FROM notes"}).data == [row]
        succeed("build")
        called = succeed(
            "call", "generated/shop", "shop_notes_list", env={"SHOP_PASSWORD": PASSWORD}
        )
        assert json.loads(called.stdout) == {"data": [row]}

        def cipher(options):
            url, ddl = f"{database.url}?{options}", "CREATE TABLE t (a int)"
            tls = Direct(Path("tls").absolute(), ddl, url=url, queries=queries)
            return tls.send("cipher", {}).data[0]["Value"]

        authority = f"ssl-ca={database.folder}/data/ca.pem"
        assert not cipher("ssl-mode=DISABLED")
        for options in (
            "ssl-mode=REQUIRED",
            "ssl_disabled=false",
            f"sslMode=verify_ca&{authority}",
        ):
            assert cipher(options)
        for options in ("ssl-mode=VERIFY_CA", f"ssl-mode=VERIFY_IDENTITY&{authority}"):
            with pytest.raises(ToolError, match="certificate") as raised:
                cipher(options)
            assert raised.value.code == "not_configured"


def test_a_vector_index_is_no_column():
    ddl = (
        "CREATE TABLE t (`vector` vector(2) NOT NULL, VECTOR KEY `v` (`vector`) M=8) ENGINE=InnoDB"
    )
    (column,) = read(Path("schema.sql").absolute(), ddl).tables["t"].columns
    assert (column.name, column.type) == ("vector", "vector(2)")
