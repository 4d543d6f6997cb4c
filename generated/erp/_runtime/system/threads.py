"""Blocking work that a slot can wait for."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

T = TypeVar("T")


async def run_blocking(
    work: Callable[[], T],
    *,
    executor: Executor | None = None,
    stop: Callable[[], None] | None = None,
) -> T:
    """Runs `work` in a thread. If cancelled, calls `stop` and waits for the thread to end."""
    loop = asyncio.get_running_loop()
    worker = loop.run_in_executor(executor, work)
    try:
        return await asyncio.shield(worker)
    except asyncio.CancelledError:
        if stop is not None:
            # Not on `executor`, whose threads may all be busy with what is to be stopped.
            with contextlib.suppress(Exception):
                await loop.run_in_executor(None, stop)
        with contextlib.suppress(Exception):
            await worker
        raise
