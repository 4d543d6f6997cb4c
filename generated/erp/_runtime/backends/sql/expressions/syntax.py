"""How an engine writes names, values and comparisons in a statement."""

from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from ....common.sql.connectors import CONNECTORS, Connector
from ....contract.backends.sql import Column, Dialect, Kind
from ..statements import Binds, Expression


class Computed(NamedTuple):
    """A value of each group of rows."""

    selected: Expression
    order: Expression


class Syntax:
    name: Dialect
    no_pushdown: tuple[str, str]
    """Words after SELECT and after WHERE that keep outer conditions out of a subquery."""
    nulls_are_largest = False
    compares_rows = False
    """Whether `(a, b) > (1, 2)` can use an index."""
    has_schemas = True
    empty_text_is_null = False
    like_specials = "[/%_]"

    @property
    def connector(self) -> Connector:
        return CONNECTORS[self.name]

    @cached_property
    def preview_dialect(self) -> sa.Dialect:
        """Writes SQL with `:name` placeholders, and needs no driver."""
        dialect = sa.URL.create(self.connector.scheme).get_dialect()
        return dialect(paramstyle="named")  # type: ignore[call-arg]

    def new_binds(self) -> Binds:
        return Binds()

    def identifier(self, name: str, exact: bool) -> str:
        return sa.quoted_name(name, True if exact else None)

    def bound(self, binds: Binds, column: Column, value: Any) -> Expression:
        """A value from `values.checked`, as the database should receive it."""
        return binds.add(column.name, value)

    def assigned(self, binds: Binds, column: Column, value: Any) -> Expression:
        return self.bound(binds, column, value)

    def operand(self, binds: Binds, column: Column, value: Any) -> Expression:
        """The value's side of a comparison with `compared`."""
        return self.bound(binds, column, value)

    def resumed(self, binds: Binds, column: Column, value: Any) -> Expression:
        """A value that `position` gave, for comparison with `sorted`."""
        return self.operand(binds, column, value)

    def selected(self, stored: Expression, column: Column) -> Expression:
        return stored

    def compared(self, stored: Expression, column: Column) -> Expression:
        return stored

    def as_text(self, stored: Expression, column: Column) -> Expression:
        return stored

    def sorted(self, stored: Expression, column: Column) -> Expression:
        return stored

    def position(self, ordered: Expression, column: Column) -> Expression:
        """A sort value in a form that the driver does not round."""
        return self.selected(ordered, column)

    def period(self, stored: Expression, length: int) -> Expression:
        """The first characters of a date's ISO form. It binds nothing, as GROUP BY repeats it."""
        return sa.func.TO_CHAR(stored, sa.literal_column(f"'{'YYYY-MM-DD'[:length]}'"))

    def summed(self, values: Expression, kind: Kind) -> Computed:
        total = sa.func.sum(values)
        return Computed(total, total)

    def locking(self, select: sa.Select[Any], table: sa.TableClause) -> sa.Select[Any]:
        """Keeps other writers from the selected rows until the transaction ends."""
        return select.with_for_update(key_share=True)
