"""What every statement about one table starts from. Calls with the same view share it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ....common.field_names import MASK
from ....contract.backends.sql import Column, Relation
from ..statements import Expression, Lasting, Parts, Spliced, joined
from .syntax import Syntax


class _Column(Lasting, sa.ColumnClause[Any]):
    pass


class _Table(Lasting, sa.TableClause):
    pass


class _Text(Lasting, Spliced):
    pass


class TableTerms:
    def __init__(self, relation: Relation, engine: Syntax) -> None:
        self._engine = engine
        self.visible = relation.visible
        self.key_columns = relation.key_columns
        self.by_key: tuple[sa.Select[Any], list[str]] | None = None
        """A `get` by whole numbers with no row filter, and the names of its values."""
        self.columns: dict[str, sa.ColumnClause[Any]] = {
            column.name: _Column(engine.identifier(column.name, column.exact))
            for column in relation.columns
        }
        schema = relation.schema if engine.has_schemas else None
        self.table: sa.TableClause = _Table(
            engine.identifier(relation.name, relation.exact),
            *self.columns.values(),
            schema=schema and engine.identifier(schema, relation.schema_exact),
        )

    def select(self, columns: Iterable[Column], *extra: Expression) -> sa.Select[Any]:
        selected = (self._engine.selected(self.columns[column.name], column) for column in columns)
        return sa.select(*selected, *extra).select_from(self.table)

    @cached_property
    def select_visible(self) -> sa.Select[Any]:
        return self.select(self.visible)

    @cached_property
    def subquery_body(self) -> Spliced:
        """What follows SELECT in the subquery that takes the table's place in a model's SQL."""
        selected: list[Parts] = []
        for column in self.visible:
            stored = self.columns[column.name]
            selected.append(
                [f"'{MASK}' AS ", sa.column(stored.name)] if column.masked else [stored]
            )
        return _Text([*joined(selected), " FROM ", self.table])
