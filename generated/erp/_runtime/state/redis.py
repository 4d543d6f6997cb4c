"""The store that makes any number of replicas act as one."""

import secrets
import time
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

from limits.aio.storage import RedisStorage
from limits.aio.strategies import MovingWindowRateLimiter

from ..common.errors import ToolError
from .local_rates import LocalRates, windows_of
from .redis_link import Link
from .redis_records import RedisRecords
from .redis_slots import SharedSlots, nothing_sent
from .store import Rate


class RedisStore(RedisRecords):
    def __init__(self, url: str, server: str) -> None:
        super().__init__(Link(url), f"mcpgen:{server}:")
        options: dict[str, Any] = {"connection_pool": self._link.pool}
        storage = RedisStorage(
            "async+redis://", implementation="redispy", key_prefix=f"{self._prefix}rate", **options
        )
        self._limiter = MovingWindowRateLimiter(storage)
        self._local_rates = LocalRates()
        self._slots: dict[str, SharedSlots] = {}
        self._secret = secrets.token_hex(32).encode()

    async def secret(self) -> bytes:
        client, name = self._link.client, f"{self._prefix}secret"
        # A Redis that has lost its data gets the same secret back.
        while not (found := await self._link.run(lambda: client.get(name))):
            await self._link.run(lambda: client.set(name, self._secret, nx=True))
        self._secret = bytes(found)
        return self._secret

    async def spend(self, rates: Sequence[Rate], *, or_local: bool = False) -> float:
        try:
            return await self._link.run(lambda: self._spend(rates))
        except ToolError as error:
            if or_local:
                return self._local_rates.spend(rates)
            raise nothing_sent(error) from None

    def slot(
        self, key: str, size: int, *, or_local: bool = False
    ) -> AbstractAsyncContextManager[None]:
        if key not in self._slots:
            self._slots[key] = SharedSlots(self._link, f"{self._prefix}slots:{key}", size)
        return self._slots[key].hold(or_local=or_local)

    async def close(self) -> None:
        for slots in self._slots.values():
            await slots.close()
        await self._link.close()

    async def _spend(self, rates: Sequence[Rate]) -> float:
        """Each hit is atomic, so a race between replicas can only count too much."""
        windows = windows_of(rates)
        full = [window for window in windows[1:] if not await self._limiter.test(*window)]
        for window in windows:
            if not full and not await self._limiter.hit(*window):
                full.append(window)
        if not full:
            return 0
        stats = [await self._limiter.get_window_stats(*window) for window in windows]
        reopens = max((stat.reset_time for stat in stats if stat.remaining <= 0), default=0)
        return max(reopens - time.time(), 0.001)
