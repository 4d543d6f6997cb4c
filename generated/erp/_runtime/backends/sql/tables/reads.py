"""A table's `list`, `get` and `count`."""

from collections.abc import Callable
from typing import Any

import msgspec
import sqlalchemy as sa

from ....contract.backends.sql import Column
from ....contract.requests import Arguments, Table
from ....model.reply import Reply
from ..plans import Context, Plan
from ..rows import mark_incomplete, row_reply, rows_reply, unpaged_reply
from ..session import Session
from .access import TableAccess
from .listing import sizes, sort_terms
from .paging import Ordering, PageCursor
from .totals import plan_count
from .where import where_conditions

_Planned = tuple[sa.Select[Any], Callable[[Session], Reply]]
_SEVERAL = "Several rows have this key. List the table to see all."
_KEY_REPEATS = (
    "The key is not unique: more rows share the last row's, and the next page leaves them out. "
    "Filter by that key to see them."
)


def plan_read(request: Table, context: Context) -> Plan:
    statement, run = READS[request.verb](TableAccess(request.table, context), request.arguments)
    return Plan(engine=context.engine, statement=statement, run=run, read_only=True)


def _get(access: TableAccess, arguments: Arguments) -> _Planned:
    columns = access.relation.visible
    statement = access.select(columns).where(*access.one_row(arguments))

    def run(session: Session) -> Reply:
        rows = session.select(statement, 1)
        if not rows.values:
            raise access.not_found()
        reply = row_reply(rows.values[0], columns, access.context)
        if rows.cut:
            mark_incomplete(reply, _SEVERAL)
        return reply

    return statement, run


def _list(access: TableAccess, arguments: Arguments) -> _Planned:
    context, columns = access.context, access.relation.visible
    if arguments.get("fields"):
        columns = [access.column(name, columns, "show") for name in arguments["fields"]]
    conditions = access.row_filter() + where_conditions(access, arguments.get("where"))
    ordering = _ordering(access, arguments.get("order_by") or [])
    pageable = ordering.break_ties(arguments.get("where") or {})
    statement = access.select(columns).where(*conditions).order_by(*ordering.clauses())
    limit = int(arguments["limit"]) if arguments.get("limit") else None
    if pageable:
        return _page(context, statement, columns, ordering, limit)
    size, fetched = sizes(limit, context.options.max_rows)
    whole = statement.limit(fetched)
    return whole, lambda session: unpaged_reply(
        session.select(whole, size, stream=True), columns, context
    )


def _page(
    context: Context,
    statement: sa.Select[Any],
    columns: list[Column],
    ordering: Ordering,
    limit: int | None,
) -> _Planned:
    cursor = ordering.cursor
    left = cursor.left if cursor else limit
    size, fetched = sizes(left, context.call.max_items)
    statement = statement.add_columns(*ordering.positions()).limit(fetched)
    ranges = list(map(statement.where, ordering.after(cursor.after))) if cursor else [statement]

    def run(session: Session) -> Reply:
        rows: list[Any] = []
        for each in ranges:
            found = session.select(each.limit(fetched - len(rows)), fetched - len(rows))
            rows += found.values
            if found.cut or len(rows) == fetched:
                break
        page = rows[:size]
        reply = rows_reply(page, columns, context)
        if found.cut or rows[size:]:
            after = ordering.position_of(page[-1])
            following = PageCursor(after, left and left - len(page), ordering.converted)
            reply.cursor = msgspec.to_builtins(following)
            if rows[size:] and ordering.position_of(rows[size]) == after:
                mark_incomplete(reply, _KEY_REPEATS)
        return reply

    return ranges[0], run


def _ordering(access: TableAccess, order_by: str | list[str]) -> Ordering:
    stored = access.context.call.cursor
    ordering = Ordering(access, msgspec.convert(stored, PageCursor) if stored else None)
    sortable = [column for column in access.relation.columns if column.sortable]
    for name, descending in sort_terms(order_by, {column.name for column in sortable}):
        ordering.add(access.column(name, sortable, "sort by"), descending)
    return ordering


READS = {"list": _list, "get": _get, "count": plan_count}
