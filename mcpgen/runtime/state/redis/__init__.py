"""The store that makes any number of replicas act as one."""

import secrets
from collections.abc import Sequence

from ...common.errors import ToolError
from ..local_rates import LocalRates, windows_in
from ..store import Rate
from .link import Link, Script
from .records import RedisRecords
from .slots import RedisSlots, nothing_sent


class RedisStore(RedisRecords):
    def __init__(self, url: str, server: str) -> None:
        super().__init__(Link(url), f"mcpgen:{server}:")
        self._spend_script = Script(self._link, "spend_rates")
        self._withdraw_script = Script(self._link, "withdraw_rates")
        self._local_rates = LocalRates()
        self._slots: dict[str, RedisSlots] = {}
        self._secret = secrets.token_hex(32).encode()

    async def secret(self) -> bytes:
        client, name = self._link.client, f"{self._prefix}secret"
        # A Redis that has lost its data gets the same secret back.
        while not (found := await self._link.run(lambda: client.get(name))):
            await self._link.run(lambda: client.set(name, self._secret, nx=True))
        self._secret = bytes(found)
        return self._secret

    async def spend(
        self, rates: Sequence[Rate], *, or_local: bool = False, margin: float = 0
    ) -> float:
        keys, arguments = self._windows(rates)
        try:
            return int(await self._spend_script(keys, [margin, *arguments])) / 1000 if keys else 0
        except ToolError as error:
            if or_local:
                return self._local_rates.spend(rates, margin)
            raise nothing_sent(error) from None

    async def withdraw(self, rates: Sequence[Rate], age: float) -> None:
        try:
            await self._withdraw_script(self._windows(rates)[0], [age])
        except ToolError:
            self._local_rates.withdraw(rates, age)

    def slots(self, key: str, size: int) -> RedisSlots:
        if key not in self._slots:
            self._slots[key] = RedisSlots(
                self._link, self._presence, f"{self._prefix}slots:{key}", size
            )
        return self._slots[key]

    async def presence(self) -> str:
        await self._presence.announce()
        return self._presence.process

    async def is_alive(self, process: str) -> bool:
        return await self._presence.is_alive(process)

    async def close(self) -> None:
        for slots in self._slots.values():
            await slots.close()
        await self._presence.close()
        await self._link.close()

    def _windows(self, rates: Sequence[Rate]) -> tuple[list[str], list[float]]:
        """The key of each, and the calls that it allows and its length."""
        keys: list[str] = []
        arguments: list[float] = []
        for rate in rates:
            for window in windows_in(rate.limit):
                keys.append(f"{self._prefix}rate:{window.key_for(rate.key)}")
                arguments += (window.amount, window.get_expiry())
        return keys, arguments
