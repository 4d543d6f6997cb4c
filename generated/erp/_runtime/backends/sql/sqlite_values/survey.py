"""Questions about one column's stored values. Answers are kept until the file changes."""

import sqlite3
from contextlib import closing, suppress
from typing import Any

from ....common.sql.sqlite_names import quoted
from ....contract.backends.sql import Column, Relation

# Text and blobs sort after every number, so an index serves these two.
IS_TEXT, IS_NOT_TEXT = "{0} >= ''", "{0} < ''"
IS_NUMBER = "typeof({0}) IN ('integer', 'real')"
IS_FILLED = "{0} <> ''"
_EXAMPLES = 100


class Connection(sqlite3.Connection):
    busy_timeout: int | None = None
    version: tuple[int, int] | None = None
    answers: dict[tuple[Any, ...], list[Any]]


class Survey:
    """In a condition, `{0}` stands for the column."""

    def __init__(self, connection: Connection, relation: Relation, column: Column) -> None:
        version = (
            connection.execute("PRAGMA data_version").fetchone()[0],
            connection.total_changes,
        )
        if version != connection.version:
            connection.version, connection.answers = version, {}
        self._connection, self._relation = connection, relation
        self._name = qualified(relation, column)

    def examples(self, condition: str = "1", *parameters: Any) -> list[Any]:
        """Some of the values that meet the condition, the newest first if the table can tell."""
        if not self._relation.view:
            with suppress(sqlite3.OperationalError):  # WITHOUT ROWID
                return self._values(
                    condition, f"ORDER BY _rowid_ DESC LIMIT {_EXAMPLES}", parameters
                )
        return self._values(condition, f"LIMIT {_EXAMPLES}", parameters)

    def holds(self, condition: str) -> bool:
        return bool(self._values(condition, "LIMIT 1", ()))

    def _values(self, condition: str, ending: str, parameters: tuple[Any, ...]) -> list[Any]:
        where = f"{{0}} IS NOT NULL AND ({condition})".format(f"{self._name} COLLATE BINARY")
        sql = f"SELECT {self._name} FROM {quoted(self._relation.name)} WHERE {where} {ending}"
        answers, question = self._connection.answers, (sql, *parameters)
        if question not in answers:
            with closing(self._connection.cursor()) as cursor:
                answers[question] = [value for (value,) in cursor.execute(sql, parameters)]
        return answers[question]


def qualified(relation: Relation, column: Column) -> str:
    """With its table, since SQLite would read an unknown "name" as a string."""
    return f"{quoted(relation.name)}.{quoted(column.name)}"
