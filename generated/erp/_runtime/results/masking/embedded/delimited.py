"""Finds the cells of wanted columns in CSV, or in a table with tabs, semicolons or bars."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..pairs import could_be_name, is_label, is_value
from ..scanning import Run
from ..spans import Span

# The first stands in no heading, and so is chosen for a table of one column.
_DELIMITERS = "\0,\t;|"
_MOST_CELLS = 100_000
# A byte order mark, blank lines, comments and Excel's `sep=` may stand before the headings.
_HEADINGS = re.compile(r"\ufeff?(?:(?:#[^\r\n]*+|sep=.)?[\r\n]++)*+([^\r\n]{1,999999}+)[\r\n]")
_DOCUMENT = re.compile(r'\s*(?:[{<]|\[\s*[{\["]|\[\s*$)')
_PROSE = re.compile(r"[^\r\n]*+\r?\n(?:[-=]{3}|\r?\n)")
# As in "Reset password, then log in". Headings agree in their capitals.
_SENTENCE = re.compile(r"[A-Z][a-z']*+(?: [a-z']++)++, [a-z']++(?: [a-z']++)++[.!?]?")
_SHORT_CELL = {
    delimiter: re.compile(
        rf'(?! *+")([^{delimiter}\r\n]{{0,1024}}+)([{delimiter}]|[\r\n]++|\Z)'
    ).match
    for delimiter in _DELIMITERS
}
_PLAIN = {delimiter: Run(rf"[^{delimiter}\r\n]") for delimiter in _DELIMITERS}
_QUOTED, _BLANKS, _LINE_ENDS = Run('[^"]', '""'), Run("[ ]"), Run(r"[\r\n]")
_QUOTED_HEADING = re.compile('"[^"]*+"')
_CONTENT = re.compile(r"[^\s:-]")


class Cell(NamedTuple):
    start: int
    end: int
    is_quoted: bool


class Table(NamedTuple):
    wanted: list[Span]
    others: list[Cell]
    """Those that may hold a document with wanted fields."""
    is_regular: bool
    """Whether the text is surely a table and nothing else."""


def read_table(
    text: str, wants: Callable[[str], bool], may_hold: Callable[[str], bool]
) -> Table | None:
    line = _HEADINGS.match(text)
    if not line or _DOCUMENT.match(line[1]) or _SENTENCE.fullmatch(line[1]):
        return None
    delimiter = max(_DELIMITERS, key=_QUOTED_HEADING.sub("", line[1]).count)
    rows = _rows(text, line.start(1), delimiter)
    headings = [text[cell.start : cell.end].strip() for cell in next(rows)]
    if len(headings) == 1 and (" " in headings[0] or _PROSE.match(text, line.start(1))):
        return None
    # Under one plain word, only a quote tells a table from any other text.
    is_doubtful = len(headings) == 1 and not wants(headings[0])
    if is_doubtful and '\n"' not in text:
        return None
    columns = {index for index, name in enumerate(headings) if could_be_name(name) and wants(name)}
    labels = {index for index, name in enumerate(headings) if is_label(name)}
    values = {index for index, name in enumerate(headings) if is_value(name)}
    is_prose = not all(map(could_be_name, headings))
    if is_prose and not (columns or (labels and values) or '""' in text):
        return None
    wanted, others, is_regular = [], [], not re.search("[=<{]", line[1]) and line.start(1) <= 1
    has_cells = False
    may_be_letter = " " in line[1]  # Its last word is then a greeting or a name.
    for row in rows:
        is_regular &= len(row) == len(headings)
        # A lone cell is a note, such as "(2 rows)", unless the text was cut off there.
        if len(row) == 1 < len(headings) and not _is_cut(text, row[0], may_be_letter):
            continue
        may_be_letter = False
        is_labelled = bool(values) and any(
            could_be_name(label := text[cell.start : cell.end].strip()) and wants(label)
            for index, cell in enumerate(row)
            if index in labels
        )
        for index, cell in enumerate(row):
            content = text[cell.start : cell.end]
            if index in columns or (is_labelled and index in values):
                # A row of dashes underlines the headings.
                if _CONTENT.search(content):
                    wanted.append(Span(cell.start, cell.end))
            else:
                has_cells = True
                is_regular &= cell.is_quoted or not (is_doubtful or '"' in content)
                if may_hold(content):
                    others.append(cell)
                    # An element that goes on in the next cell is no cell's.
                    is_regular &= cell.is_quoted or "<" not in content or "</" in content
    return Table(wanted, others, is_regular and (has_cells or bool(wanted)))


def _is_cut(text: str, cell: Cell, may_be_letter: bool) -> bool:
    if cell.end < len(text):
        return False
    is_marked = cell.is_quoted or text.endswith("…")
    return is_marked or (not may_be_letter and text.find(" ", cell.start) < 0)


def _rows(text: str, position: int, delimiter: str) -> Iterator[list[Cell]]:
    row: list[Cell] = []
    short_cell = _SHORT_CELL[delimiter]
    while True:
        if match := short_cell(text, position):
            cell, is_last = Cell(position, match.end(1), False), match[2] != delimiter
            position = match.end()
        else:
            cell, end = _cell(text, position, delimiter)
            is_last = not text.startswith(delimiter, end)
            position = _LINE_ENDS.end(text, end) if is_last else end + 1
        if len(row) < _MOST_CELLS:
            row.append(cell)
        if is_last:
            yield row
            row = []
            if position == len(text):
                return


def _cell(text: str, start: int, delimiter: str) -> tuple[Cell, int]:
    """Also gives where its delimiter stands."""
    if text.startswith('"', opening := _BLANKS.end(text, start)):
        closing = _QUOTED.end(text, opening + 1)
        end = _BLANKS.end(text, min(closing + 1, len(text)))
        if text[end : end + 1] in f"{delimiter}\r\n":
            return Cell(opening + 1, closing, True), end
    end = _PLAIN[delimiter].end(text, start)
    return Cell(start, end, False), end
