"""Statements whose values are always bound."""

import re
from collections.abc import Container, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Dialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

Expression = sa.ColumnElement[Any]
Parts = list[str | sa.ClauseElement]
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,25}")


def parameter_name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else "value"


class Binds:
    """Names each value after its column, so that a preview can be read and masked."""

    def __init__(self, reserved: Container[str] = ()) -> None:
        self._reserved = reserved
        self._taken: set[str] = set()

    def add(self, name: str, value: Any) -> Expression:
        stem = unique = parameter_name(name)
        number = len(self._taken)
        while unique.lower() in self._taken or unique.lower() in self._reserved:
            number += 1
            unique = f"{stem}_{number}"
        self._taken.add(unique.lower())
        # Untyped, so that SQLAlchemy neither converts the value nor casts it.
        return sa.bindparam(unique, value, type_=sa.types.NullType())


class Spliced(sa.ClauseElement):
    """SQL text with expressions between its pieces. Unlike `text()`, it reads no colons."""

    def __init__(self, parts: Sequence[str | sa.ClauseElement]) -> None:
        self.parts = parts


@compiles(Spliced)
def _splice(element: Spliced, compiler: SQLCompiler, **options: Any) -> str:
    return "".join(
        (
            compiler.post_process_text(part)  # type: ignore[no-untyped-call]
            if isinstance(part, str)
            else compiler.process(part, **options, asfrom=isinstance(part, sa.TableClause))
        )
        for part in element.parts
    )


def script(statements: Sequence[Spliced]) -> Spliced:
    """For the preview of statements that are sent one by one."""
    return Spliced([part for each in statements for part in (";\n", *each.parts)][1:])


def joined(items: Sequence[Sequence[str | sa.ClauseElement]]) -> Parts:
    return [part for item in items for part in (", ", *item)][1:]


def render(statement: sa.ClauseElement, dialect: Dialect) -> tuple[str, dict[str, Any]]:
    # Oracle and SQL Server want the row limit, which is our own number, in the text.
    late = isinstance(statement, sa.Select)
    compiled = statement.compile(dialect=dialect, compile_kwargs={"render_postcompile": late})
    return compiled.string, dict(compiled.construct_params() or {})
