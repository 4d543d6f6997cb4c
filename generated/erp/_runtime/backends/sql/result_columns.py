"""The columns of a query's result, which the database names only once it has run."""

import msgspec

from ...contract.backends.sql import Column, Kind
from ...model.reply import Reply
from .plans import Context
from .rows import unpaged_reply
from .session import Rows


def query_reply(rows: Rows, expected: list[Column], context: Context) -> Reply:
    """`expected` is what the statement's text says about its columns; it may say little."""
    if not _in_same_order(expected, rows.names):
        expected = [_by_name(name, rows.names, expected, context) for name in rows.names]
    columns: dict[str, Column] = {}
    for index, (name, column) in enumerate(zip(rows.names, expected, strict=True)):
        stem = unique = name or f"column_{index + 1}"
        number = 1
        while unique in columns or (number > 1 and unique in rows.names):  # SELECT a.id, b.id
            number += 1
            unique = f"{stem}_{number}"
        columns[unique] = msgspec.structs.replace(
            column,
            name=unique,
            kind="text" if column.kind == "unknown" and rows.textual[index] else column.kind,
            masked=column.masked or context.source.masks_field(name),
        )
    return unpaged_reply(rows, list(columns.values()), context)


def out_column(name: str, kind: Kind, context: Context) -> Column:
    """An OUT parameter is concealed as a column of its name is."""
    return msgspec.structs.replace(_by_name(name, [name], [], context), kind=kind)


def _in_same_order(expected: list[Column], names: list[str]) -> bool:
    """The database's columns may stand in another order than the DDL's."""
    return len(expected) == len(names) and all(
        column.name.casefold() in ("", name.casefold())
        for column, name in zip(expected, names, strict=True)
    )


def _by_name(name: str, names: list[str], expected: list[Column], context: Context) -> Column:
    """Errs towards concealing a column whose origin is in doubt."""
    if alike := [column for column in expected if column.name.casefold() == name.casefold()]:
        agreed = alike[0] if len({(c.kind, c.scale) for c in alike}) == 1 else Column(name=name)
    else:
        agreed = Column(name=name)
        returned = {other.casefold() for other in names if other}
        alike = [column for column in expected if column.name.casefold() not in returned]
        alike += [found for table in context.catalog.values() if (found := table.find(name))]
    return msgspec.structs.replace(
        agreed,
        hidden=any(column.hidden for column in alike),
        masked=any(column.masked for column in alike),
    )
