"""A statement is compiled once, and calls that differ never share more than its text."""

import asyncio
import threading
from functools import partial

import pytest
from sqlalchemy.sql.compiler import SQLCompiler

from mcpgen.runtime.backends.sql.workers import Workers
from tests.sql.direct import Direct

DDL = "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), org INT NOT NULL, seen TIMESTAMP);"
OPTIONS = {
    "free_query": True,
    "tables": {"t": {"where": {"org": {"caller": "claims.org.id"}}}},
    "queries": {
        "q": {
            "sql": "SELECT id FROM t WHERE (:name IS NULL OR name = :name) AND id IN (:ids)",
            "params": {"name": {"required": False}, "ids": {"type": "array", "items": "integer"}},
        }
    },
}
NAMES = ["a", "b", "", None, "张", {"ne": None}, {"in": []}, {"in": ["a"]}, {"in": ["b", "c"]}]
NAMES += [{"in": ["a", None]}, {"not_in": ["a"]}, {"contains": "a"}, {"starts_with": "a"}]
CALLS = [
    *(("t.get", {"id": key}) for key in (1, 2, 2**40)),
    *(("t.list", {"where": {"name": name}}) for name in NAMES),
    *(("t.list", {"limit": limit}) for limit in (1, 2, 3)),
    *(("t.list", {"fields": [name], "order_by": name}) for name in ("name", "seen")),
    *(("t.count", {"where": {"seen": f"2024-01-01T00:00:00{end}"}}) for end in ("", ".5")),
    *(("t.count", {"group_by": ["name"], "limit": limit}) for limit in (1, 2)),
    *(("t.update", {"id": 1, "name": name}) for name in ("a", "b", None)),
    *(("q", {"name": name, "ids": ids}) for name in ("a", None) for ids in ([1], [2], [1, 2])),
    *(("free_query", {"sql": f"SELECT name FROM t WHERE id = {key}"}) for key in (1, 2)),
]


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "sqlite", "oracle", "tsql"])
def test_a_kept_statement_is_what_compiling_it_anew_gives(tmp_path, monkeypatch, dialect):
    ddl = DDL.replace("TIMESTAMP", "DATETIME2") if dialect == "tsql" else DDL
    source = Direct(tmp_path, ddl, dialect=dialect, **OPTIONS)
    with monkeypatch.context() as patch:
        patch.setattr("mcpgen.runtime.backends.sql.statements._LONGEST_KEPT", 0)
        patch.setattr("mcpgen.runtime.backends.sql.statements._compiled.get", lambda key: None)
        anew = [source.preview(*call) for call in CALLS]
    assert [source.preview(*call) for call in CALLS] == anew
    monkeypatch.setattr(SQLCompiler, "__init__", None)
    assert [source.preview(*call) for call in CALLS] == anew


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "sqlite", "oracle", "tsql"])
def test_a_get_by_integers_is_the_same_as_by_their_text(tmp_path, dialect):
    """Only the first takes the statement that is kept whole."""
    ddl = 'CREATE TABLE t (level INT, "b c" INT, name VARCHAR(9), PRIMARY KEY ("b c", level));'
    source = Direct(tmp_path, ddl.replace('"', "`") if dialect == "mysql" else ddl, dialect=dialect)
    for key in ((1, 2), (2, 1), (0, -(2**62))):
        given = dict(zip(("level", "b c"), key, strict=True))
        as_text = {name: str(value) for name, value in given.items()}
        assert source.preview("t.get", given) == source.preview("t.get", as_text)


def test_a_quoted_name_is_not_taken_for_the_same_name_without_quotes(tmp_path):
    previews = []
    for name in ("t", '"t"'):
        source = Direct(tmp_path, f"CREATE TABLE {name} (id INT PRIMARY KEY);", dialect="oracle")
        (get,) = (key for key in source.operations if key.endswith(".get"))
        previews.append(source.preview(get, {"id": 1})["sql"])
    assert ['"t"' in sql for sql in previews] == [False, True]


def test_a_kept_free_query_gets_each_callers_own_filter(tmp_path):
    source = Direct(tmp_path, DDL, dialect="postgres", **OPTIONS)
    for org in (7, 8, None):
        source.claims = {"org": {"id": org}} if org else {}
        preview = partial(source.preview, "free_query", {"sql": "SELECT name FROM t"})
        if org:
            assert preview()["parameters"] == {"org": org}
        else:
            with pytest.raises(Exception, match="claim"):
                preview()


def test_work_that_takes_turns_does_not_wait_for_slow_work():
    async def main():
        workers, released = Workers(4, "test"), threading.Event()
        run = partial(workers.run, stop=released.set, in_turn=True)
        early, slow, late = (
            asyncio.create_task(run(work)) for work in (lambda: 1, released.wait, lambda: 2)
        )
        async with asyncio.timeout(60):
            assert (await early, await late, await run(lambda: 3)) == (1, 2, 3)
            assert not slow.done()
            slow.cancel()
            await asyncio.wait([slow])
        assert released.is_set()
        workers.close()

    asyncio.run(main())
