"""Interpreter settings that make a process start faster."""

import contextlib
import gc
from collections.abc import Iterator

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
