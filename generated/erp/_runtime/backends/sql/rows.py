"""A driver's rows as a reply: JSON, without hidden columns."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from ...common.field_names import MASK
from ...common.sql.values import Undecoded, as_json
from ...common.values import json_safe
from ...contract.backends.sql import Column
from ...model.reply import Reply
from .plans import Context
from .session import Rows


def rows_reply(rows: list[Any], columns: list[Column], context: Context) -> Reply:
    """Takes `rows` over, so that none is held twice. Values beyond `columns` are dropped."""
    shown = [(index, column) for index, column in enumerate(columns) if not column.hidden]
    readers = [(index, column.name, _reader(column, context)) for index, column in shown]
    reply = Reply(rows)
    if Undecoded in map(type, chain.from_iterable(rows)):
        reply.warnings = tuple(
            f"{column.name} holds text that is not UTF-8. Such bytes are shown as \\x{{NN}}, "
            "which a filter accepts but a write would store as those characters."
            for index, column in shown
            if any(type(row[index]) is Undecoded for row in rows)
        )
    for number, row in enumerate(rows):
        rows[number] = {name: read(row[index]) for index, name, read in readers}
    return reply


def row_reply(row: Any, columns: list[Column], context: Context) -> Reply:
    reply = rows_reply([row], columns, context)
    (reply.data,) = reply.data
    return reply


def unpaged_reply(rows: Rows, columns: list[Column], context: Context) -> Reply:
    """For rows that no cursor can continue."""
    reply = rows_reply(rows.values, columns, context)
    reply.size = reply_size(rows, columns)
    if rows.cut:
        advice = (
            "Narrow the request to reach the others."
            if context.call.risk == "read"
            else "The statement ran in full, so do not repeat it to see them."
        )
        fetched = len(rows.values)
        mark_incomplete(
            reply, f"Only the first {fetched} rows were fetched, and more exist. {advice}"
        )
    return reply


def reply_size(rows: Rows, columns: list[Column]) -> int:
    """Roughly, as JSON."""
    return rows.size + len(rows.values) * sum(len(column.name) + len('"":,') for column in columns)


def together(parts: dict[str, Reply]) -> Reply:
    warnings = tuple(f"{name}: {text}" for name, part in parts.items() for text in part.warnings)
    cut = (f"{name}: {part.incomplete}" for name, part in parts.items() if part.incomplete)
    data = {name: part.data for name, part in parts.items()}
    return Reply(data, warnings=warnings, incomplete=next(cut, None))


def mark_incomplete(reply: Reply, cause: str) -> None:
    reply.warnings, reply.incomplete = (cause, *reply.warnings), cause


def _reader(column: Column, context: Context) -> Callable[[Any], Any]:
    if column.masked and not context.source.masks_field(column.name):
        return lambda value: MASK  # Under this name the masks would not know it.
    if column.kind == "json" and context.engine.decodes_json:
        return json_safe
    null = "" if column.kind == "text" and context.options.null_as_empty else None
    return lambda value: null if value is None else as_json(value, column)
