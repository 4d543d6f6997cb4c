"""The only ways in which a spec's or an overlay's text enters generated files."""

import json
import re
from typing import Any

import msgspec

_MARKDOWN_MARK = re.compile(r"[\\`*_\[\]<>|&!#~$]")
_NOT_PLAIN = re.compile(r'["\\]|[^ -~]')
_LINE = 100


def python_literal(text: str) -> str:
    """Text of several lines becomes one literal for each line."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    return repr(text) if len(lines) < 2 else "(\n{}\n)".format("\n".join(map(repr, lines)))


def python_docstring(text: str) -> str:
    """The start of a text, on one line."""
    line = " ".join(text.split())
    line = line if len(line) <= _LINE - 12 else line[: _LINE - 13].rstrip() + "…"
    escaped = _NOT_PLAIN.sub(lambda char: '\\"' if char[0] == '"' else repr(char[0])[1:-1], line)
    # As black pads it.
    return f'"""{escaped} """' if line.endswith('"') else f'"""{escaped}"""'


def markdown_text(text: str) -> str:
    """Plain text on one line, fit for a table's cell."""
    return _MARKDOWN_MARK.sub(r"\\\g<0>", " ".join(text.split()))


def toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def json_file(value: Any, *, depth: int) -> bytes:
    """Indented down to `depth` and on one line below, which keeps files small and diffs short."""
    return _indented(value, depth, b"\n") + b"\n"


def _indented(value: Any, depth: int, newline: bytes) -> bytes:
    if not isinstance(value, dict | list | tuple):
        return msgspec.json.encode(value)
    if depth <= 3 or not value:
        flat = msgspec.json.format(msgspec.json.encode(value), indent=0)
        if depth == 0 or len(flat) + len(newline) < _LINE - 20:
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
