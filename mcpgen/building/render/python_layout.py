"""Lays out calls, dictionaries and signatures so that black would change nothing."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .encoders import INDENT, LINE, display_width


@dataclass(frozen=True)
class Brackets:
    """Items between brackets, such as `Http(`, its arguments and `)`."""

    opening: str
    items: Sequence["Code"]
    closing: str


Code = str | Brackets


def prefixed(prefix: str, code: Code) -> Code:
    return prefix + code if isinstance(code, str) else replace(code, opening=prefix + code.opening)


def laid_out(code: Code, indent: str = "", ending: str = "") -> str:
    """On one line if it fits. Otherwise each item gets its own, and a comma that keeps it there."""
    line = indent + _flat(code) + ending
    if isinstance(code, str) or not code.items:
        return textwrap.indent(_flat(code) + ending, indent)
    if "\n" not in line and display_width(line) <= LINE:
        return line
    items = (laid_out(item, indent + INDENT, ",") for item in code.items)
    return "\n".join([indent + code.opening, *items, indent + code.closing + ending])


def _flat(code: Code) -> str:
    if isinstance(code, str):
        return code
    return code.opening + ", ".join(map(_flat, code.items)) + code.closing
