"""What the writers of a body share: its result, a form's fields, and files."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ...common.values import json_text
from ...common.web.base64_text import decode_base64
from ...contract.backends.rest import EXPLODED, BodyFormat, FieldEncoding
from .parameters import check_own_names, refusal
from .styles import Escape, Pairs, pairs


@dataclass(frozen=True, slots=True)
class Body:
    content: bytes
    media_type: str
    shown: Any
    """For a preview: the JSON value or the text, and of a file only its size."""


def form_pairs(
    form: BodyFormat, name: str, value: Any, declared: Collection[str], escape: Escape
) -> Pairs:
    """`declared` are the names of the fields that are arguments."""
    encoding = form.encodings.get(name, FieldEncoding())
    if encoding.styled:
        found = pairs(name, value, encoding.styled, escape)
        if isinstance(value, dict) and encoding.styled.explode:
            check_own_names(name, found, {escape(field) for field in declared if field != name})
        return found
    if "json" in (encoding.media_type or "") and isinstance(value, list):
        value = json_text(value)
    # With no style stated, a list repeats its name and an object is JSON.
    return pairs(name, value if isinstance(value, list) else [value], EXPLODED, escape)


def decoded_file(argument: str, text: Any, advice: str = "") -> bytes:
    """`advice` names another way to give the file, if there is one."""
    try:
        return decode_base64(str(text))
    except ValueError as error:
        raise refusal(argument, f"{error}{advice}") from None
