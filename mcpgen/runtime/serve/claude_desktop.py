"""What Claude Desktop needs changed. Its snippet and its bundle name it in MCPGEN_HOST."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..model.tool import Tool

HOST = "claude_desktop"
WAIT_SECONDS = 60
"""It gives up on a call after this long, and has no setting for that."""
_LATEST_ANSWER_SECONDS = WAIT_SECONDS - 5


def answer_in_time(tools: Iterable[Tool]) -> None:
    """Lets a `long` call's error arrive. A longer timeout stays, since some versions do wait."""
    for tool in tools:
        limits = tool.entry.limits
        is_too_close = _LATEST_ANSWER_SECONDS < limits.timeout <= WAIT_SECONDS
        if is_too_close and not tool.entry.job:
            tool.entry = replace(tool.entry, limits=replace(limits, timeout=_LATEST_ANSWER_SECONDS))
