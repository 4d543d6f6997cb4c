"""Finds credentials that a build has copied from the overlay. No finding repeats one."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ...runtime.common.variables import VARIABLE
from ..lint.credentials import (
    LOOPBACK,
    is_url_with_credential,
    takes_secret,
    texts_in,
    with_defaults,
)

_CONNECTIONS = ("sources", "access", "state")


def written_credentials(settings: Mapping[str, Any], files: Mapping[str, bytes]) -> Iterator[str]:
    """Says where each stands."""
    for keys, text, holder in texts_in({key: settings.get(key) for key in _CONNECTIONS}, (), {}):
        source = settings["sources"][keys[1]] if keys[0] == "sources" else {}
        if source and keys[2] == "spec":
            continue
        # A default for a stand-in on this machine gives nothing away.
        is_demo = VARIABLE.search(text) and LOOPBACK.match(with_defaults(source.get("url") or ""))
        if is_url_with_credential(keys, text) or (
            takes_secret(keys, holder) and _is_written(text) and not is_demo
        ):
            yield ".".join(map(str, keys))
    for name, data in files.items():
        if name.startswith("tools/") and name.endswith(".json") and b'"secret"' in data:
            for keys, text, rule in texts_in(json.loads(data), (), {}):
                is_fixed = "rules" in keys and keys[-1] == "value"
                if is_fixed and rule.get("secret") is True and _is_written(text):
                    yield f"the value of the parameter {keys[-2]}"


def _is_written(text: str) -> bool:
    variables = list(VARIABLE.finditer(text))
    return any(variable[2] for variable in variables) if variables else bool(text)
