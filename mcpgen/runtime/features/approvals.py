"""Requests that wait for someone other than their caller to decide."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

import msgspec

from ..call.audit import Audit
from ..common.errors import ToolError
from ..contract.base import Risk
from ..guards.consent import Grant
from ..guards.review.structure import Review
from ..model.caller import Caller
from ..model.context import CallContext
from ..model.stages import PreparedCall
from ..model.tool_call import ToolCall
from ..state import Store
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
    user: str
    tool: str
    risk: Risk
    checklist: str | None = None
    preview: dict[str, Any]
    review: Review | None = None
    """Masked. `Approvals.review` gives the one for an approver."""
    sealed_review: str | None = None
    rejected_before: Rejection | None = None
    """Set if this repeats a call that was rejected."""
    decided_by: str | None = None
    decided_at: str | None = None
    reason: str | None = None


class AlreadyDecided(ToolError):
    def __init__(self, record: Approval) -> None:
        message = f"Request {record.id} is already {record.status} by {record.decided_by}."
        super().__init__("not_found", message)
        self.record = record


class Approvals:
    def __init__(
        self, store: Store, timeout: float, audit: Audit, sealer: Sealer | None = None
    ) -> None:
        self._store = store
        self._sealer = sealer
        self.link: Callable[[str], str] | None = None
        """Gives the address of a request's page, once that is served."""
        self._timeout = timeout
        self._audit = audit

    async def grant(
        self, request: PreparedCall, fingerprint: str, preview: dict[str, Any]
    ) -> Grant:
        approval_id = request.offered.get("approval_id")
        record = await self._read(_KIND, approval_id) if approval_id else None
        stale = "That approval_id is used, expired or for another call. " if approval_id else ""
        if record and record.fingerprint == fingerprint:
            if record.status == "rejected":
                message = "The approver rejected this call, so nothing was sent."
                advice = "Tell the user; do not try again."
                raise ToolError("declined", f"{message} {advice}", reason=record.reason)
            if record.status == "approved":
                return Grant(f"approved by {record.decided_by}", partial(self._spend, record.id))
            stale = ""
        record = await self._file(request, fingerprint, preview)
        state = (
            "This call is already approved:"
            if record.status == "approved"
            else "Someone else must approve this call: give the user the approval_id. "
            "Once it is approved,"
        )
        raise ToolError(
            "approval_required",
            f"{stale}Nothing was sent. "
            f"{state} repeat the call with the same arguments and approval_id.",
            approval_id=record.id,
            approval_url=self.link(record.id) if self.link else None,
            status=record.status,
            rejected_before=msgspec.to_builtins(record.rejected_before),
            checklist=request.tool.entry.checklist,
            preview=preview,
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
        if record.sealed_review and self._sealer:
            with suppress(ToolError):  # Sealed under another key.
                return msgspec.convert(await self._sealer.unseal(record.sealed_review), Review)
        return record.review or Review(details=record.preview, is_masked=True)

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
        raise ToolError("not_found", f"No request {approval_id} is pending: expired or unknown.")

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

    async def _file(
        self, request: PreparedCall, fingerprint: str, preview: dict[str, Any]
    ) -> Approval:
        """Files a request, unless the same call already has one open."""
        earlier_id = await self._store.get(_KIND_BY_CALL, fingerprint) or ""
        earlier = await self._read(_KIND, earlier_id)
        if earlier and earlier.status != "rejected":
            return earlier
        earlier = earlier or await self._read(_KIND_DECIDED, earlier_id)
        rejection = None
        if earlier and earlier.status == "rejected":
            rejection = Rejection(earlier.decided_by, earlier.decided_at, earlier.reason)
        record = Approval(
            id=secrets.token_hex(8),
            status="pending",
            requested=datetime.now(UTC).isoformat(timespec="seconds"),
            expires=time.time() + self._timeout,
            fingerprint=fingerprint,
            user=request.call.caller.user,
            tool=request.tool.name,
            risk=request.tool.risk,
            checklist=request.tool.entry.checklist,
            preview=preview,
            rejected_before=rejection,
        )
        await self._store.put(_KIND, record.id, msgspec.structs.asdict(record), self._timeout)
        await self._store.put(_KIND_BY_CALL, fingerprint, record.id, self._timeout)
        return record

    async def _spend(self, approval_id: str) -> None:
        if await self._store.take(_KIND, approval_id) is None:
            message = "Another call has just used this approval. Check whether it succeeded."
            raise ToolError("approval_required", message)
