"""A source's threads, of which as few as possible run at once.

A driver releases the GIL several times in a statement. If other threads wait for it, each time
costs a switch of threads, and together those cost more than a short statement.
"""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
# Work that takes turns gets threads of its own unless this many jobs start in these seconds.
_FEWEST, _PATIENCE = 3, 0.005


class _Job:
    def __init__(self, work: Callable[[], Any]) -> None:
        self.work = work
        self.loop = asyncio.get_running_loop()
        self.answer = self.loop.create_future()
        self.result: Any = None
        self.error: Exception | None = None
        self.has_ended = False


class Workers:
    """Used from the event loop alone. A thread starts only when all the others are busy."""

    def __init__(self, most: int, name: str) -> None:
        self._most, self._name = most, name
        self._threads = self._unanswered = self._started = 0
        self._waiting: deque[_Job] = deque()
        self._ended: deque[_Job] = deque()
        self._calls: SimpleQueue[bool] = SimpleQueue()
        """Each wakes one thread, which works until no job waits. False ends the thread."""
        self._line: set[_Job] = set()
        """The unanswered jobs that take turns on one thread."""
        self._is_watched = False

    async def run(
        self, work: Callable[[], T], stop: Callable[[], None], in_turn: bool = False
    ) -> T:
        """If cancelled, calls `stop` and waits for the work to end, so that it keeps its slot.

        `in_turn` lets it wait for other such work, until that turns out to be slow.
        """
        job = _Job(work)
        self._unanswered += 1
        self._waiting.append(job)
        if not in_turn:
            self._wake()
        elif not self._line:
            job.loop.call_soon(self._wake)  # By then, calls that came with this one wait too.
        elif not self._is_watched:
            self._is_watched = True
            job.loop.call_later(_PATIENCE, self._watch, self._started)
        if in_turn:
            self._line.add(job)
        try:
            return await job.answer  # type: ignore[no-any-return]
        except asyncio.CancelledError:
            if not job.has_ended:
                job.answer = job.loop.create_future()
                # Not on these threads, which may all be busy with what is to be stopped.
                with contextlib.suppress(Exception):
                    await job.loop.run_in_executor(None, stop)
                with contextlib.suppress(Exception):
                    await job.answer
            raise

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(False)
        self._threads = 0

    def _wake(self) -> None:
        if self._threads < min(self._most, self._unanswered):
            name = f"{self._name}_{self._threads}"
            threading.Thread(target=self._serve, name=name, daemon=True).start()
            self._threads += 1
        self._calls.put(True)

    def _watch(self, started: int) -> None:
        """Gives each waiting job a thread, if the line moves slowly."""
        self._is_watched = bool(self._line) and self._started - started >= _FEWEST
        if self._is_watched:
            asyncio.get_running_loop().call_later(_PATIENCE, self._watch, self._started)
        else:
            self._line.clear()
            for _ in range(len(self._waiting)):
                self._wake()
        self._answer()

    def _serve(self) -> None:
        while self._calls.get():
            with contextlib.suppress(IndexError):
                while True:
                    self._do(self._waiting.popleft())

    def _do(self, job: _Job) -> None:
        self._started += 1
        try:
            job.result = job.work()
        except Exception as error:
            job.error = error
        self._ended.append(job)
        # The event loop sleeps until the line is through, or until it looks by itself.
        if not (self._waiting and self._is_watched):
            with contextlib.suppress(RuntimeError):  # It has closed.
                job.loop.call_soon_threadsafe(self._answer)

    def _answer(self) -> None:
        while self._ended:
            job = self._ended.popleft()
            job.has_ended = True
            self._unanswered -= 1
            self._line.discard(job)
            if job.answer.cancelled():
                continue
            if job.error:
                job.answer.set_exception(job.error)
            else:
                job.answer.set_result(job.result)
        if 0 < len(self._line) <= len(self._waiting):  # They came after the thread had looked.
            self._wake()
