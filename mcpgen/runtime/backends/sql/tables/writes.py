"""A table's `create`, `update` and `delete`. Each reaches one row, in one transaction."""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import as_json, invalid
from ....common.values import json_safe
from ....contract.backends.sql import Column
from ....contract.requests import Arguments, Table
from ....model.reply import Reply
from ....model.row_change import Row, RowChange
from ..plans import Context, Plan
from ..rows import row_reply
from ..session import RowTooLarge, Session
from ..statements import Expression
from .access import TableAccess
from .changes import Changes

_Planned = tuple[sa.ClauseElement, Callable[[Session], Reply]]
_Stored = dict[str, Any]
"""A row as the driver gives it, by column."""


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
    changes, row = Changes(access, arguments), access.one_row(arguments)
    # `expect` stands here too, for tables that have no row locks.
    statement = sa.update(access.table).where(*row, *changes.expected).values(changes.assignments)

    def run(session: Session) -> Reply:
        lock = bool(changes.expected or changes.increased)
        present = _present_row(access, session, row, changes.increased, lock)
        if changes.expected and not _count(access, session, row + changes.expected):
            raise changes.conflict()
        changes.check_increases(present)
        changed = _execute(access, session, statement)
        if changes.expected and not (changed or access.engine.skips_writes):
            raise changes.conflict()
        # It also holds the row to the filter.
        reply = _written_row(access, session, arguments, present)
        return reply if changed else _no_row_changed(access)

    return statement, run


def _delete(access: TableAccess, arguments: Arguments) -> _Planned:
    row = access.one_row(arguments)
    statement = sa.delete(access.table).where(*row)

    def run(session: Session) -> Reply:
        present = _present_row(access, session, row)
        changed = _execute(access, session, statement)
        if not access.engine.counts_rows:
            changed = not _count(access, session, row)
        if not changed:
            return _no_row_changed(access)
        return Reply({"rows_affected": 1}, change=_change(access, arguments, present, None))

    return statement, run


def _assignments(access: TableAccess, values: Arguments) -> dict[Any, Expression]:
    assignments = {}
    for name, given in values.items():
        column = access.column(name, access.relation.columns, "write")
        assignments[access[column]] = access.field(column).assigned(given)
    return assignments


def _present_row(
    access: TableAccess,
    session: Session,
    row: list[Expression],
    needed: Sequence[Column] = (),
    lock: bool = False,
) -> _Stored:
    """Read before a write, since a stated key may repeat."""

    def read(columns: Sequence[Column]) -> list[_Stored]:
        select = access.select(columns, sa.literal_column("1")).where(*row)
        rows = session.select(access.engine.locking(select, access.table) if lock else select, 1)
        if rows.cut:
            matches = _count(access, session, row)
            message = f"{matches} rows of {access.key} have that key, so none was changed."
            raise ToolError("upstream_error", message)
        names = [column.name for column in columns]
        return [dict(zip(names, values, strict=False)) for values in rows.values]

    engine = access.engine
    # A locking read can lose a deadlock, which ends the whole transaction.
    refusals = () if lock else (engine.driver.Error,)
    if engine.errors_abort_transaction:
        session.execute(sa.text("SAVEPOINT present_row"))
    try:
        found = read([c for c in access.relation.visible if c.kind != "binary" and not c.large])
    except (RowTooLarge, *refusals):
        # The audit's copy must not stop a change to a row that is too large or may not be read.
        session.close_cursors()
        if engine.errors_abort_transaction:
            session.execute(sa.text("ROLLBACK TO SAVEPOINT present_row"))
        found = read(needed)
    if not found:
        raise access.not_found()
    return found[0]


def _execute(access: TableAccess, session: Session, statement: sa.ClauseElement) -> bool:
    """Returns False if the database says that it changed no row."""
    return bool(session.execute(statement).rowcount != 0 or not access.engine.counts_rows)


def _change(access: TableAccess, key: Arguments, old: _Stored | None, new: Row | None) -> RowChange:
    """A column that was not read before is left out of both rows."""
    visible, before = access.relation.visible, None
    if old is not None:
        columns = [column for column in visible if column.name in old]
        before = row_reply([old[column.name] for column in columns], columns, access.context).data
    if new is not None:
        kept = before if before is not None else {c.name for c in visible if c.kind != "binary"}
        new = {name: value for name, value in new.items() if name in kept}
    known = {**json_safe(key), **(before or {}), **(new or {})}
    shown = (column.name for column in visible if column.name in access.relation.key)
    return RowChange({name: known[name] for name in shown if name in known}, before, new)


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


def _written_row(
    access: TableAccess, session: Session, key: Arguments, old: _Stored | None = None
) -> Reply:
    columns = access.relation.visible
    rows = session.select(access.select(columns).where(*access.one_row(key)), 1)
    if rows.values:
        reply = row_reply(rows.values[0], columns, access.context)
        reply.change = _change(access, key, old, reply.data)
        return reply
    if access.row_filter():
        raise _outside_filter(access)
    return Reply({"rows_affected": 1})  # A trigger changed its key.


def _outside_filter(access: TableAccess) -> ToolError:
    message = f"The row would lie outside the part of {access.key} that this server may reach."
    return ToolError("forbidden", message)
