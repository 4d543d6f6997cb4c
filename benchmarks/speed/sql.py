"""One row by its key, beside DBHub: through a table's `get`, and through `free_query`."""

import itertools
import json
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, ItemsView
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from tests.support import databases

from .bench import Bench, peers_folder
from .calls import race
from .client import Contender

_DBHUB = "@bytebase/dbhub@2.1.0"
_DDL = "CREATE TABLE pets (id integer PRIMARY KEY, name text, price numeric(8, 2), born date);"
_KEYS = range(1, 10_001)
_FILL = "INSERT INTO pets VALUES " + ", ".join(f"({n}, '旺财', 19.90, '2024-01-31')" for n in _KEYS)


class _EachKey(dict[str, Any]):
    """One argument that names the next row whenever it is written as JSON."""

    def __init__(self, name: str, value_for: Callable[[int], Any]) -> None:
        super().__init__({name: None})
        self._name, self._values = name, map(value_for, itertools.cycle(_KEYS))

    def items(self) -> ItemsView[str, Any]:  # type: ignore[override]
        return {self._name: next(self._values)}.items()


async def postgres(bench: Bench) -> None:
    with databases.postgres() as database:
        database.run(_DDL + _FILL)
        url = f"postgresql://admin@127.0.0.1:{database.port}/shop"
        await _one_row(bench, "PostgreSQL", "postgres", url, f"{url}?sslmode=disable")


async def mysql(bench: Bench) -> None:
    with databases.mysql() as database:
        database.run(_DDL + _FILL)
        url = f"mysql://root@127.0.0.1:{database.port}/shop"
        await _one_row(
            bench, "MySQL", "mysql", f"{url}?ssl-mode=DISABLED", f"{url}?sslmode=disable"
        )


async def sqlite(bench: Bench) -> None:
    path = bench.scratch / "pets.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_DDL + _FILL)
    url = f"sqlite:///{path.as_posix()}"
    await _one_row(bench, "SQLite", "sqlite", url, url)


async def _one_row(bench: Bench, title: str, dialect: str, url: str, peer_url: str) -> None:
    await race(bench, f"One {title} row over stdio", contenders(bench, dialect, url, peer_url))


def contenders(bench: Bench, dialect: str, url: str, peer_url: str) -> list[Contender]:
    (bench.scratch / "pets.sql").write_text(_DDL)
    source = {"sql": "pets.sql", "dialect": dialect, "url": url, "free_query": True}
    by_key = replace(bench.mcpgen(dialect, source, "pets_get"), arguments=_EachKey("id", int))
    same = {"sql": "SELECT * FROM pets WHERE id = 7"}
    new = _EachKey("sql", "SELECT * FROM pets WHERE id = {}".format)
    free = partial(replace, by_key, tool="free_query")
    npm = [shutil.which("npm") or "npm", "install", "--silent", "--prefix", peers_folder(), _DBHUB]
    subprocess.run(npm, check=True)
    dbhub = [peers_folder() / "node_modules" / ".bin" / "dbhub", "--transport", "stdio"]
    guarded = bench.scratch / f"{dialect}.toml"
    guarded.write_text(
        f'[[sources]]\nid = "db"\ndsn = {json.dumps(peer_url)}\nquery_timeout = 30\n'
        '[[tools]]\nname = "execute_sql"\nsource = "db"\nreadonly = true\nmax_rows = 1000\n'
    )
    return [
        by_key,
        Contender("DBHub", [*dbhub, "--dsn", peer_url], "execute_sql", new),
        Contender(
            "DBHub, read-only with limits", [*dbhub, "--config", guarded], "execute_sql", new
        ),
        free(name="mcpgen, free_query, the same text", arguments=same),
        free(name="mcpgen, free_query, a new text", arguments=new),
    ]
