"""Finds the cells of masked columns in a table that is given as lists.

The headings are the first row, or stand beside the rows, as in `{"columns": [...], "rows": [...]}`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, Protocol

from ...common.field_names import MASK
from .pairs import could_be_name, is_label, is_value

Row = list[Any]
_HEADINGS = re.compile(
    r"(col(umn)?|field)_?(s|names|headers|list)|head(er|ing)s?|keys|names|row_?type|schema"
    r"|(result_?set_?)?meta(_?data)?",
    re.I,
)
_NAME_KEY = re.compile(r"((col(umn)?|field)_?)?name|field|key|id|title|label|text", re.I)
_CELLS_KEYS = ("row", "values", "cells", "f")
_ROWS_KEY = re.compile(r"(rows|data|values|records|results?|items)$", re.I)
_ABOUT_COLUMNS = re.compile(r"(order|sort(ing)?)(_?by)?|index(es)?|indices|layout", re.I)
_HEADING = re.compile(r"[#_@$(]?[^\W\d]|(19|20)\d\d(?!\d)|#?\Z")
_ADDRESS = re.compile(r"https?://|[\w.+-]{1,64}@[\w-]{1,63}\.\w")
# A spreadsheet's columns have such names while its headings are still in the first row.
_NUMBERED = re.compile(r"[A-Z]{1,2}|(?i:(_?c|col(umn)?|f(ield)?|unnamed:|v|x)?[ _]?\d+)")
_MOST_LISTS_OF_HEADINGS = 8


class Names(Protocol):
    @property
    def covers(self) -> Callable[[str], bool]: ...


@lru_cache(maxsize=4096)
def names_headings(key: str) -> bool:
    return bool(_HEADINGS.fullmatch(key))


@lru_cache(maxsize=4096)
def names_column(key: str) -> bool:
    return bool(_NAME_KEY.fullmatch(key))


def keys_without_heading_row(table: dict[str, Any]) -> set[str]:
    """Those of its lists whose first row is data, since their names stand elsewhere."""
    keys = {key for key, member in table.items() if _is_http_headers(key, member)}
    for headings in islice(_headings_in(table), _MOST_LISTS_OF_HEADINGS):
        names = [_names_of(heading) for heading in headings]
        if all(names) and not any(_NUMBERED.fullmatch(each[0]) for each in names):
            keys.update(_keys_of_rows(table, len(names)))
    return keys


def _keys_of_rows(table: dict[str, Any], width: int) -> list[str]:
    return [
        key
        for key, rows in table.items()
        if _starts_with_row(rows) and len(rows[0]) == width and _ROWS_KEY.search(key)
    ]


def _starts_with_row(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def masked(table: Any, names: Names) -> Any:
    """A copy, or `table` itself if it hides nothing."""
    copies: dict[int, Row] = {}
    for row, index in hidden_cells(table, names):
        if id(row) not in copies:
            copies[id(row)] = row.copy()
        copies[id(row)][index] = MASK

    def copied(node: Any, levels: int) -> Any:
        if id(node) in copies or not levels:
            return copies.get(id(node), node)
        if isinstance(node, dict):
            return {key: copied(item, levels - 1) for key, item in node.items()}
        return [copied(item, levels - 1) for item in node] if isinstance(node, list) else node

    return copied(table, 3) if copies else table


def hidden_cells(table: dict[str, Any] | Row, names: Names) -> Iterator[tuple[Row, int]]:
    """Each one's row and its place there. As in a field, null, booleans and empty text stay."""
    find = _beside_headings if isinstance(table, dict) else _under_first_row
    for row, index in find(table, names.covers):
        if row[index] not in (None, "") and not isinstance(row[index], bool):
            yield row, index


def _under_first_row(table: Any, covers: Callable[[str], bool]) -> Iterator[tuple[Row, int]]:
    first = table[0]
    if len(table) < 2 or not isinstance(first, list) or not all(map(_could_be_heading, first)):
        return
    columns = _Columns([_names_of(cell) for cell in first], covers)
    rows = [row for row in table[1:] if isinstance(row, list)] if columns.may_hide else []
    if 2 * sum(len(row) <= len(first) for row in rows) < len(rows) or not rows:
        return
    yield from columns.hidden_in(rows)
    # [["token", "abc"], ["user", "ann"]] may as well be pairs, of which the first is no heading.
    if len(first) == 2 and all(map(_is_pair, (first, *rows))) and covers(first[0]):
        yield from ((row, 1) for row in (first, *rows) if covers(row[0]))


def _beside_headings(table: Any, covers: Callable[[str], bool]) -> Iterator[tuple[Row, int]]:
    for key, member in table.items():
        if _starts_with_row(member) and _is_http_headers(key, member):
            yield from ((pair, 1) for pair in member if covers(pair[0]))
    for headings in islice(_headings_in(table), _MOST_LISTS_OF_HEADINGS):
        columns = _Columns([_names_of(heading) for heading in headings], covers)
        for key, member in table.items() if columns.may_hide else ():
            is_about_columns = names_headings(key) or _ABOUT_COLUMNS.fullmatch(key)
            if isinstance(member, list) and not is_about_columns:
                rows = [row for row in map(_cells_of, member) if row is not None]
                if not rows and key in _CELLS_KEYS and len(member) == len(headings):
                    rows = [member]
                if _ROWS_KEY.search(key) or any(len(row) == len(headings) for row in rows):
                    yield from columns.hidden_in(rows)


def _headings_in(table: dict[str, Any], levels: int = 2) -> Iterator[Row]:
    """Also one level down, as in `{"schema": {"fields": [...]}, "rows": [...]}`."""
    for key in filter(names_headings, table):
        if isinstance(member := table[key], list):
            if not _is_http_headers(key, member) or _keys_of_rows(table, len(member)):
                yield member
        elif isinstance(member, dict) and levels > 1:
            yield from _headings_in(member, levels - 1)


def _is_http_headers(key: str, member: Any) -> bool:
    """Each is a name with its value. Only rows of just that width show them to be headings too."""
    if key.lower() != "headers" or not isinstance(member, list):
        return False
    if _starts_with_row(member):
        return all(
            isinstance(each, list) and len(each) == 2 and isinstance(each[0], str)
            for each in member
        )
    return all(
        isinstance(each, dict) and "value" in each and ("name" in each or "key" in each)
        for each in member
    )


def _names_of(heading: Any) -> list[str]:
    """A column may have both a name and a title."""
    if isinstance(heading, dict):
        texts = [text for key, text in heading.items() if names_column(key)]
    else:  # Python's database drivers describe a column by a list that starts with its name.
        texts = heading[:1] if isinstance(heading, list) else [heading]
    return [text for text in texts if isinstance(text, str)]


def _cells_of(row: Any) -> Row | None:
    if isinstance(row, dict):
        row = next((row[key] for key in _CELLS_KEYS if key in row), None)
    return row if isinstance(row, list) else None


def _could_be_heading(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_HEADING.match(cell)) and not _ADDRESS.match(cell)
    return cell is None


def _is_pair(row: Row) -> bool:
    return len(row) == 2 and row[0] is not None and _could_be_heading(row[0])


class _Columns:
    def __init__(self, headings: Sequence[list[str]], covers: Callable[[str], bool]) -> None:
        def having(test: Callable[[str], bool]) -> set[int]:
            return {
                index
                for index, names in enumerate(headings)
                if any(could_be_name(name) and test(name.strip()) for name in names)
            }

        self._covers = covers
        self._hidden, self._values = having(covers), having(is_value)
        self._labels = having(is_label) if self._values else set()
        self.may_hide = bool(self._hidden or self._labels)

    def hidden_in(self, rows: list[Row]) -> Iterator[tuple[Row, int]]:
        for row in rows:
            is_labelled = self._labels and any(
                self._names_masked(cell) for index, cell in enumerate(row) if index in self._labels
            )
            for index in range(len(row)):
                if index in self._hidden or (is_labelled and index in self._values):
                    yield row, index

    def _names_masked(self, cell: Any) -> bool:
        return isinstance(cell, str) and could_be_name(cell) and self._covers(cell)
