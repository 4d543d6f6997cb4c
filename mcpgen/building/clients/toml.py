"""Edits TOML, keeping comments and layout. The same three functions as jsonc.py."""

import re
import tomllib
from collections.abc import Callable, Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

loads = tomllib.loads


def put(text: str, path: Sequence[str], value: Any) -> str:
    def change(table: Any) -> None:
        # Among dotted keys, a new header would capture the keys that follow.
        is_dotted = re.search(rf"^\s*{re.escape(path[0])}\s*\.", text, re.MULTILINE)
        is_inline = is_dotted or isinstance(table, InlineTable)
        table[path[-1]] = _inline(value) if is_inline else _item(value, len(path))

    return _edited(text, path[:-1], change)


def remove(text: str, path: Sequence[str]) -> str:
    return _edited(text, path[:-1], lambda table: table.pop(path[-1]))


def _edited(text: str, path: Sequence[str], change: Callable[[Any], object]) -> str:
    table: Any
    table = document = tomlkit.parse(text)
    for key in path:
        table = table[key]
    change(table)
    return (
        re.sub(r"\r?\n", "\r\n", document.as_string()) if "\r\n" in text else document.as_string()
    )


def _item(value: Any, depth: int) -> Any:
    """A server and its `env` and `tools` get headers. Each tool takes one line."""
    if not isinstance(value, dict) or depth > 3:
        return _inline(value)
    table = tomlkit.table(is_super_table=depth == 1)
    table.update({key: _item(item, depth + 1) for key, item in value.items()})
    return table


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table
