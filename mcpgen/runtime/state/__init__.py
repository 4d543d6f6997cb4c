"""What outlives a call: a SQLite file for one process, or Redis for several."""

from pathlib import Path

from ..common.errors import ToolError
from ..contract.names import REDIS
from .embedded import EmbeddedStore
from .store import LaterFormat, Rate, SharedSlots, Store

__all__ = ["REDIS", "LaterFormat", "Rate", "SharedSlots", "Store", "open_store"]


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
