"""A named query's SQL, with a bound value at each `:name`."""

import re
from functools import cache
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.field_names import may_be_credential
from ....common.sql.lexing import split_at_placeholders
from ....common.sql.values import checked
from ....contract.backends.sql import Column, QueryParameter, QueryStatement
from ....contract.requests import Arguments, Query
from ..engines import Out
from ..plans import Context
from ..statements import Binds, Parts, Spliced, joined
from ..tables.access import TableAccess

_NULL_TEST = re.compile(r"\s+is\s+(not\s+)?null\b", re.IGNORECASE)
_pieces = cache(split_at_placeholders)


def bound_statement(
    request: Query,
    params: dict[str, QueryParameter],
    found: QueryStatement,
    context: Context,
    binds: Binds,
) -> tuple[Spliced, dict[str, Out]]:
    """The statement and its OUT parameters."""
    pieces = _pieces(request.sql, context.engine.name)
    parts: Parts = [pieces[0]]
    bound: dict[str, Parts] = {}
    outs: dict[str, Out] = {}
    placeholders = zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False)
    for place, (before, name, after) in enumerate(placeholders):
        param = params.get(name)
        if param is None:
            message = f"The query was built for another kind of database: :{name} has no value."
            raise ToolError("not_configured", f"{message} Ask the user to check `dialect`.")
        column = Column(name=name, kind=param.kind)
        value = _value(name, param, request.arguments, context)
        values = (value or [None]) if isinstance(value, list) else [value]
        if name not in bound and param.out:
            outs[name] = Out(column.kind, len(outs) + 1, checked(value, column))
            bound[name] = [context.engine.out_parameter(binds, name, outs[name])]
        elif name not in bound:
            checks = (checked(item, column) for item in values)
            bound[name] = joined([[context.engine.bound(binds, column, item)] for item in checks])
        met = found.columns_met.get(str(place))
        placed = _for_column(met, column, values, context, binds) or bound[name]
        if _NULL_TEST.match(after) and not param.out:
            # PostgreSQL cannot infer a type from `:x IS NULL`, and a list is no single value.
            null = value is None or (value == "" and context.engine.empty_text_is_null)
            parts.append(binds.add(name, None if null else 1).cast(sa.CHAR(1)))
        elif before.upper().split()[-1:] == ["IN"]:
            parts += ["(", *placed, ")"]
        else:
            parts += placed
        parts.append(after)
    return Spliced(parts), outs


def _for_column(
    met: tuple[str, str] | None,
    parameter: Column,
    values: list[Any],
    context: Context,
    binds: Binds,
) -> Parts | None:
    """A placeholder's values in the form of the column that it meets, if the build found one."""
    if not met or values == [None] or not context.ask_for_connection():
        return None
    table, column = met
    access = TableAccess(table, context, binds)
    field = access.field(access.column(column, access.relation.columns, "compare"))
    return joined([[field.parameter(checked(value, parameter), parameter)] for value in values])


def _value(name: str, param: QueryParameter, arguments: Arguments, context: Context) -> Any:
    if param.value is None:
        return arguments.get(name, param.default)
    if isinstance(param.value, str) and may_be_credential(name):
        return context.source.environment.secret(param.value)
    return context.configured(param.value)
