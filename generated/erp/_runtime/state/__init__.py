"""What outlives a call: a SQLite file for one process, or Redis for several."""

from pathlib import Path

from ..common.errors import ToolError
from ..contract.names import REDIS
from .embedded import EmbeddedStore
from .losses import loss_notice
from .store import LONGEST_STALL_SECONDS, LaterFormat, Rate, SharedSlots, Store

__all__ = [
    "LONGEST_STALL_SECONDS",
    "REDIS",
    "LaterFormat",
    "Rate",
    "SharedSlots",
    "Store",
    "loss_notice",
    "open_store",
]


def open_store(url: str, server: str, folder: Path) -> Store:
    """Connects on first use, so that a server starts whatever the state of its store."""
    if not url.strip():
        return EmbeddedStore(folder, server)
    try:
        from .redis import RedisStore
    except ModuleNotFoundError as error:
        message = f"`state` is set, which needs the Python package {error.name}."
        raise ToolError("not_configured", f'{message} Run: pip install "{REDIS}"') from None
    return RedisStore(url, server)
