"""A table's `create`, `update` and `delete`. Each reaches one row, in one transaction."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import as_json, invalid
from ....contract.requests import Arguments, Table
from ....model.reply import Reply
from ..plans import Context, Plan
from ..rows import row_reply
from ..session import Session
from ..statements import Expression
from .access import TableAccess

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
        may_be_routed = access.engine.routes_inserts and access.relation.key and not generated
        was_absent = may_be_routed and not _count(access, session, access.one_row(values))
        counted, key = access.engine.insert(session.execute, statement, returned)
        if not counted:
            if was_absent and _count(access, session, access.one_row(values)):
                return _written_row(access, session, values)
            if access.filters_beyond_fixed_values:
                raise ToolError("upstream_error", f"The database added no row to {access.key}.")
            return _no_row_changed(access)
        if key is not None and access.relation.key:
            known = {c.name: as_json(value, c) for c, value in zip(generated, key, strict=True)}
            return _written_row(access, session, values | known)
        if access.filters_beyond_fixed_values:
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
        changed = _change_one_row(access, session, statement, row)
        reply = _written_row(access, session, arguments)  # It also holds the row to the filter.
        return reply if changed else _no_row_changed(access)

    return statement, run


def _delete(access: TableAccess, arguments: Arguments) -> _Planned:
    row = access.one_row(arguments)
    statement = sa.delete(access.table).where(*row)

    def run(session: Session) -> Reply:
        changed = _change_one_row(access, session, statement, row)
        if not access.engine.counts_rows:
            changed = not _count(access, session, row)
        return Reply({"rows_affected": 1}) if changed else _no_row_changed(access)

    return statement, run


def _assignments(access: TableAccess, values: Arguments) -> dict[Any, Expression]:
    assignments = {}
    for name, given in values.items():
        column = access.column(name, access.relation.columns, "write")
        assignments[access[column]] = access.field(column).assigned(given)
    return assignments


def _change_one_row(
    access: TableAccess, session: Session, statement: sa.ClauseElement, row: list[Expression]
) -> bool:
    """Returns False if the database says that it changed no row."""
    matches = _count(access, session, row)  # First, since a stated key may repeat.
    if matches == 0:
        raise access.not_found()
    if matches > 1:
        message = f"{matches} rows of {access.key} have that key, so none was changed."
        raise ToolError("upstream_error", message)
    count = session.execute(statement).rowcount
    return bool(count != 0 or not access.engine.counts_rows)


def _count(access: TableAccess, session: Session, row: list[Expression]) -> int:
    return int(session.select(access.select((), sa.func.count()).where(*row), 1).values[0][0])


def _no_row_changed(access: TableAccess) -> Reply:
    """No error, since a rollback would undo what a trigger did instead, such as a soft delete."""
    warning = (
        f"The database counted no changed row of {access.key}, but the write may have taken "
        "effect: a trigger or rule can store a row in a child table, or act in the write's place. "
        "It, a conflict clause or a security policy can also skip the write. "
        "Do not repeat the call: read the rows to see what happened."
    )
    return Reply({"rows_affected": 0}, warnings=(warning,))


def _written_row(access: TableAccess, session: Session, key: Arguments) -> Reply:
    columns = access.relation.visible
    rows = session.select(access.select(columns).where(*access.one_row(key)), 1)
    if rows.values:
        return row_reply(rows.values[0], columns, access.context)
    if access.row_filter():
        raise _outside_filter(access)
    return Reply({"rows_affected": 1})  # A trigger changed its key.


def _outside_filter(access: TableAccess) -> ToolError:
    message = f"The row would lie outside the part of {access.key} that this server may reach."
    return ToolError("forbidden", message)
