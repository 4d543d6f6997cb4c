"""Refuses a change that would write a mask, with advice that is true for its kind."""

from typing import Any

from ..common.errors import ToolError
from ..common.field_names import MASK
from ..common.values import json_text
from ..contract.requests import Http, Table


def holds_mask(value: Any) -> bool:
    return MASK in json_text(value)


def masked_refusal(request: Any, *, is_merged: bool) -> ToolError:
    is_row = isinstance(request, Table)
    is_patch = isinstance(request, Http) and request.method == "PATCH"
    if is_merged or is_patch or (is_row and request.verb == "update"):
        advice = "Leave it out, with any list or JSON value that holds it, or ask the user for it."
    elif is_row:
        advice = "Ask the user for it."
    else:
        advice = (
            "Ask the user for it. If this call updates a record, fields left out may be cleared."
        )
    message = f"An argument holds {MASK}, which is not the real value. Nothing was sent."
    return ToolError("invalid_arguments", f"{message} {advice}")
