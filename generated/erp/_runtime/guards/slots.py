"""A concurrency cap with a bounded queue."""

import asyncio
from collections import deque

from ..common.errors import ToolError
from ..state import SharedSlots


class Slots:
    def __init__(self, size: int, queue: int, shared: SharedSlots | None) -> None:
        self._free = size
        self._queue = queue
        self._shared = shared
        self._waiters: deque[asyncio.Future[None]] = deque()

    async def take(self, or_local: bool) -> None:
        if self._free:
            self._free -= 1
        else:
            await self._wait()
        if self._shared:
            try:
                await self._shared.take(or_local=or_local)
            except BaseException:
                self._pass_on()
                raise

    def release(self) -> None:
        if self._shared:
            self._shared.release()
        self._pass_on()

    async def _wait(self) -> None:
        if len(self._waiters) >= self._queue:
            message = "Too many calls are waiting, so nothing was sent. Try again shortly."
            raise ToolError("busy", message, retry_after=1)
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        try:
            await waiter
        except asyncio.CancelledError:
            if waiter in self._waiters:
                self._waiters.remove(waiter)
            elif not waiter.cancelled():  # It had just been given the slot.
                self._pass_on()
            raise

    def _pass_on(self) -> None:
        while self._waiters:
            if not (waiter := self._waiters.popleft()).cancelled():
                waiter.set_result(None)
                return
        self._free += 1


async def take_all(levels: list[Slots], or_local: bool) -> None:
    """Takes a slot at each level, or none."""
    for taken, slots in enumerate(levels):
        try:
            await slots.take(or_local)
        except BaseException:
            release_all(levels[:taken])
            raise


def release_all(levels: list[Slots]) -> None:
    for slots in levels:
        slots.release()
