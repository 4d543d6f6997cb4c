"""A table's `list`, `get` and `count`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import sqlalchemy as sa

from ....common.values import MAX_REPLY_BYTES
from ....contract.backends.sql import Column
from ....contract.requests import Arguments, Table
from ....model.reply import Reply
from ..plans import Context, OneSelect, Plan
from ..rows import mark_incomplete, reply_size, row_reply, rows_reply, unpaged_reply
from ..session import Rows, Select, Session
from .access import TableAccess
from .listing import sizes, sort_terms
from .paging import Ordering, PageCursor
from .totals import plan_count
from .where import where_conditions

_Planned = tuple[sa.ClauseElement, Callable[[Session], Reply]]
# A page can end anywhere at no loss. A long one, as of an export, is streamed to hold it to this.
_PAGE_BYTES, _LONGEST_UNSTREAMED = 4 * 2**20, 100
_SEVERAL = "Several rows have this key. List the table to see all."
_KEY_REPEATS = (
    "The key is not unique: more rows share the last row's, and the next page leaves them out. "
    "Filter by that key to see them."
)


def plan_read(request: Table, context: Context) -> Plan:
    access = TableAccess(request.table, context)
    statement, run = READS[request.verb](access, request.arguments)
    return Plan(
        engine=context.engine,
        statement=statement,
        run=run,
        read_only=True,
        only_selects=isinstance(run, OneSelect),
        runs_no_routine=not access.relation.view,
    )


def _get(access: TableAccess, arguments: Arguments) -> _Planned:
    columns = access.terms.visible
    statement = access.select_by_key(arguments)

    def reply_with(rows: Rows) -> Reply:
        if not rows.values:
            raise access.not_found()
        reply = row_reply(rows.values[0], columns, access.context)
        reply.size = reply_size(rows, columns)
        if rows.cut:
            mark_incomplete(reply, _SEVERAL)
        return reply

    return statement, OneSelect(Select(statement, 1), reply_with)


def _list(access: TableAccess, arguments: Arguments) -> _Planned:
    context, columns = access.context, access.terms.visible
    select = access.terms.select_visible
    if arguments.get("fields"):
        columns = [access.column(name, columns, "show") for name in arguments["fields"]]
        select = access.select(columns)
    conditions = access.row_filter() + where_conditions(access, arguments.get("where"))
    ordering = _ordering(access, arguments.get("order_by") or [])
    pageable = ordering.break_ties(arguments.get("where") or {})
    statement = select.where(*conditions).order_by(*ordering.clauses())
    limit = int(arguments["limit"]) if arguments.get("limit") else None
    if pageable:
        return _page(context, statement, columns, ordering, limit)
    size, fetched = sizes(limit, context.options.max_rows)
    whole = statement.limit(fetched)
    reply_with = partial(unpaged_reply, columns=columns, context=context)
    return whole, OneSelect(Select(whole, size, stream=True), reply_with)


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

    is_long = size > _LONGEST_UNSTREAMED
    first = Select(ranges[0], fetched, is_long, _PAGE_BYTES if is_long else MAX_REPLY_BYTES)

    def reply_with(found: Rows) -> Reply:
        rows = found.values
        reply = rows_reply(rows[:size], columns, context)
        reply.size = reply_size(found, columns)
        if found.cut or rows[size:]:
            shown = len(reply.data)
            after = ordering.position_of(rows[shown - 1])
            following = PageCursor(after, left and left - shown, ordering.converted)
            reply.cursor = msgspec.to_builtins(following)
            if ordering.position_of(rows[size] if rows[size:] else found.next_row) == after:
                mark_incomplete(reply, _KEY_REPEATS)
        return reply

    def run(session: Session) -> Reply:
        found = session.select(*first)
        for each in ranges[1:]:
            if (missing := fetched - len(found.values)) and not found.cut:
                further = session.select(
                    *first._replace(statement=each.limit(missing), limit=missing)
                )
                found = replace(
                    further, values=found.values + further.values, size=found.size + further.size
                )
        return reply_with(found)

    return ranges[0], run if ranges[1:] else OneSelect(first, reply_with)


def _ordering(access: TableAccess, order_by: str | list[str]) -> Ordering:
    stored = access.context.call.cursor
    ordering = Ordering(access, msgspec.convert(stored, PageCursor) if stored else None)
    sortable = [column for column in access.relation.columns if column.sortable]
    for name, descending in sort_terms(order_by, {column.name for column in sortable}):
        ordering.add(access.column(name, sortable, "sort by"), descending)
    return ordering


READS = {"list": _list, "get": _get, "count": plan_count}
