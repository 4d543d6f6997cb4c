"""CSV that a spreadsheet opens as data: in the right encoding, and with no formula in it."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import msgspec

from ...common.values import json_text

BOM = "\ufeff".encode()
"""Without it, Excel reads a file in the system's code page, such as GBK."""
MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
_LONG = 1_000_000
"""A longer row is written in pieces: the csv module would hold it at four bytes a character."""
# East Asian versions of Excel also take the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@－＝＋＠]")
# Exact decimals arrive as text.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_NEEDS_QUOTES = re.compile(rb'[",\r\n]')
_UNREAD_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class _Echo:
    """A file that makes `writerow` return the row's bytes."""

    write = staticmethod(str.encode)


def csv_of_texts(rows: Iterable[list[str]]) -> Iterator[bytes]:
    writer = csv.writer(_Echo)
    for row in rows:
        if sum(map(len, row)) > _LONG:
            yield from _long_row(_cell(text).encode() for text in row)
        else:
            yield writer.writerow(map(_cell, row))


def csv_of_objects(lines: Iterable[bytes], columns: Collection[str]) -> Iterator[bytes]:
    """The header, and a row for each line of JSON."""
    yield from csv_of_texts([list(columns)] if columns else [])
    writer, blank = csv.writer(_Echo), dict.fromkeys(columns)
    for line in lines:
        if len(line) > _LONG:
            yield from _long_row(map(_unread_cell, map(_UNREAD_FIELDS.decode(line).get, columns)))
        else:
            cells = {name: _cell(value) for name, value in msgspec.json.decode(line).items()}
            yield writer.writerow((blank | cells).values())


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        is_formula = _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value)
        return f"'{value}" if is_formula else value
    return json_text(value) if isinstance(value, bool | dict | list) else value


def _unread_cell(field: msgspec.Raw | None) -> bytes | memoryview:
    """A list or an object stays the JSON that it is."""
    text = memoryview(field or b"null")
    if text[0] in b"[{":
        return text
    value = _cell(msgspec.json.decode(text))
    return b"" if value is None else str(value).encode()


def _long_row(cells: Iterable[bytes | memoryview]) -> Iterator[bytes]:
    for number, cell in enumerate(cells):
        quote = b'"' if _NEEDS_QUOTES.search(cell) else b""
        yield (b"," if number else b"") + quote
        for start in range(0, len(cell), _LONG):
            yield bytes(cell[start : start + _LONG]).replace(b'"', b'""')
        yield quote
    yield b"\r\n"
