"""Requests that wait for someone other than their caller to decide."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any

from ..common.errors import ToolError
from ..state import Store

_KIND = "approval"
_KIND_BY_CALL = "approval_by_call"


class Approvals:
    def __init__(self, store: Store, timeout: float) -> None:
        self._store = store
        self._timeout = timeout

    async def get(self, approval_id: str) -> dict[str, Any] | None:
        record: dict[str, Any] | None = await self._store.get(_KIND, approval_id)
        return record

    async def request(self, fingerprint: str, shown: dict[str, Any]) -> dict[str, Any]:
        """Files a request, unless the same call already has one open."""
        earlier = await self.get(await self._store.get(_KIND_BY_CALL, fingerprint) or "")
        if earlier and earlier["status"] != "rejected":
            return earlier
        record = {
            "id": secrets.token_hex(8),
            "status": "pending",
            "requested": datetime.now(UTC).isoformat(timespec="seconds"),
            "expires": time.time() + self._timeout,
            "fingerprint": fingerprint,
            **shown,
        }
        await self._store.put(_KIND, str(record["id"]), record, self._timeout)
        await self._store.put(_KIND_BY_CALL, fingerprint, record["id"], self._timeout)
        return record

    async def pending(self) -> list[dict[str, Any]]:
        records = [await self.get(key) for key in await self._store.keys(_KIND)]
        open_records = [record for record in records if record and record["status"] == "pending"]
        return sorted(open_records, key=lambda record: record["expires"])

    async def decide(self, approval_id: str, approver: str, *, approved: bool) -> dict[str, Any]:
        record = await self.get(approval_id)
        if record and record["user"] == approver and approved:
            raise ToolError("forbidden", "Nobody may approve their own request.")
        if record and record["status"] == "pending":
            status = "approved" if approved else "rejected"
            decided = {**record, "status": status, "decided_by": approver}
            ttl = record["expires"] - time.time()
            if await self._store.swap(_KIND, approval_id, record, decided, ttl):
                return decided
        message = f"No request {approval_id} is pending: it is decided, expired or unknown."
        raise ToolError("not_found", message)

    async def spend(self, approval_id: str) -> bool:
        return await self._store.take(_KIND, approval_id) is not None
