"""What a generated server runs. mcpgen copies it there as `_runtime`.

The names below are all that tools/ and hooks.py may rely on.
"""

from .common.errors import ToolError
from .contract.requests import (
    UNSET,
    Arguments,
    DescribeTables,
    FreeQuery,
    Http,
    OpenObject,
    Query,
    Soap,
    Table,
    Unset,
)
from .model.backend import Call
from .model.extra_tools import tool

__all__ = [
    "UNSET",
    "Arguments",
    "Call",
    "DescribeTables",
    "FreeQuery",
    "Http",
    "OpenObject",
    "Query",
    "Soap",
    "Table",
    "ToolError",
    "Unset",
    "tool",
]
