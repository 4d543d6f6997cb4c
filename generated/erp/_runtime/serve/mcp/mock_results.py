"""Marks a mock's results as they leave, so that no way of making one can miss the mark."""

from typing import Any

from mcp.server.context import CallNext

from .host import Context


async def mark_results(ctx: Context, call_next: CallNext) -> Any:
    """A middleware of the SDK's."""
    answer = await call_next(ctx)
    if isinstance(answer, dict):
        # A task holds its tool's result.
        for result in (answer, answer.get("result")):
            if isinstance(result, dict) and result.get("content"):
                _mark(result)
    return answer


def _mark(result: dict[str, Any]) -> None:
    text = result["content"][0]
    # The text is a JSON object, and parsing it could round its numbers.
    text["text"] = '{"mock":true,' + text["text"].removeprefix("{")
    if "structuredContent" in result:
        result["structuredContent"] = {"mock": True, **result["structuredContent"]}
