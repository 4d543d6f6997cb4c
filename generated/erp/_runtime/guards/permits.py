"""Uses up a token or approval, and puts it back if nothing was sent."""

import asyncio
import contextlib
import time

from ..common.errors import ToolError
from ..model.stages import Permit
from ..state import Store
from ..state.expiring_set import ExpiringSet


class Permits:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sent = ExpiringSet()

    async def spend(self, permit: Permit) -> None:
        """Of several calls with one permit, in any number of processes, one gets past this."""
        taking = asyncio.ensure_future(self._store.take(permit.kind, permit.key))
        try:
            record = await asyncio.shield(taking)
        except asyncio.CancelledError:
            with contextlib.suppress(ToolError):
                if await taking is not None:
                    await self.give_back(permit)
            raise
        if record is None or permit.key in self._sent:
            raise ToolError(permit.code_if_used, permit.message_if_used)

    def keep_spent(self, permit: Permit) -> None:
        """Its call has left. A store that is set back to an older copy would hold it again."""
        self._sent.add(permit.key, permit.expires)

    async def give_back(self, permit: Permit) -> None:
        """Only for the call that spent it, once, and when that call can no longer send."""
        if (remaining := permit.expires - time.time()) > 0:
            putting = self._store.put(permit.kind, permit.key, permit.record, remaining)
            with contextlib.suppress(ToolError):  # It stays spent, and the caller asks anew.
                await asyncio.shield(putting)
