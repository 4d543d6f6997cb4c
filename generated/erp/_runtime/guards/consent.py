"""Holds a gated call until its user confirms it or someone else approves it.

This is the only place where a tool's call is admitted.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol

import msgspec

from ..common.errors import Code, ToolError
from ..contract.base import RISKS, Policy
from ..contract.settings import Policies
from ..model.stages import AdmittedCall, Permit, PreparedCall
from ..model.tool import Tool
from ..model.tool_call import Admission
from ..state import Store, loss_notice
from ..system.threads import run_blocking
from .destinations import Destinations
from .review.structure import PresentRow, Review
from .review.text import as_text, for_model

_LOOSEST_FIRST: tuple[Policy, ...] = ("allow", "confirm", "approve", "deny")
_QUESTION_CHARS = 8000
# Two kinds, so that a question's ticket can never pass as a token.
_TOKEN, _QUESTION = "confirm_token", "confirm_question"
_IF_USED: dict[str, tuple[Code, str]] = {
    _TOKEN: (
        "confirmation_required",
        "Another call has just used this confirm_token. Check whether it succeeded.",
    ),
    _QUESTION: (
        "declined",
        "This confirmation is used, expired or for another call, so nothing was sent. "
        "Check with the user before you call again.",
    ),
}
_SORTING_ENCODER = msgspec.json.Encoder(decimal_format="number", order="sorted")


class Subject(msgspec.Struct, frozen=True):
    """What a person agrees to."""

    fingerprint: str
    """Of the caller, the tool and the arguments."""
    destination: str | None
    """None in what was stored before destinations were."""

    def covers(self, call: "Subject") -> bool:
        return self.fingerprint == call.fingerprint and self.destination in (None, call.destination)


class _Ticket(Subject, frozen=True):
    expires: float


class Grant(NamedTuple):
    how: str
    """For the audit line."""
    permit: Permit | None = None


class Reviews(Protocol):
    read_row: Callable[[PreparedCall], Awaitable[PresentRow]]

    def for_caller(self, request: PreparedCall, row: PresentRow) -> Review: ...

    def for_approver(self, request: PreparedCall, row: PresentRow) -> Review: ...


class Approver(Protocol):
    async def grant(self, request: PreparedCall, subject: Subject, reviews: Reviews) -> Grant:
        """Returns only if someone else has approved the call."""


class Consent:
    def __init__(
        self,
        policy: Policies,
        store: Store,
        destinations: Destinations,
        reviews: Reviews,
        approver: Approver | None,
    ) -> None:
        self._fallback = policy.fallback
        self._timeout = policy.confirm_timeout
        self._store = store
        self._destinations = destinations
        self._reviews = reviews
        self._approver = approver

    async def admit(self, request: PreparedCall) -> AdmittedCall:
        """Returns only if the call may go on. What allowed it is spent just before sending."""
        tool_call, tool, permit = request.tool_call, request.tool, None
        if tool_call.continues:
            admission = tool_call.continues.admission
            destination = admission.destination and await self._destination(tool)
            _check_still_covers(admission, tool, destination)
        elif tool.policy == "allow":
            admission = Admission(tool.name, tool.risk, tool.policy)
        else:
            subject = Subject(_fingerprint(request), await self._destination(tool))
            admission = Admission(tool.name, tool.risk, tool.policy, subject.destination)
            tool_call.consent, permit = await self._obtain(request, subject)
        return AdmittedCall(
            prepared=request.prepared,
            call=request.call,
            tool_call=tool_call,
            tool=tool,
            backend=request.backend,
            page=request.page,
            admission=admission,
            permit=permit,
        )

    async def _destination(self, tool: Tool) -> str:
        known = self._destinations.known(tool.name)
        return known or await run_blocking(lambda: self._destinations.of(tool.name))

    async def _obtain(self, request: PreparedCall, subject: Subject) -> Grant:
        tool, context = request.tool, request.tool_call.context
        if tool.policy == "approve" and self._approver:
            return await self._approver.grant(request, subject, self._reviews)
        if tool.policy != "confirm":
            raise ToolError("forbidden", f"Nobody can allow {tool.name}. Tell the user.")
        is_covered = RISKS.index(context.confirmed_risk) >= max(RISKS.index(tool.risk), 1)
        if is_covered and not tool.entry.checklist:
            return Grant("confirmed with the calling tool")
        if context.host.can_confirm:
            return await self._confirmed_by_question(request, subject)
        if self._fallback == "deny":
            message = f"{tool.name} needs the user's confirmation, and this host cannot ask for it."
            raise ToolError("forbidden", f"{message} Tell the user; do not try again.")
        if self._fallback == "host" and not tool.entry.checklist:
            return Grant("left to the host")
        return await self._confirmed_by_token(request, subject)

    async def _confirmed_by_question(self, request: PreparedCall, subject: Subject) -> Grant:
        host, permit = request.tool_call.context.host, None
        if host.answer is None:
            question = await self._question(request)
            ticket = await self._issue(_QUESTION, subject) if host.repeats_calls else ""
            accepted = await host.confirm(question, ticket, self._timeout)
        elif not (permit := await self._permit(_QUESTION, host.answer.ticket, subject)):
            raise ToolError(*_IF_USED[_QUESTION])
        elif not (accepted := host.answer.accepted):
            await self._store.take(_QUESTION, host.answer.ticket)
        if not accepted:
            message = "The user did not confirm, so nothing was sent."
            raise ToolError("declined", f"{message} Do not try again unless they ask.")
        return Grant("confirmed by the user", permit)

    async def _confirmed_by_token(self, request: PreparedCall, subject: Subject) -> Grant:
        token = request.offered.get("confirm_token")
        if token and (permit := await self._permit(_TOKEN, token, subject)):
            return Grant("confirmed by token", permit)
        stale = ""
        if token:
            loss = await loss_notice(self._store)
            stale = f"{loss}That confirm_token is used, expired or for another call. "
        checklist, review = request.tool.entry.checklist, await self._review(request)
        to_show = "the review and the checklist" if checklist else "the review"
        raise ToolError(
            "confirmation_required",
            f"{stale}Nothing was sent. Show the user {to_show}. "
            "Only if they agree, repeat the call with the same arguments and confirm_token.",
            confirm_token=await self._issue(_TOKEN, subject),
            checklist=checklist,
            review=for_model(review, request),
            preview=review.details,
        )

    async def _review(self, request: PreparedCall) -> Review:
        return self._reviews.for_caller(request, await self._reviews.read_row(request))

    async def _question(self, request: PreparedCall) -> str:
        """Masked, since a host may let its model read it."""
        tool, user = request.tool, request.call.caller.user
        action = {"read": "reads", "write": "changes", "danger": "may destroy"}[tool.risk]
        text = as_text(await self._review(request), user, tool.entry.checklist, _QUESTION_CHARS)
        return f"Allow {tool.name}? It {action} data in {tool.source}.\n\n{text}"

    async def _issue(self, kind: str, subject: Subject) -> str:
        key = secrets.token_hex(16)
        ticket = _Ticket(subject.fingerprint, subject.destination, time.time() + self._timeout)
        await self._store.put(kind, key, ticket, self._timeout)
        return key

    async def _permit(self, kind: str, key: str, subject: Subject) -> Permit | None:
        ticket = msgspec.convert(await self._store.get(kind, key), _Ticket | str | None)
        if isinstance(ticket, str):  # The first records of this format are a fingerprint alone.
            ticket = _Ticket(ticket, None, time.time() + self._timeout)
        if not ticket or not ticket.covers(subject):
            return None
        code, message = _IF_USED[kind]
        return Permit(
            kind=kind,
            key=key,
            record=ticket,
            expires=ticket.expires,
            code_if_used=code,
            message_if_used=message,
        )


def _check_still_covers(admission: Admission, tool: Tool, destination: str | None) -> None:
    """The server may have been built anew since the call was admitted."""
    if RISKS.index(tool.risk) > RISKS.index(admission.risk):
        change = f"is no longer a {admission.risk}"
    elif _LOOSEST_FIRST.index(tool.policy) > _LOOSEST_FIRST.index(admission.policy):
        change = f"now has the policy {tool.policy}"
    elif destination != admission.destination:
        change = "no longer makes the request that was agreed to"
    else:
        return
    message = f"{tool.name} {change}, so nothing more was sent."
    raise ToolError("forbidden", f"{message} Tell the user before you make the first call again.")


def _fingerprint(request: PreparedCall) -> str:
    tool_call = request.tool_call
    call = [tool_call.context.caller.user, tool_call.name, tool_call.arguments]
    try:
        text = json.dumps(call, sort_keys=True)  # The form that stored approvals were made from.
    except TypeError:  # It cannot write a Decimal.
        text = _SORTING_ENCODER.encode(call).decode()
    return hashlib.sha256(text.encode()).hexdigest()
