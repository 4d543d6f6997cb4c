"""A concurrency cap with a bounded queue."""

import asyncio

from ..common.errors import ToolError


class Slots:
    def __init__(self, key: str, size: int, queue: int) -> None:
        self.key = key
        self.size = size
        self._queue = queue
        self._waiting = 0
        self._free = asyncio.Semaphore(size)

    async def __aenter__(self) -> None:
        if self._waiting >= self._queue and self._free.locked():
            message = "Too many calls are waiting, so nothing was sent. Try again shortly."
            raise ToolError("busy", message, retry_after=1)
        self._waiting += 1
        try:
            await self._free.acquire()
        finally:
            self._waiting -= 1

    async def __aexit__(self, *error: object) -> None:
        self._free.release()
