"""Runs named queries and stored procedures, and gathers what they return."""

from functools import partial

import sqlalchemy as sa

from ....common.sql.lexing import first_word
from ....contract.backends.sql import Column, QueryBinding
from ....contract.requests import Query
from ....model.reply import Reply
from ..engines import Out
from ..plans import Context, OneSelect, Plan
from ..result_columns import out_column, query_reply
from ..rows import row_reply, together
from ..session import Rows, Select, Session
from ..statements import Spliced, script
from .placeholders import bound_statement
from .steps import plan_steps

_CHANGES_ROWS = ("INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH")
_MAY_BE_ROUTED = (
    "The database counted no new row, as it also does when a trigger stores the row in a child "
    "table. Do not repeat the call: read the rows to see what happened."
)


def plan_query(request: Query, binding: QueryBinding, context: Context) -> Plan:
    if binding.steps:
        return plan_steps(request, binding, context)
    engine, limit = context.engine, context.options.max_rows
    binds = engine.new_binds()
    statement, outs = bound_statement(request, binding.params, binding, context, binds)
    setup = engine.before_call(binds, outs)

    is_select = binding.shape == "select"
    select = OneSelect(
        Select(statement, limit, stream=True),
        partial(query_reply, expected=binding.columns, context=context),
    )

    def execute(session: Session) -> Reply:
        connection = session.connection
        earlier = engine.total_changes(connection)
        for each in setup:
            session.execute(each)
        cursor = session.execute(statement)
        changed = cursor.rowcount
        sets = [session.fetch(each, limit) for each in engine.result_sets(cursor)]
        replies = [r for rows in sets for r in _results(rows, binding.columns, session, context)]
        verb = first_word(request.sql, engine.name)
        if changed == 0 and verb == "INSERT" and engine.routes_inserts:
            return Reply([] if replies else {"rows_affected": 0}, warnings=(_MAY_BE_ROUTED,))
        if outs:
            return _with_outs(outs, replies, session, context)
        if replies:
            return replies[0] if len(replies) == 1 else together(_numbered(replies))
        if changed < 0 and verb in _CHANGES_ROWS:
            changed = engine.changed_rows(connection, cursor)
        if binding.shape == "call" or changed is None or changed < 0:
            return Reply({"status": "done"})
        reply = Reply({"rows_affected": changed})
        if changed == 0 and (others := engine.total_changes(connection) - earlier):
            reply.warnings = (f"The count leaves out the rows that triggers changed: {others}.",)
        return reply

    return Plan(
        engine=engine,
        statement=script([*setup, statement]),
        run=select if is_select else execute,
        read_only=context.call.risk == "read",
        procedure=binding.shape == "call",
        may_keep_locks=not is_select,
        only_selects=is_select,
    )


def _results(rows: Rows, expected: list[Column], session: Session, context: Context) -> list[Reply]:
    """A cursor's rows take the place of its name. Cursors that come alone are result sets."""
    fetched = []
    for number, row in enumerate(rows.values if rows.cursor_columns else ()):
        rows.values[number] = row = list(row)
        for index in (index for index in rows.cursor_columns if row[index] is not None):
            limit, name = context.options.max_rows, sa.quoted_name(row[index], True)
            fetch = Spliced([f"FETCH FORWARD {limit + 1:d} FROM ", sa.column(name)])
            fetched.append(query_reply(session.select(fetch, limit), [], context))
            row[index] = fetched[-1].data
    reply = query_reply(rows, expected, context)
    is_concealed = any(column.hidden or column.masked for column in expected)
    if fetched and len(rows.names) == 1 and not (is_concealed or rows.cut):
        return fetched
    reply.warnings += tuple(dict.fromkeys(text for part in fetched for text in part.warnings))
    reply.incomplete = next(
        (each.incomplete for each in (reply, *fetched) if each.incomplete), None
    )
    return [reply]


def _with_outs(
    outs: dict[str, Out], replies: list[Reply], session: Session, context: Context
) -> Reply:
    parts = _numbered(replies)
    values = context.engine.out_values(session.execute, outs.values())
    for (name, out), value in zip(outs.items(), values, strict=True):
        if out.kind == "opaque" and value is not None:
            parts[name] = query_reply(session.fetch(value, context.options.max_rows), [], context)
        elif not (column := out_column(name, out.kind, context)).hidden:
            parts[name] = Reply(row_reply([value], [column], context).data[name])
    return together(parts)


def _numbered(replies: list[Reply]) -> dict[str, Reply]:
    return {f"result_{number}": reply for number, reply in enumerate(replies, 1)}
