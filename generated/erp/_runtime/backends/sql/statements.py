"""Statements whose values are always bound."""

import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.engine import Dialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from .recent import Recent

Expression = sa.ColumnElement[Any]
Parts = list[str | sa.ClauseElement]
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,25}")
# So that SQLAlchemy neither converts a value nor casts it.
_UNTYPED = sa.types.NullType()
_LONGEST_KEPT = 8192


class _Value(sa.BindParameter[Any]):
    """A call's value. A statement's text never depends on it."""

    inherit_cache = True


class Lasting:
    """For a part of statements that is built once, holds no value, and is like no other.

    SQLAlchemy would compare names, and take a quoted one for the same name without quotes.
    """

    def _gen_cache_key(self, anon_map: Any, bindparams: Any) -> tuple[Any, ...]:
        return (self,)


def parameter_name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else "value"


class Binds:
    """Names each value after its column, so that a preview can be read and masked."""

    def __init__(self, reserved: Container[str] = ()) -> None:
        self._reserved = reserved
        self._taken: set[str] = set()
        self.names: list[str] = []

    def add(self, name: str, value: Any) -> Expression:
        stem = unique = parameter_name(name)
        number = len(self._taken)
        while unique.lower() in self._taken or unique.lower() in self._reserved:
            number += 1
            unique = f"{stem}_{number}"
        self._taken.add(unique.lower())
        self.names.append(unique)
        return _Value(unique, value, type_=_UNTYPED)


class Spliced(sa.ClauseElement):
    """SQL text with expressions between its pieces. Unlike `text()`, it reads no colons."""

    def __init__(self, parts: Sequence[str | sa.ClauseElement]) -> None:
        self.parts = parts

    def _gen_cache_key(self, anon_map: Any, bindparams: Any) -> tuple[Any, ...] | None:
        keys = tuple(
            part if isinstance(part, str) else part._gen_cache_key(anon_map, bindparams)
            for part in self.parts
        )
        return None if None in keys else (Spliced, *keys)


@compiles(Spliced)
def _splice(element: Spliced, compiler: SQLCompiler, **options: Any) -> str:
    return "".join(
        (
            compiler.post_process_text(part)  # type: ignore[no-untyped-call]
            if isinstance(part, str)
            else compiler.process(part, **options | {"asfrom": isinstance(part, sa.TableClause)})
        )
        for part in element.parts
    )


class Refilled(sa.ClauseElement):
    """An earlier statement with other values, by their names."""

    def __init__(self, statement: sa.ClauseElement, values: dict[str, Any]) -> None:
        self.statement, self.values = statement, values


def script(statements: Sequence[Spliced]) -> Spliced:
    """For the preview of statements that are sent one by one."""
    return Spliced([part for each in statements for part in (";\n", *each.parts)][1:])


def joined(items: Sequence[Sequence[str | sa.ClauseElement]]) -> Parts:
    return [part for item in items for part in (", ", *item)][1:]


class _Compiled(NamedTuple):
    sql: str
    parameters: dict[str, Any]
    """With None in place of each `_Value`, so that no call's value is kept."""


_compiled: Recent[_Compiled] = Recent(512)


def render(statement: sa.ClauseElement, dialect: Dialect) -> tuple[str, dict[str, Any]]:
    """Compiles each shape once. A shape is all of a statement but its `_Value`s."""
    if isinstance(statement, Refilled):
        sql, parameters = render(statement.statement, dialect)
        return sql, parameters | statement.values
    shape = statement._generate_cache_key()
    if shape is None:
        return _compile(statement, dialect)
    values, others = {}, []
    for each in shape.bindparams:
        if isinstance(each, _Value):
            values[each.key] = each.value
        else:  # Such as a row limit, which may become a part of the text.
            others.append(repr(each.value))
    key = (dialect, shape.key, *others)
    if known := _compiled.get(key):
        return known.sql, known.parameters | values
    sql, parameters = _compile(statement, dialect)
    if len(sql) <= _LONGEST_KEPT and values.keys() <= parameters.keys():
        _compiled.keep(key, _Compiled(sql, parameters | dict.fromkeys(values)))
    return sql, parameters


def _compile(statement: sa.ClauseElement, dialect: Dialect) -> tuple[str, dict[str, Any]]:
    # Oracle and SQL Server want the row limit, which is our own number, in the text.
    late = isinstance(statement, sa.Select)
    compiled = statement.compile(dialect=dialect, compile_kwargs={"render_postcompile": late})
    return compiled.string, dict(compiled.construct_params() or {})
