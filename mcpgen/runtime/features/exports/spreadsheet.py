"""CSV that a spreadsheet opens as data: in the right encoding, and with no formula in it."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from ...common.values import json_text

BOM = "\ufeff".encode()
"""Without it, Excel reads a file in the system's code page, such as GBK."""
MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
# East Asian versions of Excel also take the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@－＝＋＠]")
# Exact decimals arrive as text.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        is_formula = _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value)
        return f"'{value}" if is_formula else value
    return json_text(value) if isinstance(value, bool | dict | list) else value
