"""SQLite without a server: a database file as the spec, and scripts that seed one."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from ...diagnostics import InputError, Location, unusable
from ...documents import read_text
from ...runtime.common.sql.sqlite_names import file_uri, quoted
from ...runtime.contract.backends.sql import Column, Dialect, Kind
from ..context import SourceContext
from .ddl.scripts import statements_in
from .ddl.splitter import Statement
from .schema import Schema

_MAGIC = b"SQLite format 3\0"
# The server runs the whole script in one transaction of its own.
_LEFT_OUT = ("BEGIN ", "COMMIT ", "END ", "PRAGMA ", "VACUUM ")
_TRIAL_SECONDS = 60
_ROWS_LOOKED_AT = 100_000
_NOT_OF_KIND: dict[Kind, str] = {
    "integer": "typeof({0}) NOT IN ('integer', 'null')",
    "boolean": "{0} COLLATE BINARY NOT IN (0, 1)",
    **dict.fromkeys(
        ("decimal", "float"), "typeof({0}) IN ('text', 'blob') OR {0} IN (9e999, -9e999)"
    ),
    **dict.fromkeys(
        ("text", "date", "time", "datetime", "zoned", "uuid", "binary"),
        "typeof({0}) IN ('integer', 'real')",
    ),
}


def is_database(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False  # Reading it as text will name the cause.


def schema_script(path: Path) -> str:
    try:
        with closing(_open(path)) as database:
            internal = {r[1] for r in database.execute("PRAGMA table_list") if r[2] == "shadow"}
            found = database.execute(
                "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
            )
            return "".join(f"{sql}\n;\n" for name, sql in found if name not in internal)
    except sqlite3.Error as error:
        message = f"cannot read the SQLite database: {error}"
        raise unusable("unreadable-file", message, Location(path), "check the file") from error


def mark_loose_columns(schema: Schema, path: Path | None, seed: str | None) -> None:
    """Finds the columns whose values, as tools show them, the declared type's schema would refuse.

    `path` is the database file, if the spec is one.
    """
    if not path and not seed:
        return
    with closing(_open(path) if path else sqlite3.connect("")) as database:
        if seed:
            database.executescript(f"BEGIN;\n{seed}")
        for table in schema.catalog.values():
            columns = [column for column in table.columns if column.kind in _NOT_OF_KIND]
            if columns and not table.view:
                _mark_loose(database, table.name, columns)
    for (key, name), origins in schema.origins.items():
        sources = (schema.catalog[k].find(n) for k, n in origins if k in schema.catalog)
        if key in schema.catalog and (column := schema.catalog[key].find(name)):
            column.loose |= any(c and c.loose and c.kind == column.kind for c in sources)


def _mark_loose(database: sqlite3.Connection, table: str, columns: list[Column]) -> None:
    names = [quoted(column.name) for column in columns]
    tests = (_NOT_OF_KIND[c.kind].format(name) for c, name in zip(columns, names, strict=True))
    rows = f"SELECT {', '.join(names)} FROM {quoted(table)} LIMIT {_ROWS_LOOKED_AT}"
    with suppress(sqlite3.OperationalError):  # Such as a virtual table whose module is missing.
        found = database.execute(f"SELECT {', '.join(f'max({t})' for t in tests)} FROM ({rows})")
        for column, loose in zip(columns, found.fetchone(), strict=True):
            column.loose = bool(loose)


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(file_uri(path.absolute(), "ro"), uri=True)


def seed_script(
    context: SourceContext, statements: list[Statement], dialect: Dialect, database_file: bool
) -> str | None:
    """The script from which the server makes its database, if it has to make one."""
    config = context.config
    scripts = [(context.spec_path, statements)]
    if config.seed:
        if dialect != "sqlite" or database_file:
            message = "`seed` works only for a SQLite database that is made from a script"
            raise unusable("bad-seed", message, context.locate("seed"), "remove `seed`")
        path = context.folder / config.seed
        scripts.append((path, statements_in(read_text(path, config.encoding), "sqlite", path)))
        return _tried(scripts)
    has_rows = any(statement.head.startswith(("INSERT ", "REPLACE ")) for statement in statements)
    if dialect != "sqlite" or config.url or not has_rows:
        return None
    try:
        return _tried(scripts)
    except InputError as error:
        (finding,) = error.findings
        message = f"the script's rows are not served: {finding.message}"
        fix = "correct the statement, or set `url` or `dialect` on the source"
        context.diagnostics.warn(finding.code, message, finding.location, fix)
        return None


def _tried(scripts: list[tuple[Path, list[Statement]]]) -> str:
    """Runs the scripts on a scratch database, so that a fault shows now and with its line."""
    kept = []
    deadline = time.monotonic() + _TRIAL_SECONDS
    with closing(sqlite3.connect("")) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH would write other files.
        database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        for path, statements in scripts:
            for statement in statements:
                internal = statement.text.lower().startswith("create table sqlite_")
                if internal or statement.head.startswith(_LEFT_OUT):
                    continue
                try:
                    database.execute(statement.text)
                except (sqlite3.Error, ValueError) as error:
                    message = f"SQLite cannot run this statement: {error}"
                    location = Location(path, statement.line)
                    raise unusable("bad-seed", message, location, "correct it") from error
                kept.append(f"{statement.text};\n")
    return "".join(kept)
