"""Checks a JSON file against the structure that its format promises."""

import re
from typing import Any, TypeVar

import msgspec

from ....diagnostics import unusable
from ....documents import Document

_Shape = TypeVar("_Shape")


def structured(document: Document, shape: type[_Shape], what: str, wrapper: str = "") -> _Shape:
    """Postman's own API wraps a file in one more object, under the key `wrapper`."""
    data: Any = document.data
    keys = [wrapper] if isinstance(data, dict) and wrapper in data else []
    try:
        return msgspec.convert(data[wrapper] if keys else data, shape, strict=False)
    except msgspec.ValidationError as error:
        keys += re.findall(r"\w+", str(error).partition(" - at ")[2])
        location = document.locate(keys)
        raise unusable(
            "bad-recording", f"not {what}: {error}", location, "export it again"
        ) from None
