"""Blocking work that a slot can wait for."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

T = TypeVar("T")


async def run_blocking(work: Callable[[], T], *, executor: Executor | None = None) -> T:
    """Runs `work` in a thread. If cancelled, it waits for the thread to end."""
    loop = asyncio.get_running_loop()
    worker = loop.run_in_executor(executor, work)
    try:
        return await asyncio.shield(worker)
    except asyncio.CancelledError:
        with contextlib.suppress(Exception):
            await worker
        raise
