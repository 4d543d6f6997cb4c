"""A table's `count`, with its groups, sums, averages and extremes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter
from typing import Any

import msgspec
import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import as_json, invalid, with_decimals
from ....common.values import number_text
from ....contract.backends.sql import Column
from ....contract.requests import Arguments
from ....model.reply import Reply
from ..expressions.fields import Addends
from ..expressions.syntax import Computed
from ..plans import OneSelect
from ..rows import row_reply, unpaged_reply
from ..session import Rows, Select, Session
from ..statements import Expression
from .access import TableAccess
from .listing import sizes, sort_terms
from .where import where_conditions

_PERIODS = ("year", "month", "day")
_AVERAGE_DECIMALS = 6  # Beyond those of the sum.
_VALUES_CHECKED = 1000
_AS_FRACTION = sa.literal_column("1e0", sa.types.NullType())
_ZERO, _ONE = (sa.literal_column(digit, sa.Integer()) for digit in "01")
_OWN = itemgetter(0)


@dataclass(frozen=True)
class _Output:
    """One key of each result."""

    column: Column
    selected: list[Expression]
    order: Expression
    value: Callable[[Sequence[Any]], Any] = _OWN
    """Of what was selected for it."""


def plan_count(
    access: TableAccess, arguments: Arguments
) -> tuple[sa.Select[Any], Callable[[Session], Reply]]:
    context, totals = access.context, _Totals(access, arguments)
    conditions = access.row_filter() + where_conditions(access, arguments.get("where"))
    order = totals.order(arguments.get("order_by") or [])
    statement = access.select((), *totals.selected).where(*conditions)
    size, fetched = sizes(int(arguments.get("limit") or 0), context.options.max_rows)
    if totals.keys:
        statement = statement.group_by(*totals.keys.values()).order_by(*order).limit(fetched)
    columns = [output.column for output in totals.outputs.values()]

    def reply_with(rows: Rows) -> Reply:
        rows.values = list(map(totals.values_of, rows.values))
        if totals.keys:
            return unpaged_reply(rows, columns, context)
        return row_reply(rows.values[0], columns, context)

    totalling = OneSelect(Select(statement, size, stream=bool(totals.keys)), reply_with)
    if not (totals.summed and (masks_value := context.source.masks_value)):
        return statement, totalling

    def run(session: Session) -> Reply:
        for column, addends in totals.summed.values():
            if masks_value(_largest(access, session, column, addends, conditions)):
                # A sum less the known values gives the other one.
                message = f"{column.name} holds masked values, so it cannot be summed."
                raise ToolError("forbidden", message)
        return totalling(session)

    return statement, run


class _Totals:
    def __init__(self, access: TableAccess, arguments: Arguments) -> None:
        self._access = access
        self._usable = [column for column in access.relation.columns if column.sortable]
        self.outputs: dict[str, _Output] = {}
        self.keys: dict[str, Expression] = {}
        """By the name of each group's output."""
        self.summed: dict[str, tuple[Column, Addends]] = {}
        self._written: dict[str, str] = {}
        """The output for each `column:period`."""
        groups = dict(map(self._group_named, arguments.get("group_by") or ()))
        self._real_names = {name for name, (_, period) in groups.items() if not period}
        for column, period in groups.values():
            self._group(column, period)
        count = sa.func.count()
        self._add(_Output(Column(name="count", kind="integer"), [count], count))
        for function in ("sum", "avg", "min", "max"):
            use = f"take the {function} of"
            named = (access.column(n, self._usable, use) for n in arguments.get(function) or ())
            for column in {column.name: column for column in named}.values():
                self._aggregate(function, column)

    @property
    def selected(self) -> list[Expression]:
        parts = (part for output in self.outputs.values() for part in output.selected)
        return [part.label(f"value_{index}") for index, part in enumerate(parts)]

    def values_of(self, row: Sequence[Any]) -> list[Any]:
        rest = iter(row)
        return [each.value([next(rest) for _ in each.selected]) for each in self.outputs.values()]

    def order(self, order_by: str | list[str]) -> list[Expression]:
        """The groups' own values break ties, so that a `limit` always cuts at one place."""
        known = [output.column for output in self.outputs.values()]
        terms: dict[str, bool] = {}
        for name, descending in sort_terms(order_by, self.outputs):
            try:
                column = self._access.column(self._written.get(name, name), known, "sort by")
            except ToolError:
                message = f"The result has no {name!r} to sort by, only {', '.join(self.outputs)}."
                raise invalid(message) from None
            terms.setdefault(column.name, descending)
        terms |= {name: False for name in self.keys if name not in terms}
        clauses: list[Expression] = []
        for name, descending in terms.items():
            order = self.outputs[name].order
            if name not in self.keys:  # A group with no total is neither the top nor the bottom.
                clauses.append(sa.case((order.is_(None), _ONE), else_=_ZERO))
            clauses.append(order.desc() if descending else order)
        return clauses

    def _group_named(self, written: str) -> tuple[str, tuple[Column, str]]:
        name, colon, period = written.rpartition(":")
        if not colon or any(column.name == written for column in self._usable):
            name, period = written, ""
        column = self._access.column(name, self._usable, "group by")
        if name != written and period not in _PERIODS:
            raise invalid(f"{period!r} is no period. Use one of: {', '.join(_PERIODS)}.")
        return f"{column.name}:{period}" if period else column.name, (column, period)

    def _group(self, column: Column, period: str) -> None:
        field = self._access.field(column)
        if period:
            key = field.period(len("2026") + len("-03") * _PERIODS.index(period))
            name = self._add(_Output(Column(name=f"{column.name}_{period}"), [key], key))
            self._written[f"{column.name}:{period}"] = name
        else:
            key, shown = field.grouped(self._access.context.options.null_as_empty)
            name = column.name
            self.outputs[name] = _Output(column, [shown.selected], shown.order)
        self.keys[name] = key

    def _aggregate(self, function: str, column: Column) -> None:
        field, name = self._access.field(column), f"{function}_{column.name}"
        if function in ("min", "max"):
            extreme = field.extreme(function)
            self._add(_Output(_named(column, name), [extreme.selected], extreme.order))
            return
        addends = field.addends()
        self.summed[column.name] = column, addends
        total = self._access.engine.summed(addends.values, addends.kind)
        result = Column(name=name, kind=addends.kind, scale=column.scale)
        if function == "sum":
            self._add(_Output(result, [total.selected], total.order, _SUMS.get(addends.kind, _OWN)))
        else:
            self._add(_average(result, addends, total))

    def _add(self, output: _Output) -> str:
        """A grouped column keeps its name, so another output may need a number."""
        name, number = output.column.name, 1
        while name in self.outputs or name in self._real_names:
            number += 1
            name = f"{output.column.name}_{number}"
        self.outputs[name] = replace(output, column=_named(output.column, name))
        return name


def _named(column: Column, name: str) -> Column:
    return msgspec.structs.replace(column, name=name)


def _whole(selected: Sequence[Any]) -> Any:
    return int(selected[0]) if isinstance(selected[0], Decimal) else selected[0]


def _exact(selected: Sequence[Any]) -> Decimal | None:
    return None if selected[0] is None else Decimal(str(selected[0]))


_SUMS: dict[str, Callable[[Sequence[Any]], Any]] = {"integer": _whole, "decimal": _exact}


def _average(result: Column, addends: Addends, total: Computed) -> _Output:
    """Exact numbers are divided here, since each database rounds the quotient in its own way."""
    if addends.kind not in ("integer", "decimal"):
        average = sa.func.avg(addends.values.op("*")(_AS_FRACTION))
        return _Output(Column(name=result.name), [average], average)
    count = sa.func.count(addends.values)
    divisor = sa.func.nullif(count, _ZERO)
    order = total.order.op("*")(_AS_FRACTION).self_group().op("/")(divisor)

    def value(selected: Sequence[Any]) -> Any:
        number = _exact(selected)
        if number is None or not number.is_finite():
            return number
        quotient = Fraction(number) / selected[1]
        if addends.kind == "integer":
            return float(quotient)
        kept = max(result.scale or 0, len(number_text(number).partition(".")[2]))
        places = kept + _AVERAGE_DECIMALS
        rounded = Decimal(f"{round(quotient * 10**places)}e-{places}")
        return with_decimals(number_text(rounded), kept)

    return _Output(Column(name=result.name), [total.selected, count], order, value)


def _largest(
    access: TableAccess, session: Session, column: Column, addends: Addends, rows: list[Expression]
) -> list[Any]:
    """Of the values that a sum takes in. Patterns match long numbers."""
    values = addends.values
    largest = access.select((), values).where(*rows, values.is_not(None)).distinct()
    found = session.select(largest.order_by(values.desc()).limit(_VALUES_CHECKED), _VALUES_CHECKED)
    return [as_json(value, column) for (value,) in found.values]
