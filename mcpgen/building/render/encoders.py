"""The only ways in which a spec's or an overlay's text enters generated files."""

import json
import re
import textwrap
import unicodedata
from typing import Any

import msgspec

from ...runtime.contract.requests import unindented

_MARKDOWN_MARK = re.compile(r"[\\`*_\[\]<>|&!#~$]")
# A quote is safe in a docstring unless it could join others, or black would pad it.
_NOT_PLAIN = re.compile(r'^"|"(?="|$)|\\|[^ -~\n]')
_CLAUSE = re.compile(
    r"(?<= )(?=(?:FROM|WHERE|SET|VALUES|HAVING|LIMIT|UNION|RETURNING|(?:GROUP|ORDER) BY) )", re.I
)
LINE = 100
INDENT = "    "


def display_width(text: str) -> int:
    """Never less than black counts."""
    if text.isascii():
        return len(text)
    return sum(1 if unicodedata.east_asian_width(char) == "Na" else 2 for char in text)


def python_string(text: str) -> str:
    """In the quotes that need fewer escapes, and double ones if it makes no difference."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    escaped = (f"\\{char}" if char == quote else repr(char)[1:-1] for char in text)
    return quote + "".join(escaped) + quote


def python_statement(text: str) -> str:
    """A block if `Query` gets exactly this SQL back from it. Otherwise, literals side by side."""
    sql = text.lstrip("\n")
    is_plain = sql.replace("\n", "").isprintable() and "\\" not in sql and '"""' not in sql
    if "\n" in sql and is_plain and unindented(f"\n{sql}\n") == sql:
        return f'"""\n{sql}\n"""'
    literal = python_string(sql)
    # black joins literals that fit on one line, and gives some other characters no width.
    if sum(map(str.isascii, f"{INDENT * 2}{literal},")) <= LINE:
        return literal
    lines = re.findall(r"[^\n]*\n|[^\n]+", sql) if "\n" in sql else _CLAUSE.split(sql)
    return "\n".join(map(python_string, lines))


def python_docstring(text: str, indent: str = "") -> str:
    """Wrapped, with its paragraphs kept. Lines after the first carry `indent`."""
    room = LINE - len(indent) - len('""""""')
    paragraphs = (
        "\n".join(part for line in paragraph.split("\n") for part in _wrap(line, room))
        for paragraph in re.split(r"\n\s*\n", text)
    )
    body = _escaped("\n\n".join(filter(None, paragraphs)))
    if "\n" in body:
        return '"""' + textwrap.indent(f'{body}\n"""', indent).lstrip()
    return f'"""{body} """' if body.endswith('"') else f'"""{body}"""'


def _wrap(text: str, room: int) -> list[str]:
    line = " ".join(text.split())
    width = display_width(line)
    if width <= room:
        return [line] if line else []
    lines = textwrap.wrap(line, room * len(line) // width, break_on_hyphens=False)
    return [each.strip() for each in lines]


def _escaped(text: str) -> str:
    return _NOT_PLAIN.sub(lambda char: '\\"' if char[0] == '"' else repr(char[0])[1:-1], text)


def markdown_text(text: str) -> str:
    """Plain text on one line, fit for a table's cell."""
    return _MARKDOWN_MARK.sub(r"\\\g<0>", " ".join(text.split()))


def toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def json_file(value: Any, *, depth: int) -> bytes:
    """Indented down to `depth` and on one line below, which keeps files small and diffs short."""
    return _indented(msgspec.to_builtins(value), depth, b"\n") + b"\n"


def _indented(value: Any, depth: int, newline: bytes) -> bytes:
    if not isinstance(value, dict | list | tuple):
        return msgspec.json.encode(value)
    if depth <= 3 or not value:
        flat = msgspec.json.format(msgspec.json.encode(value), indent=0)
        if depth == 0 or len(flat) + len(newline) < LINE - 20:
            return flat
    inner = newline + b"  "
    if isinstance(value, dict):
        lines = [
            msgspec.json.encode(key) + b": " + _indented(item, depth - 1, inner)
            for key, item in value.items()
        ]
        return b"{" + inner + (b"," + inner).join(lines) + newline + b"}"
    lines = [_indented(item, depth - 1, inner) for item in value]
    return b"[" + inner + (b"," + inner).join(lines) + newline + b"]"
