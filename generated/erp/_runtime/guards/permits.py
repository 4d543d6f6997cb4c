"""Uses up a token or approval, and puts it back if nothing was sent."""

import contextlib
import time

from ..common.errors import ToolError
from ..model.stages import Permit
from ..state import Store


async def spend(store: Store, permit: Permit) -> None:
    """Of several calls with one permit, in any number of processes, one gets past this."""
    if await store.take(permit.kind, permit.key) is None:
        raise ToolError(permit.code_if_used, permit.message_if_used)


async def give_back(store: Store, permit: Permit) -> None:
    """Only for the call that spent it, once, and when that call can no longer send."""
    if (remaining := permit.expires - time.time()) > 0:
        with contextlib.suppress(ToolError):  # It stays spent, and the caller asks anew.
            await store.put(permit.kind, permit.key, permit.record, remaining)
