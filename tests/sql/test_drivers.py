"""URLs, and the two databases that cannot run here.

Their SQL is compared as text. Their connections are mocks that have only what the installed
driver's own classes have, and SQL Server's values go through the driver's own quoting.
"""

import array
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal
from types import SimpleNamespace
from unittest.mock import create_autospec

import msgspec
import oracledb
import pymssql
import pytest
import sqlalchemy as sa

from mcpgen.runtime.backends.sql.engines import engine_for
from mcpgen.runtime.backends.sql.engines.oracle import Oracle
from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.common.sql.address import reachable_dialects, resolve_address
from mcpgen.runtime.common.sql.connectors import CONNECTORS
from tests.sql.direct import Direct
from tests.support.serving import free_port

ORACLE = """CREATE TABLE "HR"."ORDERS" (id NUMBER(19) GENERATED AS IDENTITY PRIMARY KEY,
    "LEVEL" CHAR(4), "Total" NUMBER(10,2), 名称 NVARCHAR2(9), placed TIMESTAMP WITH TIME ZONE);"""
TSQL = """CREATE TABLE dbo.[Order Details] (id int IDENTITY(1,1) PRIMARY KEY, name nvarchar(9),
    price decimal(20,10), code varbinary(9), placed datetime2);"""


def connected(monkeypatch, dialect, connection):
    """Makes the engine's pool hand out this connection."""
    engine = engine_for(dialect)
    pooled = SimpleNamespace(dbapi_connection=connection, invalidate=connection.close)
    pool = SimpleNamespace(
        dialect=sa.create_engine(f"{engine.connector.scheme}://").dialect,
        raw_connection=lambda: pooled,
    )
    monkeypatch.setattr(engine, "opener", lambda *arguments: pool)


def oracle_connection(monkeypatch, columns, rows):
    connection = create_autospec(oracledb.Connection, instance=True, spec_set=True)
    cursor = connection.cursor.return_value = create_autospec(oracledb.Cursor, instance=True)
    cursor.description = columns
    cursor.fetchmany.side_effect = [rows, []]
    connected(monkeypatch, "oracle", connection)
    return connection, cursor


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("postgres://u:p@ss@127.0.0.1:5/d", "p@ss"),
        ("mysql+pymysql://u:p%40ss@127.0.0.1:5/d?note=a@b", "p@ss"),
        ("mssql://u:a/b#c?d:e@127.0.0.1:5/d", "a/b#c?d:e"),
        ("oracle://u:${DB_PASSWORD}@127.0.0.1:5/d", "1%40@/x?y=z"),
    ],
)
def test_passwords_in_urls(tmp_path, monkeypatch, url, password):
    monkeypatch.setenv("DB_PASSWORD", password)
    direct = Direct(tmp_path, ORACLE, url=url)
    direct.preview("orders.count", {})
    environment = direct.source.environment
    address = resolve_address(url, {}, environment.expand)
    assert (address.user, address.password) == ("u", password)
    assert (address.host, address.port, address.database) == ("127.0.0.1", 5, "d")
    assert password in environment.secrets and password not in repr(address)


@pytest.mark.parametrize("option", ["password", "sslpassword", "ssl_key_password"])
def test_a_secret_option_is_kept_out_of_messages(option):
    address = resolve_address(f"postgres://u@127.0.0.1/d?{option}=s3cret&sslmode=require", {}, str)
    assert address.passwords == {"s3cret"}


def test_a_variable_may_name_another_database_than_its_default():
    assert reachable_dialects("mariadb://u:${PASSWORD}@${HOST}/d") == ("mysql",)
    assert set(reachable_dialects("${DB_URL:-sqlite:///shop.db}")) == set(CONNECTORS)


def test_a_missing_url_or_driver_is_named(tmp_path, monkeypatch):
    with pytest.raises(ToolError, match="DB_URL is not set"):
        Direct(tmp_path, ORACLE).send("orders.count", {})
    monkeypatch.setitem(sys.modules, "oracledb", None)
    monkeypatch.delitem(vars(CONNECTORS["oracle"]), "driver", raising=False)
    with pytest.raises(ToolError, match='pip install "oracledb>=3"'):
        Direct(tmp_path, ORACLE, url="oracle://127.0.0.1/x").send("orders.count", {})


@pytest.mark.parametrize("scheme", ["oracle", "mssql"])
def test_the_real_driver_takes_our_settings(tmp_path, scheme):
    url = f"{scheme}://u:p@ssw0rd@127.0.0.1:{free_port()}/shop"
    with pytest.raises(ToolError, match=r"(?i)refused") as raised:
        Direct(tmp_path, ORACLE, url=url).send("orders.count", {})
    assert raised.value.code == "unavailable" and "ssw0rd" not in raised.value.message


def first_bytes(tmp_path, end):
    """What the real driver sends to the address in an Oracle URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        listener.settimeout(30)
        url = f"oracle://u:p@127.0.0.1:{listener.getsockname()[1]}{end}"
        threads.submit(Direct(tmp_path, ORACLE, url=url).send, "orders.count", {})
        with listener.accept()[0] as connection:
            listener.close()
            connection.settimeout(30)
            sent = connection.recv(9000)
            while sent[0] == 0 and b"(CONNECT_DATA" not in sent:  # It may come in two packets.
                sent += connection.recv(9000)
            return sent


@pytest.mark.parametrize(("end", "part"), [("/pdb", b"SERVICE_NAME=pdb"), ("?sid=xe", b"SID=xe")])
def test_an_oracle_urls_path_is_a_service(tmp_path, end, part):
    assert part in first_bytes(tmp_path, end)


def test_oracle_begins_with_a_tls_handshake_when_asked(tmp_path):
    assert first_bytes(tmp_path, "/pdb?protocol=tcps").startswith(b"\x16\x03")


@pytest.mark.parametrize(
    ("scheme", "option", "named"),
    [
        ("postgresql", "colour=red", "colour"),
        ("postgresql", "sslmode=strict", "sslmode"),
        ("postgresql", "connect_timeout=soon", "connect_timeout"),
        ("postgresql", "client_encoding=sql_ascii", "client_encoding"),
        ("mysql", "useSSL=true", "useSSL"),
        ("mysql", "ssl-mode=strict", "VERIFY_CA"),
        ("mysql", "ssl-mode=VERIFY_CA&ssl-ca=missing.pem", "No such file"),
        ("mysql", "connect_timeout=soon", "soon"),
        ("mysql", "charset=utf9", "charset"),
        ("oracle", "colour=red", "colour"),
        ("oracle", "protocol=udp", "udp"),
        ("mssql", "encrypt=true", "encrypt"),
        ("mssql", "encryption=strict", "encryption"),
        ("mssql", "tds_version=99", "99"),
    ],
)
def test_a_bad_option_is_no_outage(tmp_path, scheme, option, named):
    url = f"{scheme}://u:s3cret@127.0.0.1:{free_port()}/shop?{option}"
    with pytest.raises(ToolError, match=named) as raised:
        Direct(tmp_path, ORACLE, url=url).send("orders.count", {})
    assert (type(raised.value), raised.value.code) == (ToolError, "not_configured")


def test_oracles_reserved_words_and_national_text_in_a_preview(tmp_path):
    ddl = 'CREATE TABLE t ("FILE" NUMBER, "SIZE" NUMBER, "ROWS" NUMBER, note NVARCHAR2(9))'
    preview = Direct(tmp_path, ddl).preview("t.create", {"file": 1, "rows": 2, "note": "ab"})
    assert msgspec.json.decode(msgspec.json.encode(preview)) == {
        "sql": 'INSERT INTO t ("FILE", "ROWS", note) VALUES (:file_1, :rows_2, :note)',
        "parameters": {"file_1": "1", "rows_2": "2", "note": "ab"},
    }


def test_oracle_objects_and_vectors_become_json():
    numbers = create_autospec(oracledb.DbObject, instance=True)
    numbers.type.iscollection, numbers.aslist.return_value = True, [1, 2]
    shape = create_autospec(oracledb.DbObject, instance=True)
    shape.type.iscollection, shape.type.attributes = False, [SimpleNamespace(name="POINTS")]
    shape.POINTS = numbers
    assert Oracle().plain(shape) == {"points": [1, 2]}
    assert Oracle().plain(array.array("f", [0.5])) == [0.5]


def test_an_old_password_verifier_suggests_thick_mode():
    errors = sys.modules["oracledb.errors"]
    error = errors._create_exception(errors.ERR_UNSUPPORTED_VERIFIER_TYPE, verifier_type=0x939)
    assert "DPY-3015" in str(error) and "thick_mode" in CONNECTORS["oracle"].login_advice(error)


def test_oracle_reads(tmp_path, monkeypatch):
    row = (2**60, None, Decimal("19.9"), "张三", "2024-03-01T09:00:00.000000+08:00", 2**60)
    connection, cursor = oracle_connection(monkeypatch, [("X", None)] * 6, [row])
    source = Direct(tmp_path, ORACLE, url="oracle://127.0.0.1/x", null_as_empty=True)
    where = {"level": "A", "placed": {"gt": "2024-03-01T09:00:00-05:00"}}
    assert source.send("orders.list", {"where": where}).data == [
        {"id": str(2**60), "level": "", "Total": "19.90", "名称": "张三", "placed": row[4]}
    ]
    (begin,), (sql, parameters) = (call.args for call in cursor.execute.call_args_list)
    assert begin == "SET TRANSACTION READ ONLY" and 0 < connection.call_timeout <= 30_000
    assert " ".join(sql.split()) == (
        'SELECT hr.orders.id, hr.orders."LEVEL", hr.orders."Total", hr.orders."名称", '
        """TO_CHAR(hr.orders.placed, 'YYYY-MM-DD"T"HH24:MI:SS.FFTZH:TZM') AS "TO_CHAR_1", """
        'hr.orders.id AS page_key_0 FROM hr.orders WHERE hr.orders."LEVEL" = '
        "CAST(:level_1 AS CHAR(2000)) AND hr.orders.placed > "
        """TO_TIMESTAMP_TZ(:placed, 'YYYY-MM-DD"T"HH24:MI:SS.FF9 TZH:TZM') """
        "ORDER BY hr.orders.id FETCH FIRST 3 ROWS ONLY"
    )
    assert parameters == {"level_1": "A", "placed": "2024-03-01T09:00:00.0 -05:00"}
    connection.commit.assert_not_called()


def test_oracle_fetches_numbers_and_lobs_exactly():
    cursor = create_autospec(oracledb.Cursor, instance=True)
    for stored, fetched in {
        oracledb.DB_TYPE_NUMBER: Decimal,
        oracledb.DB_TYPE_CLOB: oracledb.DB_TYPE_LONG,
        oracledb.DB_TYPE_NCLOB: oracledb.DB_TYPE_LONG_NVARCHAR,
        oracledb.DB_TYPE_BLOB: oracledb.DB_TYPE_LONG_RAW,
    }.items():
        metadata = create_autospec(oracledb.FetchInfo, instance=True, type_code=stored, scale=2)
        Oracle().fetch_exactly(cursor, metadata)
        assert cursor.var.call_args.args == (fetched,)


def test_an_oracle_procedure_returns_its_out_parameters(tmp_path, monkeypatch):
    connection, cursor = oracle_connection(monkeypatch, None, [])
    rows = create_autospec(oracledb.Cursor, instance=True, description=[("ID", None)])
    rows.fetchmany.side_effect = [[(1,)], []]
    cursor.var.return_value.getvalue.side_effect = [Decimal("0.10"), rows]
    cursor.getimplicitresults.side_effect = oracledb.InterfaceError("DPY-1004")
    params = {"n": {}, "total": {"type": "number", "out": True}, "lines": {"type": "cursor"}}
    queries = {"bill": {"sql": "BEGIN bill(:n, :total, :lines); END;", "params": params}}
    source = Direct(tmp_path, ORACLE, url="oracle://127.0.0.1/x", queries=queries)
    assert source.send("bill", {"n": "a"}).data == {"total": "0.10", "lines": [{"id": 1}]}
    assert cursor.execute.call_args.args[0] == "BEGIN bill(:n, :total, :lines); END;"
    assert [call.args[0] for call in cursor.var.call_args_list] == [Decimal, oracledb.CURSOR]
    connection.commit.assert_called_once()


def test_sql_server_compares_a_varchar_as_it_sorts_it(tmp_path):
    source = Direct(tmp_path, "CREATE TABLE dbo.t (code varchar(9) PRIMARY KEY)")
    later = source.preview("t.list", {}, {"after": [["str", "a-b"]], "left": None})
    assert "code > CAST(:code AS VARCHAR(8000))" in later["sql"]
    assert source.preview("t.get", {"code": "张"})["sql"].endswith("code = :code")
    assert later["sql"].count("CAST(dbo.t.code AS NVARCHAR(9))") == 2


def test_a_sql_server_datetime_is_a_key_as_it_was_read(tmp_path, monkeypatch):
    connection = create_autospec(pymssql.Connection, instance=True)
    cursor = connection.cursor.return_value = create_autospec(pymssql.Cursor, instance=True)
    cursor.description = [("taken", pymssql.DATETIME)]
    # FreeTDS rounds the 1/300 s to milliseconds. DATETIME refuses text with more digits.
    cursor.fetchmany.side_effect = [[(datetime(2024, 3, 1, 9, 0, 0, 7000),)], []] * 2
    connected(monkeypatch, "tsql", connection)
    ddl = "CREATE TABLE dbo.t (taken datetime PRIMARY KEY)"
    source = Direct(tmp_path, ddl, url="mssql://127.0.0.1/x")
    source.send("t.get", source.send("t.get", {"taken": "2024-03-01"}).data)
    sent = pymssql._mssql.substitute_params(*cursor.execute.call_args.args)
    assert sent.endswith(b"taken = N'2024-03-01T09:00:00.007'")


def test_sql_server_statements(tmp_path, monkeypatch):
    connection = create_autospec(pymssql.Connection, instance=True)
    cursor = connection.cursor.return_value = create_autospec(pymssql.Cursor, instance=True)
    cursor.description, cursor.nextset.return_value = [("", pymssql.NUMBER)], None
    cursor.fetchall.return_value, cursor.fetchmany.return_value = [(Decimal(5),)], []
    connected(monkeypatch, "tsql", connection)
    source = Direct(tmp_path, TSQL, url="mssql://127.0.0.1/x")

    source.send("Order Details.list", {"fields": ["placed"], "where": {"name": {"contains": "[%"}}})
    connection.commit.assert_not_called()
    source.send("Order Details.create", {"name": "张'\\\n", "price": 1e-7, "code": "QUI="})
    connection.commit.assert_called_once()

    first, ping, *others = cursor.execute.call_args_list
    assert ping.args == ("SELECT 1",)  # The connection had waited in the pool.
    listed, created, fetched = (
        pymssql._mssql.substitute_params(*call.args).decode().replace("dbo.[Order Details]", "T")
        for call in (first, *others)
    )
    assert " ".join(listed.split()) == (
        "SELECT TOP 3 CONVERT(VARCHAR(40), T.placed, 126) AS [CONVERT_1], T.id AS page_key_0 "
        "FROM T WHERE lower(T.name) LIKE lower(N'%/[/%%') ESCAPE '/' ORDER BY T.id"
    )
    assert created == (
        "INSERT INTO T (name, price, code) VALUES (N'张''\\\\\n\n', 0.0000001, 0x4142)"
        "; SELECT SCOPE_IDENTITY()"
    )
    assert fetched.endswith("WHERE T.id = 5") and connection._conn.query_timeout == 30
