"""Requests that wait for someone other than their caller to decide."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from ..call.audit import Audit
from ..common.errors import ToolError
from ..contract.base import Risk
from ..guards.consent import Grant, Reviews, Subject
from ..guards.review.structure import PresentRow, Review
from ..guards.review.text import for_model
from ..model.caller import Caller
from ..model.context import CallContext
from ..model.stages import Permit, PreparedCall
from ..model.tool_call import ToolCall
from ..state import Store, loss_notice
from ..state.sealing import Sealer

_KIND = "approval"
_KIND_BY_CALL = "approval_by_call"
_KIND_DECIDED = "approval_decided"
HISTORY_DAYS = 7
_HISTORY_SECONDS = HISTORY_DAYS * 86400
MAX_REASON_CHARS = 1000


class Rejection(msgspec.Struct, frozen=True):
    by: str | None
    at: str | None
    reason: str | None


class Approval(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    status: Literal["pending", "approved", "rejected"]
    requested: str
    expires: float
    fingerprint: str
    destination: str | None = None
    user: str
    tool: str
    risk: Risk
    checklist: str | None = None
    preview: dict[str, Any]
    review: Review | None = None
    """Masked; `preview` is its details. `Approvals.review` gives the one for an approver."""
    sealed_review: str | None = None
    rejected_before: Rejection | None = None
    """Set if this repeats a call that was rejected."""
    decided_by: str | None = None
    decided_at: str | None = None
    reason: str | None = None

    def covers(self, call: Subject) -> bool:
        return Subject(self.fingerprint, self.destination).covers(call)


class AlreadyDecided(ToolError):
    def __init__(self, record: Approval) -> None:
        message = f"Request {record.id} is already {record.status} by {record.decided_by}."
        super().__init__("not_found", message)
        self.record = record


class Approvals:
    def __init__(self, store: Store, timeout: float, audit: Audit, sealer: Sealer) -> None:
        self._store = store
        self._sealer = sealer
        self.link: Callable[[str], str] | None = None
        """Gives the address of a request's page, once that is served."""
        self._timeout = timeout
        self._audit = audit

    async def grant(self, request: PreparedCall, subject: Subject, reviews: Reviews) -> Grant:
        approval_id = request.offered.get("approval_id")
        stored = await self._store.get(_KIND, approval_id) if approval_id else None
        stale = "That approval_id is used, expired or for another call. " if approval_id else ""
        if approval_id and not stored and (notice := await loss_notice(self._store)):
            stale = f"{notice}That approval_id is lost, used or expired. "
        if stored and (record := msgspec.convert(stored, Approval)).covers(subject):
            if record.status == "rejected":
                message = "The approver rejected this call, so nothing was sent."
                advice = "Tell the user; do not try again."
                raise ToolError("declined", f"{message} {advice}", reason=record.reason)
            if record.status == "approved":
                return Grant(f"approved by {record.decided_by}", _permit(record, stored))
            stale = ""
        record = await self._file(request, subject, reviews)
        link = self.link(record.id) if self.link else None
        state = (
            "This call is already approved:"
            if record.status == "approved"
            else "Someone else must approve this call: "
            f"give the user the {'approval_url' if link else 'approval_id'}. Once it is approved,"
        )
        if record.rejected_before and record.status == "pending":
            state = f"This same call was rejected before: tell the user. {state}"
        review = record.review or reviews.for_caller(request, PresentRow())
        raise ToolError(
            "approval_required",
            f"{stale}Nothing was sent. "
            f"{state} repeat the call with the same arguments and approval_id.",
            approval_id=record.id,
            approval_url=link,
            status=record.status,
            rejected_before=msgspec.to_builtins(record.rejected_before),
            checklist=request.tool.entry.checklist,
            review=for_model(review, request),
            preview=record.preview,
        )

    async def get(self, approval_id: str) -> Approval | None:
        """Also finds a decided request that is used or expired, while the history keeps it."""
        return await self._read(_KIND, approval_id) or await self._read(_KIND_DECIDED, approval_id)

    async def pending(self) -> list[Approval]:
        """All of them, the oldest first."""
        waiting = [record for record in await self._all(_KIND) if record.status == "pending"]
        return sorted(waiting, key=lambda record: record.expires)

    async def history(self) -> list[Approval]:
        """The decisions of the last `HISTORY_DAYS`, the latest first. Their reviews are masked."""
        decided = await self._all(_KIND_DECIDED)
        return sorted(decided, key=lambda record: record.decided_at or "", reverse=True)

    async def review(self, record: Approval) -> Review:
        """With the real values, secrets aside. It must never reach the model."""
        if record.sealed_review:
            with suppress(ToolError):  # Sealed under another key.
                return msgspec.convert(await self._sealer.unseal(record.sealed_review), Review)
        masked = record.review or Review(is_masked=True)
        return msgspec.structs.replace(masked, details=record.preview)

    async def decide(
        self, approval_id: str, approver: str, *, approved: bool, reason: str = ""
    ) -> Approval:
        """Also writes the audit line. Raises AlreadyDecided if anyone has decided it."""
        if len(reason := reason.strip()) > MAX_REASON_CHARS:
            message = f"A reason may have at most {MAX_REASON_CHARS} characters."
            raise ToolError("invalid_arguments", message)
        stored = await self._store.get(_KIND, approval_id)
        if stored and (record := msgspec.convert(stored, Approval)).status == "pending":
            if record.user == approver and approved:
                raise ToolError("forbidden", "Nobody may approve their own request.")
            record = msgspec.structs.replace(
                record,
                status="approved" if approved else "rejected",
                decided_by=approver,
                decided_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
                reason=reason or None,
                sealed_review=None,
            )
            decided, ttl = stored | msgspec.structs.asdict(record), record.expires - time.time()
            if await self._store.swap(_KIND, approval_id, stored, decided, ttl):
                await self._record_decision(record, approver)
                return record
        if (found := await self.get(approval_id)) and found.status != "pending":
            raise AlreadyDecided(found)
        message = f"No request {approval_id} is pending: expired or unknown."
        raise ToolError("not_found", await loss_notice(self._store) + message)

    async def _record_decision(self, record: Approval, approver: str) -> None:
        arguments = {"approval_id": record.id} | (
            {"reason": record.reason} if record.reason else {}
        )
        decision = ToolCall(record.tool, arguments, CallContext(caller=Caller(approver)))
        self._audit.decided(decision, record.risk, record.status, record.user)
        await self._store.put(
            _KIND_DECIDED, record.id, msgspec.structs.asdict(record), _HISTORY_SECONDS
        )
        if record.status == "rejected":  # So that a later repeat is still marked.
            lifetime = max(_HISTORY_SECONDS, self._timeout)
            await self._store.swap(
                _KIND_BY_CALL, record.fingerprint, record.id, record.id, lifetime
            )

    async def _read(self, kind: str, approval_id: str) -> Approval | None:
        stored = await self._store.get(kind, approval_id)
        return None if stored is None else msgspec.convert(stored, Approval)

    async def _all(self, kind: str) -> list[Approval]:
        records = [await self._read(kind, key) for key in await self._store.keys(kind)]
        return [record for record in records if record]

    async def _file(self, request: PreparedCall, subject: Subject, reviews: Reviews) -> Approval:
        """Files a request, unless the same call already has one open."""
        earlier_id = await self._store.get(_KIND_BY_CALL, subject.fingerprint) or ""
        earlier = await self._read(_KIND, earlier_id)
        if earlier and earlier.status != "rejected" and earlier.covers(subject):
            return earlier
        earlier = earlier or await self._read(_KIND_DECIDED, earlier_id)
        rejection = None
        if earlier and earlier.status == "rejected":
            rejection = Rejection(earlier.decided_by, earlier.decided_at, earlier.reason)
        row = await reviews.read_row(request)
        review = reviews.for_caller(request, row)
        record = Approval(
            id=secrets.token_hex(8),
            status="pending",
            requested=datetime.now(UTC).isoformat(timespec="seconds"),
            expires=time.time() + self._timeout,
            fingerprint=subject.fingerprint,
            destination=subject.destination,
            user=request.call.caller.user,
            tool=request.tool.name,
            risk=request.tool.risk,
            checklist=request.tool.entry.checklist,
            preview=review.details,
            review=msgspec.structs.replace(review, details={}),
            sealed_review=await self._sealer.seal(reviews.for_approver(request, row)),
            rejected_before=rejection,
        )
        await self._store.put(_KIND, record.id, msgspec.structs.asdict(record), self._timeout)
        await self._store.put(_KIND_BY_CALL, subject.fingerprint, record.id, self._timeout)
        return record


def _permit(record: Approval, stored: Any) -> Permit:
    return Permit(
        kind=_KIND,
        key=record.id,
        record=stored,
        expires=record.expires,
        code_if_used="approval_required",
        message_if_used="Another call has just used this approval. Check whether it succeeded.",
    )
