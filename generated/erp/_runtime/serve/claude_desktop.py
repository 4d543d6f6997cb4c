"""What Claude Desktop needs changed. Its snippet and its bundle name it in MCPGEN_HOST."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..contract.names import CLAUDE_DESKTOP_WAIT_SECONDS
from ..model.tool import Tool

_LATEST_ANSWER_SECONDS = CLAUDE_DESKTOP_WAIT_SECONDS - 5


def answer_in_time(tools: Iterable[Tool]) -> None:
    """Lets a `long` call's error arrive. A longer timeout stays, since some versions do wait."""
    for tool in tools:
        limits = tool.entry.limits
        is_too_close = _LATEST_ANSWER_SECONDS < limits.timeout <= CLAUDE_DESKTOP_WAIT_SECONDS
        if is_too_close and not tool.entry.job:
            tool.entry = replace(tool.entry, limits=replace(limits, timeout=_LATEST_ANSWER_SECONDS))
