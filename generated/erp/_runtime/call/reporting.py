"""Runs around every call: whatever happens, it gives a masked result and one audit line."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from ..common.abbreviation import abbreviate
from ..common.errors import ToolError, outcome_unknown
from ..common.values import MAX_NESTING, json_safe, json_text, nests_too_deep
from ..contract.limits import Limits
from ..model.context import Interruption, Result
from ..model.tool_call import ToolCall
from ..results.masking import Masker
from ..system.big_replies import HUGE, off_loop_if_big, size_up_to
from .audit import Audit

# These tell the model how to go on, so they are neither masked nor shortened.
_KEPT_WHOLE = (
    "code",
    "confirm_token",
    "approval_id",
    "approval_url",
    "checklist",
    "review",
    "retry_after",
)
# As deep as XML can get with a list at each level. Python's stack has room for little more.
_DEEPEST_DETAIL = 2 * MAX_NESTING
_TOO_DEEP = "(nests too deep to show)"
_log = logging.getLogger("mcpgen")


class Reporter:
    def __init__(self, audit: Audit, masker: Masker, default_limits: Limits) -> None:
        self._audit = audit
        self._masker = masker
        self._default_limits = default_limits

    async def answer(
        self, tool_call: ToolCall, work: Callable[[ToolCall], Awaitable[Result]]
    ) -> Result:
        try:
            result = await work(tool_call)
        except Interruption:
            self._audit.finished(tool_call, "input_required", "the host was asked")
            raise
        except asyncio.CancelledError:
            self._note_cancelled(tool_call)
            raise
        except ToolError as error:
            return await self._refuse(tool_call, error)
        except Exception as error:
            _log.exception("%s failed in the server", tool_call.name)
            cause = f"The server itself failed: {type(error).__name__}: {error}."
            if tool_call.may_have_changed_something:
                return await self._refuse(tool_call, outcome_unknown(cause))
            return await self._refuse(
                tool_call, ToolError("upstream_error", f"{cause} Tell the user.")
            )
        self._audit.answered(tool_call, result)
        return result

    def limits_of(self, tool_call: ToolCall) -> Limits:
        return tool_call.tool.entry.limits if tool_call.tool else self._default_limits

    def _note_cancelled(self, tool_call: ToolCall) -> None:
        status = "outcome_unknown" if tool_call.may_have_changed_something else "cancelled"
        self._audit.finished(tool_call, status, "cancelled")

    async def _refuse(self, tool_call: ToolCall, error: ToolError) -> Result:
        error.__traceback__ = None  # Its frames would keep the reply in memory, in a cycle.
        fields = error.to_json()
        kept = {key: fields.pop(key) for key in _KEPT_WHOLE if key in fields}
        if isinstance(fields.get("status"), int):
            tool_call.http_status = fields["status"]
        room = self.limits_of(tool_call).max_chars - len(json_text({"error": kept}))
        # An error may hold a whole reply, as with `error_when` or a SOAP fault.
        size = size_up_to(HUGE, fields)
        try:
            shown, message, problems = await off_loop_if_big(
                size, self._masked, tool_call, fields, room
            )
        except asyncio.CancelledError:
            self._note_cancelled(tool_call)
            raise
        self._audit.finished(tool_call, error.code, message, problems)
        return Result({"error": {"code": error.code, **shown, **kept}})

    def _masked(
        self, tool_call: ToolCall, fields: dict[str, Any], room: int
    ) -> tuple[dict[str, Any], str, list[str]]:
        """The fields to show, and the message and problems for the audit line."""
        fields = {
            key: _TOO_DEEP if nests_too_deep(value, _DEEPEST_DETAIL) else value
            for key, value in fields.items()
        }
        masked = self._masker.message(json_safe(fields), [tool_call.arguments, tool_call.quoted])
        problems = [f"{item['argument']}: {item['rule']}" for item in masked.pop("problems", ())]
        return abbreviate(masked, room), masked["message"], problems
