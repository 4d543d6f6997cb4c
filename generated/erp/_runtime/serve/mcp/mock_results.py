"""Marks a mock's results as they leave, so that no way of making one can miss the mark."""

from typing import Any

from mcp.server.context import CallNext
from mcp.shared.exceptions import MCPError

from .host import Context


async def mark_results(ctx: Context, call_next: CallNext) -> Any:
    """A middleware of the SDK's."""
    try:
        answer = await call_next(ctx)
    except MCPError as error:
        # A refused call that asked for a task has its result in a protocol error.
        if ctx.method == "tools/call" and isinstance(error.data, dict) and "error" in error.data:
            data = {"mock": True, **error.data}
            raise MCPError(error.code, _marked(error.message), data) from None
        raise
    if isinstance(answer, dict):
        # A task holds its tool's result.
        for result in (answer, answer.get("result")):
            if isinstance(result, dict) and result.get("content"):
                _mark(result)
    return answer


def _mark(result: dict[str, Any]) -> None:
    text = result["content"][0]
    text["text"] = _marked(text["text"])
    if "structuredContent" in result:
        result["structuredContent"] = {"mock": True, **result["structuredContent"]}


def _marked(text: str) -> str:
    # The text is a JSON object, and parsing it could round its numbers.
    return '{"mock":true,' + text.removeprefix("{")
