"""Holds a gated call until its user confirms it or someone else approves it."""

import hashlib
import json
import re
import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from ..common.abbreviation import abbreviate
from ..common.consent_arguments import CONSENT_ARGUMENTS
from ..common.errors import ToolError
from ..contract.base import RISKS
from ..contract.requests import Arguments
from ..model.tool_call import ToolCall
from ..state import Store
from .approvals import Approvals

_PREVIEW_CHARS = 8000
# These change the order in which text is shown, so the user would read something else.
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
# Two kinds, so that a question's ticket can never pass as a token.
_TOKEN, _QUESTION = "confirm_token", "confirm_question"
_SORTING_ENCODER = msgspec.json.Encoder(decimal_format="number", order="sorted")


def split_consent(arguments: Arguments) -> tuple[Arguments, dict[str, str]]:
    """The call's own arguments, and the token or approval given beside them."""
    if arguments.keys().isdisjoint(CONSENT_ARGUMENTS):
        return arguments, {}
    own = {name: value for name, value in arguments.items() if name not in CONSENT_ARGUMENTS}
    return own, {name: str(arguments[name]) for name in CONSENT_ARGUMENTS if arguments.get(name)}


class Consent:
    def __init__(
        self, policy: Mapping[str, Any], store: Store, preview: Callable[[ToolCall], dict[str, Any]]
    ) -> None:
        self._fallback = policy["fallback"]
        self._timeout = policy["confirm_timeout"]
        self._store = store
        self._preview = preview
        self.approvals = Approvals(store, policy["approval_timeout"])

    async def obtain(self, tool_call: ToolCall, given: Mapping[str, str]) -> None:
        """Returns only if the call may go on. What allowed it is spent just before sending."""
        tool, host = tool_call.tool, tool_call.context.host
        checklist = tool.raw_entry.get("checklist")
        if tool.policy == "approve":
            await self._approved(tool_call, given.get("approval_id"))
        elif tool.policy != "confirm":
            return
        elif not checklist and RISKS.index(tool_call.context.confirmed_risk) >= max(
            RISKS.index(tool.risk), 1
        ):
            tool_call.consent = "confirmed with the calling tool"
        elif host.can_confirm:
            await self._confirmed_by_question(tool_call)
        elif self._fallback == "deny":
            message = f"{tool.name} needs the user's confirmation, and this host cannot ask for it."
            raise ToolError("forbidden", f"{message} Tell the user; do not try again.")
        elif self._fallback == "host" and not checklist:
            tool_call.consent = "left to the host"
        else:
            await self._confirmed_by_token(tool_call, given.get("confirm_token"))

    async def _confirmed_by_question(self, tool_call: ToolCall) -> None:
        host = tool_call.context.host
        if host.answer is None:
            ticket = await self._issue(_QUESTION, tool_call) if host.repeats_calls else ""
            accepted = await host.confirm(self._question(tool_call), ticket, self._timeout)
        elif not await self._is_valid(_QUESTION, host.answer.ticket, tool_call):
            raise _stale_answer()
        elif accepted := host.answer.accepted:
            spend = partial(self._spend, _QUESTION, host.answer.ticket, _stale_answer())
            tool_call.before_sending.append(spend)
        else:
            await self._store.take(_QUESTION, host.answer.ticket)
        if not accepted:
            message = "The user did not confirm, so nothing was sent."
            raise ToolError("declined", f"{message} Do not try again unless they ask.")
        tool_call.consent = "confirmed by the user"

    async def _confirmed_by_token(self, tool_call: ToolCall, token: str | None) -> None:
        if token and await self._is_valid(_TOKEN, token, tool_call):
            message = "Another call has just used this confirm_token. Check whether it succeeded."
            spent = ToolError("confirmation_required", message)
            tool_call.before_sending.append(partial(self._spend, _TOKEN, token, spent))
            tool_call.consent = "confirmed by token"
            return
        stale = "That confirm_token is used, expired or for another call. " if token else ""
        checklist = tool_call.tool.raw_entry.get("checklist")
        to_show = "the preview and the checklist" if checklist else "the preview"
        raise ToolError(
            "confirmation_required",
            f"{stale}Nothing was sent. Show the user {to_show}. "
            "Only if they agree, repeat the call with the same arguments and confirm_token.",
            confirm_token=await self._issue(_TOKEN, tool_call),
            checklist=checklist,
            preview=self._preview(tool_call),
        )

    async def _approved(self, tool_call: ToolCall, approval_id: str | None) -> None:
        fingerprint = _fingerprint(tool_call)
        record = await self.approvals.get(approval_id) if approval_id else None
        if approval_id and record and record["fingerprint"] == fingerprint:
            if record["status"] == "rejected":
                message = "The approver rejected this call, so nothing was sent."
                raise ToolError("declined", f"{message} Tell the user; do not try again.")
            if record["status"] == "approved":
                tool_call.before_sending.append(partial(self._spend_approval, approval_id))
                tool_call.consent = f"approved by {record['decided_by']}"
                return
        stale = approval_id and not (record and record["fingerprint"] == fingerprint)
        shown = {
            "user": tool_call.context.caller.user,
            "tool": tool_call.name,
            "risk": tool_call.risk,
            "checklist": tool_call.tool.raw_entry.get("checklist"),
            "preview": self._preview(tool_call),
        }
        record = await self.approvals.request(fingerprint, shown)
        state = (
            "This call is already approved:"
            if record["status"] == "approved"
            else "Someone else must approve this call: give the user the approval_id. "
            "Once it is approved,"
        )
        raise ToolError(
            "approval_required",
            f"{'That approval_id is used, expired or for another call. ' if stale else ''}"
            f"Nothing was sent. {state} repeat the call with the same arguments and approval_id.",
            approval_id=record["id"],
            status=record["status"],
            checklist=shown["checklist"],
            preview=shown["preview"],
        )

    def _question(self, tool_call: ToolCall) -> str:
        tool = tool_call.tool
        action = {"read": "reads", "write": "changes", "danger": "may destroy"}[tool.risk]
        preview = abbreviate(self._preview(tool_call), _PREVIEW_CHARS)
        text = json.dumps(preview, ensure_ascii=False, indent=2)
        paragraphs = [
            f"Allow {tool.name}? It {action} data in {tool.source}.",
            tool.raw_entry.get("checklist"),
            f"This will be sent:\n{_REORDERING.sub(lambda mark: ascii(mark[0])[1:-1], text)}",
        ]
        return "\n\n".join(filter(None, paragraphs))

    async def _issue(self, kind: str, tool_call: ToolCall) -> str:
        ticket = secrets.token_hex(16)
        await self._store.put(kind, ticket, _fingerprint(tool_call), self._timeout)
        return ticket

    async def _is_valid(self, kind: str, ticket: str, tool_call: ToolCall) -> bool:
        return bool(await self._store.get(kind, ticket) == _fingerprint(tool_call))

    async def _spend(self, kind: str, ticket: str, otherwise: ToolError) -> None:
        if await self._store.take(kind, ticket) is None:
            raise otherwise

    async def _spend_approval(self, approval_id: str) -> None:
        if not await self.approvals.spend(approval_id):
            message = "Another call has just used this approval. Check whether it succeeded."
            raise ToolError("approval_required", message)


def _stale_answer() -> ToolError:
    message = "This confirmation is used, expired or for another call, so nothing was sent."
    return ToolError("declined", f"{message} Check with the user before you call again.")


def _fingerprint(tool_call: ToolCall) -> str:
    call = [tool_call.context.caller.user, tool_call.name, tool_call.arguments]
    try:
        text = json.dumps(call, sort_keys=True)  # The form that stored approvals were made from.
    except TypeError:  # It cannot write a Decimal.
        text = _SORTING_ENCODER.encode(call).decode()
    return hashlib.sha256(text.encode()).hexdigest()
