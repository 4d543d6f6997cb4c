"""The SDK answers a deeply nested request with a bare "Parse error", and may lose its id."""

import json
import re

from mcp_types import INVALID_REQUEST, ErrorData, JSONRPCError
from pydantic_core import from_json

from ...common.values import MAX_NESTING

_TOKEN = re.compile(
    rb'(?P<open>[\[{])|(?P<close>[\]}])|"id"\s*:\s*(?P<id>-?[1-9]\d{0,17}\b|0\b|"[\w.:-]{1,80}")'
    rb'|"(?:[^"\\]++|\\.?)*+"?',
    re.S,
)


def refusal_if_too_deep(request: bytes) -> JSONRPCError | None:
    if request.count(b"[") + request.count(b"{") <= MAX_NESTING:
        return None
    try:
        from_json(request)  # The SDK's parser, whose limit is ours too.
    except ValueError as failure:
        if "recursion limit" in str(failure):
            message = f"The request nests more than {MAX_NESTING} levels deep. Nothing was sent."
            error = ErrorData(code=INVALID_REQUEST, message=message)
            return JSONRPCError(jsonrpc="2.0", id=_id_of(request), error=error)
    return None


def _id_of(request: bytes) -> int | str | None:
    depth = 0
    for token in _TOKEN.finditer(request):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token.lastgroup == "id" and depth == 1:
            found: int | str = json.loads(token["id"])
            return found
    return None
