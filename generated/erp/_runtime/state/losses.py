"""The note that a store keeps of having lost its records, for those who then ask for one."""

import time
from datetime import UTC, datetime
from typing import Any

from .store import Store

KIND, KEY = "store", "loss"
KEPT_SECONDS = 7 * 86400


def loss_record(cause: str) -> dict[str, Any]:
    return {"time": time.time(), "cause": cause}


async def loss_notice(store: Store) -> str:
    """A sentence and a space, to go before the news that a record is missing. Mostly empty."""
    await store.look_for_loss()
    if not (record := await store.get(KIND, KEY)):
        return ""
    when = datetime.fromtimestamp(record["time"], UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return f"At {when} the server found that it had lost its stored state: {record['cause']}. "
