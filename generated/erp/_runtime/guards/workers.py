"""The tasks that send calls. Each can outlive its caller, so that its slot does."""

import asyncio
import contextvars
import math
from collections.abc import Callable, Coroutine
from typing import Any

from ..model.reply import Reply
from ..model.stages import AdmittedCall, LastCheck


class Worker:
    __slots__ = (
        "admitted",
        "counted_at",
        "due",
        "in_backend",
        "is_late",
        "is_stopped",
        "is_wanted",
        "margin",
        "task",
        "woken",
    )
    task: asyncio.Task[Reply]
    counted_at: float
    """When the rates counted its departure, by `time.monotonic`."""
    margin: float
    """Seconds by which its departure counts for longer."""

    def __init__(self, admitted: AdmittedCall, woken: asyncio.Future[None]) -> None:
        self.admitted = admitted
        self.woken = woken
        """Done when the task ends or the deadline comes."""
        self.due = admitted.call.deadline
        self.in_backend = False
        self.is_wanted = True
        self.is_late = False
        self.is_stopped = False

    def stop(self) -> None:
        # Only once: a second cancellation would end a backend's wait for its work to stop.
        if not self.is_stopped:
            self.is_stopped = True
            self.task.cancel()

    def wake_caller(self) -> None:
        if not self.woken.done():
            self.woken.set_result(None)


Work = Callable[[Worker, LastCheck | None], Coroutine[Any, Any, Reply]]


class Workers:
    """One timer serves all of them, since few calls ever reach their deadline."""

    def __init__(self) -> None:
        self._running: set[Worker] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf

    def start(self, work: Work, admitted: AdmittedCall, check: LastCheck | None) -> Worker:
        """Sets the call's deadline. `work` must call `end` as its last act."""
        loop = asyncio.get_running_loop()
        admitted.call.deadline = loop.time() + admitted.tool.entry.limits.timeout
        worker = Worker(admitted, loop.create_future())
        worker.task = loop.create_task(work(worker, check))
        self._running.add(worker)
        if worker.due < self._timer_due:
            self._set_timer(worker.due)
        return worker

    def end(self, worker: Worker) -> None:
        self._running.discard(worker)
        worker.wake_caller()

    def abandon(self, worker: Worker) -> None:
        """Its caller has gone. What the upstream would carry on with runs to its deadline."""
        admitted = worker.admitted
        self._disown(worker)
        is_unstoppable = worker.in_backend and admitted.backend.linger
        is_read = admitted.call.risk == "read"
        if not (is_unstoppable if is_read else admitted.tool_call.may_have_changed_something):
            worker.stop()

    async def drain(self, timeout: float) -> None:
        """Before the process ends: lets writes finish, and stops all else."""
        for worker in self._running:
            if not worker.admitted.tool_call.may_have_changed_something:
                self._disown(worker)
                worker.stop()
        if self._running:
            await asyncio.wait([worker.task for worker in self._running], timeout=timeout)

    def _disown(self, worker: Worker) -> None:
        def forget(task: asyncio.Task[Reply]) -> None:
            self.end(worker)  # A task that is cancelled before it starts cannot say so itself.
            if not task.cancelled():
                task.exception()  # Nobody may await it, which asyncio would complain of.

        if worker.is_wanted:
            worker.is_wanted = False
            worker.task.add_done_callback(forget)

    def _set_timer(self, due: float) -> None:
        if self._timer:
            self._timer.cancel()
        loop, context = asyncio.get_running_loop(), contextvars.Context()
        self._timer_due = due
        self._timer = loop.call_at(due, self._expire, context=context) if due < math.inf else None

    def _expire(self) -> None:
        now = max(asyncio.get_running_loop().time(), self._timer_due)
        for worker in self._running:
            if worker.due > now:
                continue
            admitted = worker.admitted
            worker.wake_caller()
            self._disown(worker)
            is_at_upstream = worker.in_backend and admitted.call.sent
            if is_at_upstream and admitted.backend.linger and not worker.is_late:
                worker.due = now + admitted.backend.linger
            else:
                worker.due = math.inf
                worker.stop()
            worker.is_late = True
        self._set_timer(min((worker.due for worker in self._running), default=math.inf))
