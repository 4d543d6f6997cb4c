"""Who makes a call."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..common.errors import ToolError


@dataclass(frozen=True, slots=True)
class Caller:
    user: str
    roles: frozenset[str] = frozenset()
    scopes: frozenset[str] | None = None
    """None unless the caller came with an OAuth token."""
    claims: Mapping[str, Any] = field(default_factory=dict)

    def attribute(self, path: str) -> Any:
        """`user`, or `claims.` and a claim's name, which may be a dotted path."""
        if path == "user":
            return self.user
        name = path.removeprefix("claims.")
        value = self.claims.get(name)
        if value is None:
            value = self.claims
            for key in name.split("."):
                value = value.get(key) if isinstance(value, Mapping) else None
        if value is None or value == "":
            message = f"This tool needs the caller's {path}, and this caller has none."
            raise ToolError("forbidden", f"{message} Tell the user; do not try again.")
        return value
