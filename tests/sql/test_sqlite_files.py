"""Where a SQLite source's file comes from."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.common.sql.sqlite_names import file_uri
from tests.sql.direct import Direct
from tests.support import CORPUS, ERAS, mcpgen, needs_corpus, serve

DDL = "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, price NUMERIC);\n"
DUMP = f"PRAGMA foreign_keys=OFF;\nBEGIN;\n{DDL}INSERT INTO t VALUES (1, NULL, NULL);\nCOMMIT;\n"


def test_servers_that_start_together_share_one_seeded_file(tmp_path):
    sources = [Direct(tmp_path, DUMP) for _ in range(6)]
    with ThreadPoolExecutor(len(sources)) as pool:
        rows = pool.map(lambda source: source.send("t.create", {"name": "a"}).data, sources)
    assert sorted(row["id"] for row in rows) == [2, 3, 4, 5, 6, 7]
    assert Direct(tmp_path, DUMP).send("t.count", {}).data == {"count": 7}
    assert [path.name for path in (tmp_path / "state").iterdir()] == ["db.db"]


def test_an_unseeded_file_is_beside_the_overlay_and_never_created(tmp_path):
    source = Direct(tmp_path, DDL, url="sqlite:///my #1.db")
    with pytest.raises(ToolError, match="does not exist"):
        source.send("t.create", {"name": "a"})
    assert not list(tmp_path.rglob("*.db"))
    with closing(sqlite3.connect(tmp_path / "my #1.db")) as database:
        database.executescript(DUMP)
    assert source.send("t.count", {}).data == {"count": 1}


def test_a_script_cannot_write_other_files(tmp_path):
    Direct(tmp_path, f"{DUMP}ATTACH '{tmp_path / 'other.db'}' AS o; CREATE TABLE o.u (a);")
    assert not (tmp_path / "other.db").exists()


def test_null_text_can_be_shown_as_empty(tmp_path):
    source = Direct(tmp_path, DUMP, null_as_empty=True, queries={"q": "SELECT * FROM t"})
    rows = [{"id": 1, "name": "", "price": None}]
    assert source.send("t.list", {"where": {"name": ""}}).data == source.send("q", {}).data == rows


def test_a_decimal_that_sqlite_would_round_is_refused(tmp_path):
    with pytest.raises(ToolError, match="rounded"):
        Direct(tmp_path, DUMP).send("t.create", {"price": "0.12345678901234567890123"})


def test_a_filter_takes_a_list_from_the_caller(tmp_path):
    script = f"{DUMP}INSERT INTO t (name) VALUES ('b'), ('c');"
    rules = {"t": {"where": {"name": {"in": {"caller": "claims.groups"}}}}}
    assert Direct(tmp_path, script, tables=rules).send("t.count", {}).data == {"count": 1}
    rules = {"t": {"where": {"name": {"caller": "claims.missing"}}}}
    with pytest.raises(ToolError) as raised:
        Direct(tmp_path, script, tables=rules).send("t.count", {})
    assert raised.value.code == "forbidden"


def on_file(folder, script, **options):
    with closing(sqlite3.connect(folder / "a.db")) as database:
        database.executescript(script)
    return Direct(folder, DDL, url="sqlite:///a.db", **options)


def test_a_column_stays_hidden_where_the_database_orders_it_differently(tmp_path):
    script = "CREATE TABLE t (name, id, price); INSERT INTO t VALUES ('secret', 1, NULL)"
    source = on_file(
        tmp_path, script, tables={"t": {"hide": "name"}}, queries={"q": "SELECT * FROM t"}
    )
    assert source.send("q", {}).data == [{"id": 1, "price": None}]


def test_text_that_is_not_utf8_is_shown_with_escapes(tmp_path):
    rows = "(1, 'a' || x'd5', 1), (2, 'a' || x'd6', 1), (3, 'a' || x'd7', 1)"
    source = on_file(tmp_path, f"{DDL}INSERT INTO t VALUES {rows}")
    arguments = {"fields": ["name"], "order_by": "name"}
    first = source.send("t.list", arguments)
    assert first.data == [{"name": "a\\x{d5}"}, {"name": "a\\x{d6}"}]
    assert first.warnings[0].startswith("name holds text that is not UTF-8")
    assert source.send("t.list", arguments, first.cursor).data == [{"name": "a\\x{d7}"}]


def test_a_windows_share_is_not_named_as_a_host():
    share = PureWindowsPath(r"\\files\data\my #1.db")
    assert file_uri(share, "ro") == "file:////files/data/my%20%231.db?mode=ro"
    assert file_uri(PureWindowsPath("C:/a.db"), "rw") == "file:///C:/a.db?mode=rw"


def test_a_stated_key_that_repeats_draws_a_warning(tmp_path):
    script = f"{DUMP}INSERT INTO t (name) VALUES ('a'), ('a'), ('b');"
    reply = Direct(tmp_path, script, tables={"t": {"key": "name"}}).send("t.list", {})
    assert "not unique" in reply.warnings[0]


@needs_corpus
def test_chinook_runs_without_an_overlay(tmp_path):
    spec = CORPUS / "sql" / "chinook-sqlite-with-data.sql"
    assert mcpgen("build", spec, "--name", "music", "-o", tmp_path / "out").exit_code == 0
    for era in ERAS:
        with serve(tmp_path / "out" / "music", era) as music:
            assert music.data("music_track_count") == {"count": 3503}
            invoice = music.data("music_invoice_get", {"InvoiceId": 1})
            assert (invoice["Total"], invoice["InvoiceDate"]) == ("1.98", "2021-01-01T00:00:00")
            pages = music.pages("music_artist_list")
            assert [row["ArtistId"] for page in pages for row in page["data"]] == [*range(1, 276)]
