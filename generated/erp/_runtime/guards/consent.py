"""Holds a gated call until its user confirms it or someone else approves it.

This is the only place where a tool's call is admitted.
"""

import hashlib
import json
import re
import secrets
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

import msgspec

from ..common.abbreviation import abbreviate
from ..common.errors import ToolError
from ..contract.base import RISKS, Policy
from ..contract.settings import Policies
from ..model.stages import AdmittedCall, LastCheck, PreparedCall
from ..model.tool import Tool
from ..model.tool_call import Admission
from ..state import Store

_LOOSEST_FIRST: tuple[Policy, ...] = ("allow", "confirm", "approve", "deny")
_PREVIEW_CHARS = 8000
# These change the order in which text is shown, so the user would read something else.
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
# Two kinds, so that a question's ticket can never pass as a token.
_TOKEN, _QUESTION = "confirm_token", "confirm_question"
_SORTING_ENCODER = msgspec.json.Encoder(decimal_format="number", order="sorted")


class Grant(NamedTuple):
    how: str
    """For the audit line."""
    spend: LastCheck | None = None


class Approver(Protocol):
    async def grant(
        self, request: PreparedCall, fingerprint: str, preview: dict[str, Any]
    ) -> Grant:
        """Returns only if someone else has approved the call."""


class Consent:
    def __init__(
        self,
        policy: Policies,
        store: Store,
        preview: Callable[[PreparedCall], dict[str, Any]],
        approver: Approver | None,
    ) -> None:
        self._fallback = policy.fallback
        self._timeout = policy.confirm_timeout
        self._store = store
        self._preview = preview
        self._approver = approver

    async def admit(self, request: PreparedCall) -> AdmittedCall:
        """Returns only if the call may go on. What allowed it is spent just before sending."""
        tool_call, tool, spend = request.tool_call, request.tool, None
        if tool_call.continues:
            admission = tool_call.continues.admission
            _check_still_covers(admission, tool)
        else:
            admission = Admission(tool.name, tool.risk, tool.policy)
            if tool.policy != "allow":
                tool_call.consent, spend = await self._obtain(request)
        return AdmittedCall(
            prepared=request.prepared,
            call=request.call,
            tool_call=tool_call,
            tool=tool,
            backend=request.backend,
            page=request.page,
            admission=admission,
            spend=spend,
        )

    async def _obtain(self, request: PreparedCall) -> Grant:
        tool, context = request.tool, request.tool_call.context
        if tool.policy == "approve" and self._approver:
            fingerprint = _fingerprint(request)
            return await self._approver.grant(request, fingerprint, self._preview(request))
        if tool.policy != "confirm":
            raise ToolError("forbidden", f"Nobody can allow {tool.name}. Tell the user.")
        is_covered = RISKS.index(context.confirmed_risk) >= max(RISKS.index(tool.risk), 1)
        if is_covered and not tool.entry.checklist:
            return Grant("confirmed with the calling tool")
        if context.host.can_confirm:
            return await self._confirmed_by_question(request)
        if self._fallback == "deny":
            message = f"{tool.name} needs the user's confirmation, and this host cannot ask for it."
            raise ToolError("forbidden", f"{message} Tell the user; do not try again.")
        if self._fallback == "host" and not tool.entry.checklist:
            return Grant("left to the host")
        return await self._confirmed_by_token(request)

    async def _confirmed_by_question(self, request: PreparedCall) -> Grant:
        host, spend = request.tool_call.context.host, None
        if host.answer is None:
            ticket = await self._issue(_QUESTION, request) if host.repeats_calls else ""
            accepted = await host.confirm(self._question(request), ticket, self._timeout)
        elif not await self._is_valid(_QUESTION, host.answer.ticket, request):
            raise _stale_answer()
        elif accepted := host.answer.accepted:
            spend = partial(self._spend, _QUESTION, host.answer.ticket, _stale_answer())
        else:
            await self._store.take(_QUESTION, host.answer.ticket)
        if not accepted:
            message = "The user did not confirm, so nothing was sent."
            raise ToolError("declined", f"{message} Do not try again unless they ask.")
        return Grant("confirmed by the user", spend)

    async def _confirmed_by_token(self, request: PreparedCall) -> Grant:
        token = request.offered.get("confirm_token")
        if token and await self._is_valid(_TOKEN, token, request):
            message = "Another call has just used this confirm_token. Check whether it succeeded."
            spent = ToolError("confirmation_required", message)
            return Grant("confirmed by token", partial(self._spend, _TOKEN, token, spent))
        stale = "That confirm_token is used, expired or for another call. " if token else ""
        checklist = request.tool.entry.checklist
        to_show = "the preview and the checklist" if checklist else "the preview"
        raise ToolError(
            "confirmation_required",
            f"{stale}Nothing was sent. Show the user {to_show}. "
            "Only if they agree, repeat the call with the same arguments and confirm_token.",
            confirm_token=await self._issue(_TOKEN, request),
            checklist=checklist,
            preview=self._preview(request),
        )

    def _question(self, request: PreparedCall) -> str:
        tool = request.tool
        action = {"read": "reads", "write": "changes", "danger": "may destroy"}[tool.risk]
        preview = abbreviate(self._preview(request), _PREVIEW_CHARS)
        text = json.dumps(preview, ensure_ascii=False, indent=2)
        paragraphs = [
            f"Allow {tool.name}? It {action} data in {tool.source}.",
            tool.entry.checklist,
            f"This will be sent:\n{_REORDERING.sub(lambda mark: ascii(mark[0])[1:-1], text)}",
        ]
        return "\n\n".join(filter(None, paragraphs))

    async def _issue(self, kind: str, request: PreparedCall) -> str:
        ticket = secrets.token_hex(16)
        await self._store.put(kind, ticket, _fingerprint(request), self._timeout)
        return ticket

    async def _is_valid(self, kind: str, ticket: str, request: PreparedCall) -> bool:
        return bool(await self._store.get(kind, ticket) == _fingerprint(request))

    async def _spend(self, kind: str, ticket: str, otherwise: ToolError) -> None:
        if await self._store.take(kind, ticket) is None:
            raise otherwise


def _check_still_covers(admission: Admission, tool: Tool) -> None:
    """The server may have been built anew since the call was admitted."""
    if RISKS.index(tool.risk) > RISKS.index(admission.risk):
        change = f"is no longer a {admission.risk}"
    elif _LOOSEST_FIRST.index(tool.policy) > _LOOSEST_FIRST.index(admission.policy):
        change = f"now has the policy {tool.policy}"
    else:
        return
    message = f"{tool.name} {change}, so nothing more was sent."
    raise ToolError("forbidden", f"{message} Tell the user before you make the first call again.")


def _stale_answer() -> ToolError:
    message = "This confirmation is used, expired or for another call, so nothing was sent."
    return ToolError("declined", f"{message} Check with the user before you call again.")


def _fingerprint(request: PreparedCall) -> str:
    tool_call = request.tool_call
    call = [tool_call.context.caller.user, tool_call.name, tool_call.arguments]
    try:
        text = json.dumps(call, sort_keys=True)  # The form that stored approvals were made from.
    except TypeError:  # It cannot write a Decimal.
        text = _SORTING_ENCODER.encode(call).decode()
    return hashlib.sha256(text.encode()).hexdigest()
