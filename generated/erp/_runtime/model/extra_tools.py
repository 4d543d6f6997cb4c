"""The decorator with which hooks.py adds a tool."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..contract.base import RISKS, Risk


@dataclass(frozen=True)
class ExtraTool:
    name: str
    description: str
    risk: Risk
    schema: dict[str, Any]
    function: Callable[..., Any]


def tool(
    *,
    risk: Risk = "write",
    name: str | None = None,
    arguments: Mapping[str, Any] | None = None,
    required: Sequence[str] = (),
) -> Callable[[Callable[..., Any]], ExtraTool]:
    """Offers `function(call)` as a tool, under every guard. Its docstring is the description."""

    def offer(function: Callable[..., Any]) -> ExtraTool:
        tool_name = name or function.__name__
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool_name):
            raise ValueError(f"hosts do not accept the tool name {tool_name!r}")
        if risk not in RISKS:
            raise ValueError(f"the risk of {tool_name} must be read, write or danger")
        schema = {
            "type": "object",
            "properties": dict(arguments or {}),
            "required": list(required),
            "additionalProperties": False,
        }
        return ExtraTool(tool_name, inspect.getdoc(function) or tool_name, risk, schema, function)

    return offer
