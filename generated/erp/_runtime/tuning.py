"""Interpreter settings that make a process start and answer faster."""

import asyncio
import contextlib
import gc
import sys
from collections.abc import Coroutine, Iterator
from typing import Any

# A call leaves few cycles behind, so the default of 700 mostly inspects calls still under way.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


@contextlib.contextmanager
def quick_start() -> Iterator[None]:
    """What is loaded at start-up lives to the end, so the collector need never look at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        gc.enable()


def run(work: Coroutine[Any, Any, None]) -> None:
    if sys.platform == "win32":
        from .windows import new_event_loop

        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(work)
    else:
        import uvloop

        uvloop.run(work)
