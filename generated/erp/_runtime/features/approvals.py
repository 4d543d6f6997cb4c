"""Requests that wait for someone other than their caller to decide."""

import secrets
import time
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

import msgspec

from ..call.audit import Audit
from ..common.errors import ToolError
from ..contract.base import Risk
from ..guards.consent import Grant
from ..model.caller import Caller
from ..model.context import CallContext
from ..model.stages import PreparedCall
from ..model.tool_call import ToolCall
from ..state import Store

_KIND = "approval"
_KIND_BY_CALL = "approval_by_call"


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
    decided_by: str | None = None


class Approvals:
    def __init__(self, store: Store, timeout: float, audit: Audit) -> None:
        self._store = store
        self._timeout = timeout
        self._audit = audit

    async def grant(
        self, request: PreparedCall, fingerprint: str, preview: dict[str, Any]
    ) -> Grant:
        approval_id = request.offered.get("approval_id")
        record = await self.get(approval_id) if approval_id else None
        stale = "That approval_id is used, expired or for another call. " if approval_id else ""
        if record and record.fingerprint == fingerprint:
            if record.status == "rejected":
                message = "The approver rejected this call, so nothing was sent."
                raise ToolError("declined", f"{message} Tell the user; do not try again.")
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
            status=record.status,
            checklist=request.tool.entry.checklist,
            preview=preview,
        )

    async def get(self, approval_id: str) -> Approval | None:
        stored = await self._store.get(_KIND, approval_id)
        return None if stored is None else msgspec.convert(stored, Approval)

    async def pending(self) -> list[Approval]:
        records = [await self.get(key) for key in await self._store.keys(_KIND)]
        open_records = [record for record in records if record and record.status == "pending"]
        return sorted(open_records, key=lambda record: record.expires)

    async def decide(self, approval_id: str, approver: str, *, approved: bool) -> Approval:
        """Also writes the audit line."""
        stored = await self._store.get(_KIND, approval_id)
        record = None if stored is None else msgspec.convert(stored, Approval)
        if record and record.user == approver and approved:
            raise ToolError("forbidden", "Nobody may approve their own request.")
        if record and record.status == "pending":
            status = "approved" if approved else "rejected"
            record = msgspec.structs.replace(record, status=status, decided_by=approver)
            decided, ttl = stored | msgspec.structs.asdict(record), record.expires - time.time()
            if await self._store.swap(_KIND, approval_id, stored, decided, ttl):
                context = CallContext(caller=Caller(approver))
                decision = ToolCall(record.tool, {"approval_id": record.id}, context)
                self._audit.decided(decision, record.risk, status, record.user)
                return record
        message = f"No request {approval_id} is pending: it is decided, expired or unknown."
        raise ToolError("not_found", message)

    async def _file(
        self, request: PreparedCall, fingerprint: str, preview: dict[str, Any]
    ) -> Approval:
        """Files a request, unless the same call already has one open."""
        earlier = await self.get(await self._store.get(_KIND_BY_CALL, fingerprint) or "")
        if earlier and earlier.status != "rejected":
            return earlier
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
        )
        await self._store.put(_KIND, record.id, msgspec.structs.asdict(record), self._timeout)
        await self._store.put(_KIND_BY_CALL, fingerprint, record.id, self._timeout)
        return record

    async def _spend(self, approval_id: str) -> None:
        if await self._store.take(_KIND, approval_id) is None:
            message = "Another call has just used this approval. Check whether it succeeded."
            raise ToolError("approval_required", message)
