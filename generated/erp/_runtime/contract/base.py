"""What every part of the contract shares."""

from typing import Any, Literal

import msgspec

FORMAT = 1
"""Of catalog.json, settings.json and mcpgen.lock."""

Risk = Literal["read", "write", "danger"]
RISKS: tuple[Risk, ...] = ("read", "write", "danger")
Policy = Literal["allow", "confirm", "approve", "deny"]
GATED_POLICIES: tuple[Policy, ...] = ("confirm", "approve")

Schema = dict[str, Any]
"""JSON Schema 2020-12. Schemas are shared, so never change one in place."""
Number = int | float
"""Not `float` alone, which would turn a written 10 into 10.0."""


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A field that a released format lacks needs a default, since commands read older folders."""
