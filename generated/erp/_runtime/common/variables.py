"""`${VAR}` and `${VAR:-default}` in settings."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")


def variables_in(settings: Any) -> dict[str, str | None]:
    """Each variable in some JSON or records, with its default; None if any use has no default."""
    found: dict[str, str | None] = {}
    pending = [settings]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            for match in VARIABLE.finditer(value):
                if match[2] is None or match[1] not in found:
                    found[match[1]] = match[2]
        elif isinstance(value, Mapping):
            pending.extend(value.values())
        elif isinstance(value, list | tuple):
            pending.extend(value)
        elif isinstance(value, msgspec.Struct):
            pending.extend(msgspec.structs.astuple(value))
    return dict(sorted(found.items()))
