"""A table's `create`, `update` and `delete`. Each reaches one row, in one transaction."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from ...backend import Reply
from ...errors import ToolError
from ...requests import Arguments, Table
from .plans import Context, Plan
from .session import Session
from .statements import Expression
from .tables import TableAccess
from .values import as_json, invalid

_Planned = tuple[sa.ClauseElement, Callable[[Session], Reply]]


def plan_write(request: Table, context: Context) -> Plan:
    verb = {"create": _create, "update": _update, "delete": _delete}[request.verb]
    statement, run = verb(TableAccess(request.table, context), request.arguments)
    read_only = context.call.risk == "read"  # A read is retried, so it must never write.
    return Plan(engine=context.engine, statement=statement, run=run, read_only=read_only)


def _create(access: TableAccess, arguments: Arguments) -> _Planned:
    access.row_filter()  # Refuses a caller whose values do not fit the filter's columns.
    values = {**arguments, **access.fixed_values}
    if not values:
        raise invalid("Give a value for at least one column.")
    statement = sa.insert(access.table).values(_assignments(access, values))
    generated = [
        column for column in access.relation.key_columns if values.get(column.name) is None
    ]

    def run(session: Session) -> Reply:
        returned = [(access[column], column) for column in generated]
        key = access.engine.insert(session.execute, statement, returned)
        if key is not None and access.relation.key:
            known = {c.name: as_json(value, c) for c, value in zip(generated, key, strict=True)}
            return _written_row(access, session, values | known)
        if len(access.row_filter()) > len(access.fixed_values):
            raise _outside_filter(access)
        return Reply({"rows_affected": 1})

    return statement, run


def _update(access: TableAccess, arguments: Arguments) -> _Planned:
    unchangeable = {*access.relation.key, *access.fixed_values}
    changes = {name: value for name, value in arguments.items() if name not in unchangeable}
    if not changes:
        raise invalid("Give at least one column to change, besides the key.")
    assignments, row = _assignments(access, changes), access.one_row(arguments)
    statement = sa.update(access.table).where(*row).values(assignments)

    def run(session: Session) -> Reply:
        _change_one_row(access, session, statement, row)
        return _written_row(access, session, arguments)

    return statement, run


def _delete(access: TableAccess, arguments: Arguments) -> _Planned:
    row = access.one_row(arguments)
    statement = sa.delete(access.table).where(*row)

    def run(session: Session) -> Reply:
        _change_one_row(access, session, statement, row)
        return Reply({"rows_affected": 1})

    return statement, run


def _assignments(access: TableAccess, values: Arguments) -> dict[Any, Expression]:
    assignments = {}
    for name, given in values.items():
        column = access.column(name, access.relation.columns, "write")
        assignments[access[column]] = access.field(column).assigned(given)
    return assignments


def _change_one_row(
    access: TableAccess, session: Session, statement: sa.ClauseElement, row: list[Expression]
) -> None:
    # Counted first, since triggers falsify a driver's row count, and a stated key may repeat.
    matches = session.select(access.select((), sa.func.count()).where(*row), 1).values[0][0]
    if matches == 0:
        raise access.not_found()
    if matches > 1:
        message = f"{matches} rows of {access.key} have that key, so none was changed."
        raise ToolError("upstream_error", message)
    session.execute(statement)


def _written_row(access: TableAccess, session: Session, key: Arguments) -> Reply:
    columns = access.relation.visible
    rows = session.select(access.select(columns).where(*access.one_row(key)), 1)
    if rows.values:
        return Reply(access.context.objects(rows.values, columns)[0])
    if access.row_filter():
        raise _outside_filter(access)
    return Reply({"rows_affected": 1})  # A trigger changed its key.


def _outside_filter(access: TableAccess) -> ToolError:
    message = f"The row would lie outside the part of {access.key} that this server may reach."
    return ToolError("forbidden", message)
