"""Finds the cells of wanted columns in CSV, or in a table with tabs, semicolons or bars."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .pairs import could_be_name, is_label, is_value
from .spans import Span

_DELIMITERS = ",\t;|"
# A byte order mark, blank lines, comments and Excel's `sep=` may stand before the headings.
_HEADINGS = re.compile(r"\ufeff?(?:(?:#[^\r\n]*+|sep=.)?[\r\n]++)*+([^\r\n]++)[\r\n]")
_DOCUMENT = re.compile(r'\s*(?:[{<]|\[\s*[{\["]|\[\s*$)')
_PROSE = re.compile(r"[^\r\n]*+\r?\n(?:[-=]{3}|\r?\n)")
# As in "Reset password, then log in". Headings agree in their capitals.
_SENTENCE = re.compile(r"[A-Z][a-z']*+(?: [a-z']++)++, [a-z']++(?: [a-z']++)++[.!?]?")
_CELLS = {
    delimiter: re.compile(
        rf'(?: *+"(?P<quoted>(?:[^"]++|"")*+)(?:" *+(?=[{delimiter}\r\n]|\Z)|\Z)'
        rf"|(?P<plain>[^{delimiter}\r\n]*+))(?P<after>[{delimiter}]|[\r\n]*+)"
    )
    for delimiter in _DELIMITERS
}
_CONTENT = re.compile(r"[^\s:-]")


class Cell(NamedTuple):
    start: int
    end: int
    is_quoted: bool


class Table(NamedTuple):
    wanted: list[Span]
    others: list[Cell]
    is_regular: bool
    """Whether the text is surely a table and nothing else."""


def read_table(text: str, wants: Callable[[str], bool]) -> Table | None:
    line = _HEADINGS.match(text)
    if not line or _DOCUMENT.match(line[1]) or _SENTENCE.fullmatch(line[1]):
        return None
    delimiter = max(_DELIMITERS, key=line[1].count)
    rows = _rows(text, line.start(1), delimiter)
    headings = [text[cell.start : cell.end].strip() for cell in next(rows)]
    if len(headings) == 1 and (
        not wants(headings[0]) or " " in headings[0] or _PROSE.match(text, line.start(1))
    ):
        return None
    columns = {index for index, name in enumerate(headings) if could_be_name(name) and wants(name)}
    labels = {index for index, name in enumerate(headings) if is_label(name)}
    values = {index for index, name in enumerate(headings) if is_value(name)}
    is_prose = not all(map(could_be_name, headings))
    if is_prose and not (columns or (labels and values) or '""' in text):
        return None
    wanted, others, is_regular = [], [], not re.search("[=<{]", line[1]) and line.start(1) <= 1
    for row in rows:
        is_regular &= len(row) == len(headings)
        if len(row) == 1 < len(headings):
            continue
        is_labelled = bool(values) and any(
            could_be_name(label := text[cell.start : cell.end].strip()) and wants(label)
            for index, cell in enumerate(row)
            if index in labels
        )
        for index, cell in enumerate(row):
            if index in columns or (is_labelled and index in values):
                # A row of dashes underlines the headings.
                if _CONTENT.search(text, cell.start, cell.end):
                    wanted.append(Span(cell.start, cell.end))
            else:
                others.append(cell)
                is_regular &= cell.is_quoted or text.find('"', cell.start, cell.end) < 0
    return Table(wanted, others, is_regular and bool(wanted or others))


def _rows(text: str, start: int, delimiter: str) -> Iterator[list[Cell]]:
    row: list[Cell] = []
    for match in _CELLS[delimiter].finditer(text, start):
        is_quoted = match["quoted"] is not None
        row.append(Cell(*match.span("quoted" if is_quoted else "plain"), is_quoted))
        if match["after"] != delimiter:
            yield row
            row = []
            if match.end() == len(text):
                return
