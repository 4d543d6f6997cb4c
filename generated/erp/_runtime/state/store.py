"""The interface that both stores offer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..common.errors import ToolError

FORMAT = 1
"""The version of everything stored. Data in a later one is refused."""
MAX_BULKY_BYTES = 512 * 1024 * 1024
LONGEST_STALL_SECONDS = 60
"""How long a process that is alive keeps its claims without renewing them."""


class LaterFormat(ToolError):
    """One record is from a later version. The store itself works."""


class Rate(NamedTuple):
    key: str
    limit: str
    """Such as "600/minute"."""


class SharedSlots(Protocol):
    """A concurrency cap that all processes share."""

    async def take(self, *, or_local: bool = False) -> None:
        """Waits for a slot if need be."""

    def release(self) -> None: ...


class Store(Protocol):
    """Records are JSON, grouped by kind, and vanish after `ttl` seconds.

    A store that cannot be reached raises ToolError("unavailable"); a change that ended so may yet
    have been stored. With `or_local`, a budget is then kept by this process alone.
    """

    async def put(
        self, kind: str, key: str, value: Any, ttl: float, *, bulky: bool = False
    ) -> None:
        """A bulky record may be lost in a crash, and the oldest go when space runs out."""

    async def put_many(self, kind: str, records: Mapping[str, Any], ttl: float) -> None:
        """Bulky records, at most 100. After an error some of them may be stored."""

    async def delete(self, kind: str, keys: Sequence[str]) -> None: ...

    async def get(self, kind: str, key: str) -> Any:
        """None if there is no such record."""

    async def take(self, kind: str, key: str) -> Any:
        """Gets and deletes. Of several takers, one gets the record."""

    async def swap(self, kind: str, key: str, old: Any, new: Any, ttl: float) -> bool:
        """Replaces the record if it still equals `old`. With `old` None, there must be none."""

    async def keys(self, kind: str) -> list[str]: ...

    async def secret(self) -> bytes:
        """Random bytes, made once and the same for every process on this store."""

    async def spend(
        self, rates: Sequence[Rate], *, or_local: bool = False, margin: float = 0
    ) -> float:
        """Counts a call against every rate and gives 0, or counts none and gives the wait.

        The call counts as made `margin` seconds from now, which must be less than one.
        """

    async def withdraw(self, rates: Sequence[Rate], age: float) -> None:
        """Takes back a call that was counted `age` seconds ago, if it can."""

    def slots(self, key: str, size: int) -> SharedSlots | None:
        """None if processes on this store do not share their budgets."""

    async def presence(self) -> str:
        """This process's name for `is_alive`."""

    async def is_alive(self, process: str) -> bool:
        """Whether another process is known to exist, even if it has stalled."""

    async def look_for_loss(self) -> None:
        """If the store has lost its records, notes that for `loss_notice` now."""

    async def close(self) -> None: ...
