"""Rows as JSON Lines."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

_ENCODER = msgspec.json.Encoder()


def json_lines(rows: Iterable[Any], *, are_long: bool) -> Iterator[bytes]:
    """A long row, such as a whole reply, comes in pieces, so that its text is never held."""
    if are_long:
        return chain.from_iterable(chain(_pieces(row), [b"\n"]) for row in rows)
    return map(_ENCODER.encode_lines, zip(rows))


def _pieces(value: Any) -> Iterator[bytes]:
    if value and isinstance(value, dict):
        for number, (key, item) in enumerate(value.items()):
            yield (b"," if number else b"{") + _ENCODER.encode(key) + b":"
            yield from _pieces(item)
        yield b"}"
    elif value and isinstance(value, list):
        for number, item in enumerate(value):
            yield b"," if number else b"["
            yield _ENCODER.encode(item)
        yield b"]"
    else:
        yield _ENCODER.encode(value)
