"""SQLite files as other programs write them."""

import datetime
import sqlite3
import subprocess
import uuid
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest
import sqlalchemy as sa

from mcpgen.runtime.common.errors import ToolError
from tests.jobs.depot import ended
from tests.sql.direct import Direct
from tests.support import build, serve
from tests.support.programs import installed

A = uuid.UUID("6f9619ff-8b86-40d1-b42d-00c04fc964ff")
B = uuid.UUID("0e984725-c51c-4bf4-9960-e1c80e27aba0")
# 1 March and 9 March 2025 at noon, and between them 5 March at 08:30.
TIMES = {
    "seconds": (1740830400, 1741521600, 1741163400),
    "milliseconds": (1740830400000, 1741521600000, 1741163400000),
    "microseconds": (1740830400 * 10**6, 1741521600 * 10**6, 1741163400 * 10**6),
    "nanoseconds": (1740830400 * 10**9, 1741521600 * 10**9, 1741163400 * 10**9),
    "ticks": (638764272000000000, 638771184000000000, 638767602000000000),
    "julian": (2460736.0, 2460744.0, 2460739.5 + 8.5 / 24),
    **{
        form: tuple(form.format(*at) for at in (("01", "12:00"), ("09", "12:00"), ("05", "08:30")))
        for form in (
            "2025-03-{} {}:00",
            "2025-03-{}T{}:00",
            "2025-03-{} {}:00.000000",
            "2025-03-{}T{}:00.000Z",
            "2025-03-{} {}:00.000 +00:00",
            "2025-03-{} {}:00 +0000 UTC",
        )
    },
}


def stored(folder, sql="SELECT v FROM t ORDER BY id"):
    with closing(sqlite3.connect(folder / "schema.sql")) as database:
        return [value for (value,) in database.execute(sql)]


def table(folder, declared, values, more="", **options):
    """`Direct` reads its spec from schema.sql, which here is the database itself."""
    with closing(sqlite3.connect(folder / "schema.sql")) as database, database:
        database.executescript(f"CREATE TABLE t (id INTEGER PRIMARY KEY, v {declared} {more})")
        database.executemany("INSERT INTO t (v) VALUES (?)", [(value,) for value in values])
    return Direct(folder, None, **options)


def rows(source, arguments, key="t.list"):
    replies = [source.send(key, arguments)]
    while replies[-1].cursor:
        replies.append(source.send(key, arguments, replies[-1].cursor))
    return [row for reply in replies for row in reply.data]


def ids(source, condition):
    return [row["id"] for row in rows(source, {"where": {"v": condition}})]


def ordered(source, order="v"):
    return [row["id"] for row in rows(source, {"order_by": order})]


def query(sql, kind):
    return {"q": {"sql": sql, "params": {"p": {"type": kind}}}}


@pytest.mark.parametrize("form", TIMES)
def test_times_are_filtered_and_written_in_the_columns_form(tmp_path, form):
    *values, between = TIMES[form]
    queries = query("SELECT id FROM t WHERE v >= :p", "datetime")
    source = table(tmp_path, "DATETIME", values, queries=queries)
    assert ids(source, {"gte": "2025-03-05T00:00:00"}) == [2]
    assert ids(source, {"lt": "2025-03-09T12:00:00"}) == ids(source, "2025-03-01T12:00:00") == [1]
    assert ids(source, {"ne": "2025-03-01T12:00:00"}) == [2]
    assert source.send("q", {"p": "2025-03-01T12:00:01"}).data == [{"id": 2}]
    assert source.send("q", {"p": "2025-03-01T12:00:00"}).data == [{"id": 1}, {"id": 2}]
    assert source.send("t.create", {"v": "2025-03-05T08:30:00"}).warnings == ()
    assert stored(tmp_path)[-1] == between
    assert ordered(source) == [1, 3, 2]


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        *(("DATETIME", values) for values in TIMES.values()),
        ("DATETIME", ["2025-03-01 12:00:00.000001", "2025-03-01 12:00:00.000002", "soon", "", 0]),
        ("DATETIME", ["2025-03-01 12:00:00+02:00", "2025-03-01 12:00:00.5 +0100 CET m=+0.1"]),
        ("DATE", ["2025-03-01", "2025-03-02 10:00:00", "03/04/2025", 1741521600000]),
        ("TIME", ["09:30:00", "09:30:00.500000", 34200]),
        ("BOOLEAN", ["t", "N", 2, "maybe"]),
        ("INTEGER", [1, 1.5, "n/a", "", b"\x00\xff", 2**62]),
        ("DECIMAL(10,2)", [0.1 + 0.2, 1e20, "1,5", 9e999]),
        ("REAL", [0.1, 1e-300, 9e999, "NaN!"]),
        ("TEXT", ["a", b"\x01\x02", "007", str(A).upper(), "2025-03-01 12:00:00"]),
        ("BLOB", [A.bytes, "plain text", 7]),
        ("UNIQUEIDENTIFIER", [A.bytes_le, str(B).upper()]),
        ("", [1, "1", 2**62, 1.5, b"\x07"]),
    ],
    ids=repr,
)
def test_a_shown_value_finds_its_row(tmp_path, declared, values):
    source = table(tmp_path, declared, values, tables={"t": {"key": "v"}})
    shown = rows(source, {})
    assert sorted(row["id"] for row in shown) == list(range(1, len(values) + 1))
    for row in shown:
        assert ids(source, row["v"]) == ids(source, {"in": [row["v"]]}) == [row["id"]]
        assert source.send("t.get", {"v": row["v"]}).data == row


def test_times_in_mixed_forms_sort_by_time(tmp_path):
    values = ["2025-03-04T09:00:00", "2025-03-04 10:00:00", 1741075200000, None, 1741086000]
    source = table(tmp_path, "DATETIME", [*values, "2025-03-04 12:00:00+05:00", "soon"])
    assert ordered(source) == [4, 6, 3, 1, 2, 5, 7]
    assert ordered(source, "-v") == [7, 5, 2, 1, 3, 6, 4]
    reply = source.send("t.count", {"where": {"v": {"gt": "2025-03-04T08:00:00Z"}}})
    assert reply.data == {"count": 3}
    assert "v holds values that cannot be read as times" in reply.warnings[0]


def test_milliseconds_near_1970_are_not_taken_for_seconds(tmp_path):
    source = table(tmp_path, "DATETIME", [1_728_000_000, -315619200000, 631152000000, 946684800000])
    assert ids(source, {"lt": "1971-01-01"}) == [1, 2]


def test_core_data_counts_from_2001(tmp_path):
    source = table(tmp_path, "TIMESTAMP", [762523200.5, 763214400], ", Z_PK INT, Z_ENT INT")
    assert ids(source, "2025-03-01T12:00:00.5") == [1]
    source.send("t.create", {"v": "2025-03-05T08:30:00.25"})
    assert stored(tmp_path)[-1] == 762856200.25


@pytest.mark.parametrize(
    ("declared", "values", "given", "expected"),
    [
        ("BOOLEAN", ["t"], False, "f"),
        ("BOOLEAN", ["N", "Y"], True, "Y"),
        ("BOOLEAN", ["True"], False, "False"),
        ("BOOLEAN", [-1, 0], True, -1),
        ("CHAR(32)", [A.hex], str(B), B.hex),
        ("TEXT", [str(A).upper()], str(B), str(B).upper()),
        ("BLOB", [A.bytes], str(B), B.bytes),
        ("UNIQUEIDENTIFIER", [A.bytes_le], str(B), B.bytes_le),
        ("TEXT", ["2025-03-01 12:00:00"], "2025-03-05T08:30:00", "2025-03-05 08:30:00"),
        ("TEXT", ["a note"], "2025-03-05T08:30:00", "2025-03-05T08:30:00"),
        ("TIME", ["2000-01-01 09:30:00"], "10:00:00", "2000-01-01 10:00:00"),
        ("DATETIME", ["2025-03-01T12:00:00Z"], "2025-03-05T08:30:00+02:00", "2025-03-05T06:30:00Z"),
        ("DATETIME", ["2025-03-01 12:00:00+01:00"], *["2025-03-05 08:30:00+02:00"] * 2),
    ],
)
def test_a_write_is_stored_as_the_other_values_are(tmp_path, declared, values, given, expected):
    source = table(tmp_path, declared, values)
    created = source.send("t.create", {"v": given}).data
    assert stored(tmp_path)[-1] == expected
    assert ids(source, given)[-1] == created["id"]


def test_an_empty_column_follows_others_of_its_type(tmp_path):
    source = table(tmp_path, "DATETIME", [1740830400000], ", closed DATETIME")
    assert source.send("t.update", {"id": 1, "closed": "2025-03-05T08:30:00"}).data == {
        "id": 1,
        "v": 1740830400000,
        "closed": 1741163400000,
    }


@pytest.mark.parametrize(
    ("declared", "values", "given", "cause"),
    [
        ("DATETIME", [1740830400], "2025-03-05T08:30:00.5", "v holds seconds since 1970"),
        ("DATETIME", [45717.5], "2025-03-05T08:30:00", "v holds numbers whose meaning"),
        ("DATE", [1740783600000], "2025-03-05", "v holds numbers whose meaning"),
        ("DATETIME", ["2025-03-01 12:00:00"], "2025-03-05T08:30:00Z", "v keeps no UTC offset"),
        ("BLOB", [uuid.UUID("6f9619ff-8b86-4011-b42d-00c04fc964ff").bytes], str(B), "byte order"),
        ("STRING", ["a"], "007", "v is declared as string"),
        ("NUMERIC", [1], Decimal("99999999999999.99"), "v would be rounded"),
    ],
)
def test_a_write_that_would_change_is_refused(tmp_path, declared, values, given, cause):
    with pytest.raises(ToolError, match=cause):
        table(tmp_path, declared, values).send("t.create", {"v": given})
    assert stored(tmp_path) == values


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO t VALUES (2, :p)",
        "INSERT INTO t (v) SELECT :p WHERE :p IS NOT NULL",
        "UPDATE t SET v = coalesce(:p, v) WHERE date(:p) = '2025-03-05'",
    ],
)
def test_a_query_writes_in_the_columns_form(tmp_path, sql):
    source = table(tmp_path, "DATETIME", [1740830400000], queries=query(sql, "datetime"))
    source.send("q", {"p": "2025-03-05T09:30:00+01:00"})
    assert stored(tmp_path)[-1] == 1741163400000


def test_a_query_warns_of_a_decimal_that_sqlite_rounds(tmp_path):
    source = table(tmp_path, "NUMERIC", [1], queries=query("UPDATE t SET v = :p", "number"))
    (warning,) = source.send("q", {"p": Decimal("99999999999999.99")}).warnings
    assert warning == "v keeps 15 digits, so :p is rounded."


def test_booleans_match_in_every_spelling(tmp_path):
    rules = {"t": {"where": {"v": False}}}
    source = table(tmp_path, "BOOLEAN", ["t", 0, "Y", "false", 1], tables=rules, free_query=True)
    assert source.send("free_query", {"sql": "SELECT id FROM t"}).data == [{"id": 2}, {"id": 4}]
    source = Direct(tmp_path, None)
    assert ids(source, True) == ids(source, {"ne": False}) == [1, 3, 5]
    assert ordered(source) == [2, 4, 1, 3, 5]


def test_decimals_in_text_are_ordered_by_value(tmp_path):
    source = table(tmp_path, "TEXT", ["100.0", "9.5", "-2.25", "19.9"])
    assert ordered(source) == [3, 2, 4, 1]
    assert ids(source, {"gt": "10"}) == [1, 4]


@pytest.mark.parametrize(
    ("values", "given", "found", "said"),
    [
        (["19.90", "20.00"], "19.9", [1], "matched as 19.90"),
        (["19.90", "20.00"], {"in": [20, None]}, [2], "matched as 20.00"),
        (["19.9", "20.0", "1.25"], {"ne": "19.90"}, [2, 3], "matched as 19.9."),
        (["19.9", "20"], "20.00", [2], "matched as 20."),
        (["1.1", "1.10"], "1.1", [1], "matched as text"),
    ],
)
def test_a_decimal_in_text_is_found_in_the_columns_spelling(tmp_path, values, given, found, said):
    reply = table(tmp_path, "TEXT", values).send("t.list", {"where": {"v": given}})
    assert [row["id"] for row in reply.data] == found
    assert said in reply.warnings[0]


def test_keys_that_stand_for_one_number_stay_apart(tmp_path):
    keys = ["1.1", "1.10", "1.100", "1.1000", "1.2"]
    source = table(tmp_path, "TEXT", keys, tables={"t": {"key": ["v"]}})
    assert [row["v"] for row in rows(source, {})] == keys
    assert ordered(source) == [1, 2, 3, 4, 5]
    with pytest.raises(ToolError, match="no row"):
        source.send("t.get", {"v": "1.20"})


def test_a_row_filter_is_exact_and_its_warning_names_no_hidden_column(tmp_path):
    source = table(tmp_path, "TEXT", ["1.1", "1.2"], tables={"t": {"where": {"v": "1.10"}}})
    assert rows(source, {}) == []
    source = Direct(tmp_path, None, tables={"t": {"where": {"v": {"gt": "1"}}, "hide": ["v"]}})
    assert source.send("t.count", {}).warnings[0].startswith("A hidden column holds")


def test_masks_see_through_text_that_is_not_utf8(tmp_path):
    note = b"tel\xa013812345678".hex()
    extra = '{"password": "hunter2", "city": "Zürich"}'.encode("latin-1").hex()
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        database.executescript(
            "CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT, extra JSON);"
            f"INSERT INTO t VALUES (1, CAST(x'{note}' AS TEXT), CAST(x'{extra}' AS TEXT))"
        )
    overlay = {"name": "old", "prefix": "", "mask": {"patterns": ["phone"]}}
    with serve(build(tmp_path, overlay | {"sources": {"old": {"sql": "old.db"}}})) as session:
        row = session.data("t_get", {"id": 1})
    assert row["note"] == "tel\\x{a0}[masked]"
    assert row["extra"] == {"password": "[masked]", "city": "Z\\x{fc}rich"}


def test_units_that_size_cannot_tell_apart_are_warned_of(tmp_path):
    source = table(tmp_path, "DATETIME", [810694800, 810622800000, 810514800000])  # In 1995.
    for arguments in ({"order_by": "v"}, {"where": {"v": {"gt": "1995-09-09T10:00:00"}}}):
        assert "seems to mix units" in source.send("t.list", arguments).warnings[0]


def test_a_range_leaves_out_text_among_numbers(tmp_path):
    reply = table(tmp_path, "INT", [1, 9, "n/a"]).send("t.count", {"where": {"v": {"gt": 5}}})
    assert reply.data == {"count": 1}
    assert reply.warnings[0].startswith("v also holds values that are not numbers")


@pytest.mark.parametrize("declared", ["INT", "DATETIME", "BOOLEAN", "BLOB"])
def test_a_value_of_the_wrong_kind_is_still_refused(tmp_path, declared):
    values = {"DATETIME": ["2025-03-01 12:00:00"], "BLOB": [b"1"]}.get(declared, [1])
    with pytest.raises(ToolError, match="v takes"):
        ids(table(tmp_path, declared, values), "some day")


DJANGO = """
import datetime, decimal, sys, uuid, django
from django.conf import settings
settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3",
                                          "NAME": sys.argv[1]}})
django.setup()
from django.db import connection, models as m
class T(m.Model):
    at, clock, ref = m.DateTimeField(), m.TimeField(), m.UUIDField()
    flag, price = m.BooleanField(), m.DecimalField(max_digits=8, decimal_places=2)
    class Meta:
        app_label, db_table = "app", "t"
with connection.schema_editor() as editor:
    editor.create_model(T)
T.objects.create(at="2025-03-01T12:00:00.250000Z", clock="09:30:00.250000", ref=sys.argv[2],
                 flag=True, price=decimal.Decimal("19.90"))
"""


def by_django(path):
    subprocess.run([installed("django", "bin/python"), "-c", DJANGO, path, str(A)], check=True)


def by_sqlalchemy(path):
    at = datetime.datetime(2025, 3, 1, 12, 0, 0, 250000)
    columns = {
        "at": (sa.DateTime, at),
        "clock": (sa.Time, datetime.time(9, 30, 0, 250000)),
        "ref": (sa.Uuid, A),
        "flag": (sa.Boolean, True),
        "price": (sa.Numeric(8, 2), Decimal("19.90")),
    }
    declared = (sa.Column(name, kind) for name, (kind, _) in columns.items())
    t = sa.Table("t", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), *declared)
    with sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool).begin() as connection:
        t.create(connection)
        connection.execute(t.insert(), {name: value for name, (_, value) in columns.items()})


@pytest.mark.parametrize(
    "framework", [pytest.param(by_django, marks=pytest.mark.live), by_sqlalchemy]
)
def test_a_row_is_written_as_the_framework_writes_it(tmp_path, framework):
    framework(tmp_path / "schema.sql")
    source = Direct(tmp_path, None)
    row = {"at": "2025-03-01T12:00:00.25", "clock": "09:30:00.25", "ref": str(A)}
    row |= {"flag": True, "price": 19.9}
    source.send("t.create", row)
    for name in row:
        theirs, ours = stored(tmp_path, f"SELECT {name} FROM t")
        assert ours == theirs
    assert source.send("t.count", {"where": row}).data == {"count": 2}


@pytest.fixture(scope="module")
def legacy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("legacy")
    with closing(sqlite3.connect(folder / "legacy.db")) as database:
        database.create_collation("LOCALIZED", lambda a, b: (a < b) - (a > b))
        database.executescript(Path(__file__).with_name("legacy.sql").read_text(encoding="utf-8"))
    source = {
        "sql": str(folder / "legacy.db"),
        "queries": query("SELECT id FROM visits WHERE began >= :p", "datetime"),
        "tools": {"labels.create": {"enabled": True}},
    }
    overlay = {"name": "old", "prefix": "", "listing": "all", "policy": {"write": "allow"}}
    with serve(build(folder, overlay | {"sources": {"old": source}}, {})) as session:
        yield session


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("scans_list", {"where": {"taken": {"gte": "2025-03-05T00:00:00"}}}, [2]),
        ("pings_list", {"where": {"taken": {"gte": "2025-03-05T00:00:00"}}}, [2]),
        ("pings_list", {"where": {"taken": 1740830400000}}, [1]),
        ("q", {"p": "2025-03-04T12:00:00"}, [2]),
        ("towns_list", {"where": {"name": {"contains": "örebro"}}}, [1]),
        ("towns_list", {"where": {"name": {"contains": "київ"}}}, [2]),
        ("towns_list", {"where": {"name": {"contains": "ö*"}}}, []),
        ("labels_list", {"where": {"name": "apple"}}, [2]),
        ("labels_list", {"order_by": ["name"]}, [2, 1]),
        ("memos_list", {"where": {"body": "caf\\x{e9}"}}, [2]),
        ("memos_list", {"order_by": ["body"]}, [2, 3, 1]),
    ],
)
def test_a_legacy_file_through_the_server(legacy, tool, arguments, expected):
    assert [row["id"] for row in legacy.data(tool, arguments)] == expected


def test_an_index_with_a_foreign_collation_is_not_written(legacy):
    assert "LOCALIZED" in legacy.error("labels_create", {"name": "fig"})["message"]


def test_a_warning_that_leaves_no_row_out_does_not_stop_an_export(tmp_path):
    table(tmp_path, "TEXT", ["10.5", "9.5"])
    sources = {"shop": {"sql": "schema.sql"}}
    overlay = {"name": "shop", "prefix": "", "exports": {"folder": "files"}, "sources": sources}
    request = {"tool": "t_list", "arguments": {"order_by": ["v"]}, "name": "prices.csv"}
    with serve(build(tmp_path, overlay)) as session:
        job = ended(session, session.data("export_result", request))["data"]
    lines = Path(job["result"]["path"]).read_text(encoding="utf-8-sig").split()
    assert lines == ["id,v", "2,9.5", "1,10.5"]
