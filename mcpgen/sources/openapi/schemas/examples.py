"""A spec's examples, made fit to keep: short, and without what may be a real credential."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ....runtime.common.field_names import is_cursor, may_be_credential
from ....runtime.common.values import json_safe

_STAND_IN = "made-up"
_MOST_ITEMS = 3
_MOST_CHARS = 200
_MOST_LEVELS = 12
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_RUN = re.compile(r"[A-Za-z0-9+_-]{20,}")
_RANDOM = re.compile(r"[0-9][A-Za-z]|[A-Za-z][0-9]")
_TELLTALE = re.compile(r"^(Bearer|Basic) |-----BEGIN|://[^/\s]*@|\b(xox[a-z]-|[sr]k[_-]|gh[a-z]_)")
_NAMED_VALUE = re.compile(r"""([\w-]+)(?:=|["']\s*:|>)""")


@lru_cache(maxsize=4096)
def names_credential(name: str) -> bool:
    return may_be_credential(name) and not is_cursor(name)


def kept_example(value: Any, is_credential: bool = False, level: int = 0) -> Any:
    if level > _MOST_LEVELS:
        return None
    if isinstance(value, dict):
        # As in {"name": "password", "value": "..."}.
        is_pair = any(names_credential(str(value.get(label))) for label in ("name", "key"))
        return {
            kept_example(str(name)): kept_example(
                item,
                is_credential or names_credential(str(name)) or (is_pair and name == "value"),
                level + 1,
            )
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [kept_example(item, is_credential, level + 1) for item in value[:_MOST_ITEMS]]
    if isinstance(value, str):
        text = value[:_MOST_CHARS]
        return _STAND_IN if is_credential or _looks_secret(text) else json_safe(text)
    if is_credential and type(value) in (int, float, Decimal):
        return 1
    return json_safe(float(value) if isinstance(value, Decimal) else value)


def _looks_secret(text: str) -> bool:
    runs = _LONG_RUN.findall(_UUID.sub(" ", text))
    return bool(
        any(len(_RANDOM.findall(run)) > 2 for run in runs)
        or _TELLTALE.search(text)
        or any(map(names_credential, _NAMED_VALUE.findall(text)))
    )
