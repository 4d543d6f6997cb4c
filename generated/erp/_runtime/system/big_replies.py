"""Keeps big replies from holding up other calls, and from filling the memory together.

Work on a big reply runs in a thread. That frees the event loop only between Python's instructions,
so no single call into C, such as a regex search, should go through a whole reply.
"""

import asyncio
import gc
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any, TypeVar, TypeVarTuple

from ..common.values import encode_json, json_safe
from .threads import run_blocking

BIG = 64 * 1024
"""Bytes up to which the work on a reply takes a few milliseconds, and so stays on the loop."""
HUGE = 2 * 1024 * 1024
"""Bytes above which replies take turns. Parsed, a reply is five to fifteen times as big."""
_BYTES_PER_MEMBER = 16

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


def size_of(data: Any) -> int:
    return len(encode_json(data))


def size_up_to(most: int, value: Any) -> int:
    """A rough size of any Python value. Counting ends once it is above `most`."""
    size, waiting = 0, [value]
    while waiting and size <= most:
        node = waiting.pop()
        if isinstance(node, dict | list | tuple):
            size += len(node) * _BYTES_PER_MEMBER
            if size <= most:
                waiting += node.values() if isinstance(node, dict) else node
        elif isinstance(node, str | bytes):
            size += len(node)
    return size


async def off_loop_if_big(
    size: int, work: Callable[[*Ts], T], *arguments: *Ts, has_deadline: bool = False
) -> T:
    """`work(*arguments)`, which takes time in proportion to `size` bytes.

    A backend's work `has_deadline`: were it to wait for other calls' masks, a write that the
    upstream has answered could time out.
    """
    if size <= BIG:
        return work(*arguments)
    # Masks find the caller's own secrets in the context.
    in_context = partial(copy_context().run, partial(work, *arguments))
    return await run_blocking(in_context, executor=_threads(size > HUGE, has_deadline))


async def as_json_data(value: Any, *, has_deadline: bool = False) -> Any:
    """`json_safe` for what the user's own code gives, which may be of any size."""
    size = size_up_to(HUGE, value)
    return await off_loop_if_big(size, json_safe, value, has_deadline=has_deadline)


@cache
def _threads(is_huge: bool, has_deadline: bool) -> ThreadPoolExecutor:
    """A set for each kind of work, so that none waits for another. Larger ones slow the loop."""
    # The loop waits this long for the interpreter after each of its system calls.
    sys.setswitchinterval(0.001)
    return ThreadPoolExecutor(1 if is_huge else 2, "big-reply")


class _Turn:
    is_over = False

    def end(self) -> None:
        if not self.is_over:
            self.is_over = True
            gc.enable()
            _one_at_a_time.release()


_one_at_a_time = asyncio.Lock()
_turn: ContextVar[_Turn | None] = ContextVar("turn", default=None)


def must_wait() -> bool:
    return _one_at_a_time.locked()


async def take_turn() -> None:
    """Waits until no other call works on a huge reply. `end_turn` must follow."""
    if (turn := _turn.get()) is None or turn.is_over:
        await _one_at_a_time.acquire()
        _turn.set(_Turn())
        # A collection would stop every thread to look through the reply, which holds no cycles.
        gc.disable()


def end_turn() -> None:
    """Does nothing if this call has no turn."""
    if turn := _turn.get():
        turn.end()
