"""The SDK reads every fraction as a float. A call that may lose digits so is read again here."""

import contextlib
import json
import re
from typing import Any

import msgspec

from ...common.exact_numbers import exact_number
from ...common.values import without_lone_surrogates
from ...contract.names import ARGUMENTS_TEXT
from .host import Context

# A float keeps 15 digits, unless an exponent takes it out of range.
_LONG_NUMBER = re.compile(rb"[:,\[]\s*-?[0-9](?:[0-9.]{15}|[0-9.]*[eE])")
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_DECODER = json.JSONDecoder(parse_float=exact_number, strict=False)
_UNREADABLE = (ValueError, KeyError, RecursionError)


def with_arguments_text(line: bytes) -> bytes:
    """A message from stdio, where the SDK keeps nothing of the line that it has read."""
    if not _LONG_NUMBER.search(line):
        return line
    with contextlib.suppress(*_UNREADABLE):  # It is no call, or the SDK says what is wrong.
        message = _FIELDS.decode(line)
        params = _FIELDS.decode(message["params"])
        meta = msgspec.json.decode(params.get("_meta", b"{}"), type=dict[str, Any] | None) or {}
        meta.setdefault(ARGUMENTS_TEXT, bytes(params["arguments"]).decode())
        return msgspec.json.encode({**message, "params": {**params, "_meta": meta}})
    return line


async def exact_arguments(context: Context) -> dict[str, Any] | None:
    """None where the SDK's own reading of the call's arguments is exact."""
    text: object
    if context.request:
        # Never `_meta`: a gateway in front must see the arguments that are used.
        body = await context.request.body()
        text = _arguments_in(body) if _LONG_NUMBER.search(body) else None
    else:
        text = context.meta and context.meta.get(ARGUMENTS_TEXT)
    if not isinstance(text, str):
        return None
    try:
        arguments = without_lone_surrogates(_DECODER.decode(text), text)
    except _UNREADABLE:
        return None
    return arguments if isinstance(arguments, dict) else None


def _arguments_in(body: bytes) -> str | None:
    with contextlib.suppress(*_UNREADABLE):
        return bytes(_FIELDS.decode(_FIELDS.decode(body)["params"])["arguments"]).decode()
    return None
