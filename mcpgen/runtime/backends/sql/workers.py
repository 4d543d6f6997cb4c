"""A source's threads. An executor's futures would cost a short read as much as its query."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class _Job:
    def __init__(self, work: Callable[[], Any]) -> None:
        self.work = work
        self.loop = asyncio.get_running_loop()
        self.answer = self.loop.create_future()
        self.has_ended = False


class Workers:
    """Used from the event loop alone. A thread starts only when all the others are busy."""

    def __init__(self, most: int, name: str) -> None:
        self._most, self._name = most, name
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._threads = self._unanswered = 0

    async def run(self, work: Callable[[], T], stop: Callable[[], None]) -> T:
        """If cancelled, calls `stop` and waits for the work to end, so that it keeps its slot."""
        if self._unanswered >= self._threads < self._most:
            name = f"{self._name}_{self._threads}"
            threading.Thread(target=self._serve, name=name, daemon=True).start()
            self._threads += 1
        job = _Job(work)
        self._unanswered += 1
        self._jobs.put(job)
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
            self._jobs.put(None)
        self._threads = 0

    def _serve(self) -> None:
        while self._do(self._jobs.get()):
            pass

    def _do(self, job: _Job | None) -> bool:
        """Apart from `_serve`, so that an idle thread does not hold on to its last result."""
        if job is None:
            return False
        result = error = None
        try:
            result = job.work()
        except Exception as raised:
            error = raised
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            job.loop.call_soon_threadsafe(self._answer, job, result, error)
        return True

    def _answer(self, job: _Job, result: Any, error: Exception | None) -> None:
        self._unanswered -= 1
        job.has_ended = True
        if job.answer.cancelled():
            return
        if error is None:
            job.answer.set_result(result)
        else:
            job.answer.set_exception(error)
