"""Slots that replicas share.

A process does not take and give back single slots, since a lost message would leak one. It keeps
stating how many it holds and wants, and each statement renews its lease. A lease that has
run out still counts for a while if its process is present.
"""

import asyncio
import contextlib
import time

from ...common.errors import ToolError
from ..store import LONGEST_STALL_SECONDS
from .link import Link, Script
from .presence import Presence

LEASE_SECONDS = 5.0
PATIENCE_SECONDS = 3.0
"""How long Redis must be away before a call may do without it, so that a restart keeps the cap."""
_RENEW_SECONDS = 0.4
# After a restart or an outage, leases may be missing until every holder has renewed its own.
_SETTLE_SECONDS = 1.0
_POLL_SECONDS = 0.01


class RedisSlots:
    """This process's part in one cap."""

    def __init__(self, link: Link, presence: Presence, key: str, size: int) -> None:
        self._link = link
        self._key = key
        self._size = size
        self._claim = Script(link, "claim_slots")
        self._presence = presence
        self._held = 0
        self._waiters: dict[asyncio.Future[None], bool] = {}
        """In order of arrival, each with whether it may do without Redis."""
        self._changed = asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None
        self._failed_at: float | None = None
        self._away = 0.0

    async def take(self, *, or_local: bool = False) -> None:
        waiter = asyncio.get_running_loop().create_future()
        self._waiters[waiter] = or_local
        self._changed.set()
        self._keeper = self._keeper or asyncio.create_task(self._keep())
        try:
            await waiter
        except BaseException:
            self._waiters.pop(waiter, None)
            if waiter.done() and not waiter.cancelled() and waiter.exception() is None:
                self._held -= 1
            self._changed.set()
            raise

    def release(self) -> None:
        self._held -= 1
        self._changed.set()

    async def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()
            await asyncio.wait([self._keeper])
            with contextlib.suppress(ToolError):
                await self._state(wanted=0)

    async def _keep(self) -> None:
        """Runs until this process holds and wants nothing, and Redis knows it."""
        while self._changed.is_set() or self._held or self._waiters or self._failed_at:
            self._changed.clear()
            try:
                granted = await self._state(0 if self._settling() else len(self._waiters))
            except ToolError as error:
                self._do_without(error)
            else:
                self._failed_at, self._away = None, 0
                if granted and self._admit(0 if self._settling() else granted) < granted:
                    self._changed.set()
            if self._held or self._waiters or self._failed_at:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS if self._waiters else _RENEW_SECONDS):
                        await self._changed.wait()
        self._keeper = None

    async def _state(self, wanted: int) -> int:
        presence = self._presence
        await presence.announce()
        times = [
            int(each * 1000) for each in (LEASE_SECONDS, _RENEW_SECONDS, LONGEST_STALL_SECONDS)
        ]
        claim = (presence.process, self._size, self._held, wanted)
        arguments = (*claim, *times, presence.channels, presence.mark)
        return int(await self._claim([self._key, presence.mark_key], arguments))

    def _settling(self) -> bool:
        return time.monotonic() < self._link.disturbed_at + _SETTLE_SECONDS

    def _admit(self, count: int) -> int:
        admitted = [waiter for waiter in self._waiters if not waiter.done()][:count]
        for waiter in admitted:
            del self._waiters[waiter]
            waiter.set_result(None)
        self._held += len(admitted)
        return len(admitted)

    def _do_without(self, error: ToolError) -> None:
        now = time.monotonic()
        # A longer gap is a stall of this process, which says nothing about Redis.
        self._away += min(now - (self._failed_at or now), 2 * _RENEW_SECONDS)
        self._failed_at = now
        for waiter, or_local in self._waiters.items():
            if not or_local and not waiter.done():
                waiter.set_exception(nothing_sent(error))
        if self._away >= PATIENCE_SECONDS:
            self._admit(max(self._size - self._held, 0))


def nothing_sent(error: ToolError) -> ToolError:
    return ToolError(error.code, f"Nothing was sent. {error.message}", **error.details)
