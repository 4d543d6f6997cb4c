"""One process's claim on a job, and the requests made under it."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from ...call.steps import Steps
from ...common.errors import ToolError, UpstreamDown, outcome_unknown
from ...contract.requests import Arguments
from ...contract.settings import JobSettings
from ...model.stages import AdmittedCall, Fetched, LastCheck
from ...model.tool_call import Continuation, ToolCall
from ...state.sealing import Sealer
from .store import Job, JobStore

T = TypeVar("T")
_REFUSED_FOR_NOW = ("rate_limited", "busy", "unavailable")
_PASSING = ("timeout", "rate_limited")
_STORE_RETRY_SECONDS = 0.5
_LONGEST_BACKOFF = 30


async def persistently(operation: Callable[[], Awaitable[T]]) -> T:
    """Outlasts an outage of the store."""
    while True:
        try:
            return await operation()
        except ToolError as error:
            if error.code != "unavailable":
                raise
        await asyncio.sleep(_STORE_RETRY_SECONDS)


class Run:
    def __init__(
        self,
        job: Job,
        options: JobSettings,
        job_store: JobStore,
        sealer: Sealer,
        steps: Steps,
    ) -> None:
        self.job = job
        """As last read from the store."""
        self.progress: str | None = None
        """For the caller to read. It is stored when the lease is next renewed."""
        self._waiting: str | None = None
        self._holder = job.holder
        self._options = options
        self._job_store = job_store
        self._sealer = sealer
        self._steps = steps
        self._updating = asyncio.Lock()

    @property
    def is_in_flight(self) -> bool:
        """Whether a write may have left, with nothing stored from which to learn its outcome."""
        return self.job.sending and self.job.checkpoint is None

    @property
    def has_failed_job(self) -> bool:
        return self.job.status == "failed" and self.job.holder == self._holder

    async def update(self, **changes: Any) -> bool:
        """Renews the lease and stores the changes. False if the job is no longer this run's."""

        def if_held(job: Job) -> dict[str, Any]:
            renewed = {"lease_ends": time.time() + self._options.lease}
            progress = " ".join(filter(None, [self.progress, self._waiting])) or None
            own = renewed | {"progress": progress} | changes
            return own if job.holder == self._holder else {}

        async with self._updating:
            job = await self._job_store.change(self.job.key, if_held)
            if job is None and await self._job_store.restore(self.job):
                job = await self._job_store.change(self.job.key, if_held)
            if job:
                self.job = job
        return job is not None and job.is_open and job.holder == self._holder

    async def checkpoint(self) -> Any:
        """What an earlier run saved, or None."""
        sealed = self.job.checkpoint
        return await persistently(lambda: self._sealer.unseal(sealed)) if sealed else None

    async def save(self, checkpoint: Any) -> None:
        sealed = await persistently(lambda: self._sealer.seal(checkpoint))  # The key may be stored.
        if not await persistently(lambda: self.update(checkpoint=sealed, interruptions=0)):
            raise _no_longer_held()

    async def send(self, tool_call: ToolCall) -> Fetched:
        """The job's own request. While only a limit holds it back, it waits."""
        if self.job.sending:
            raise outcome_unknown("The job was sent, and the server no longer polls for its end.")
        give_up_at = self.job.created + self._options.max_wait
        if self.job.is_write and time.time() > give_up_at:
            message = f"The job did not start within {self._options.max_wait:g} s,"
            raise ToolError("busy", f"{message} so nothing was sent. Ask the user before retrying.")
        while True:
            try:
                admitted = await self._steps.admit(tool_call)
                return await self._steps.gather(admitted, self._last_check(admitted))
            except ToolError as error:
                if not _is_held_back(tool_call, error) or time.time() > give_up_at:
                    raise
                tool_call.sending = None
                await self._wait_after(error, 1)

    async def read(
        self, outer: ToolCall, name: str, arguments: Arguments, continues: Continuation
    ) -> Fetched:
        """A further read. It waits for limits, and for an upstream that is down for a while."""
        give_up_at, backoff = time.time() + self._options.max_wait, 0.25
        while True:
            # Not a follow-up, whose arguments would pile up in `outer` page after page.
            tool_call = ToolCall(name, arguments, outer.context, continues, outer.request_id)
            try:
                return await self._steps.fetch(await self._steps.admit(tool_call))
            except ToolError as error:
                is_limited = error.code == "rate_limited" or _is_held_back(tool_call, error)
                is_worth_a_try = may_pass(error) and backoff <= _LONGEST_BACKOFF
                if not (is_limited or is_worth_a_try) or time.time() > give_up_at:
                    outer.quoted += [arguments, *tool_call.quoted]
                    raise
                await self._wait_after(error, backoff)
                backoff = min(backoff * 2, _LONGEST_BACKOFF) if is_limited else backoff * 2

    def _last_check(self, admitted: AdmittedCall) -> LastCheck:
        queued_at = time.monotonic()

        async def mark_as_sending() -> None:
            # The timeout covers the queue too, and work that takes minutes needs most of it.
            if time.monotonic() - queued_at > max(admitted.tool.entry.limits.timeout / 4, 1):
                raise ToolError("busy", "No slot was free, so nothing was sent.", retry_after=0.1)
            if self.job.is_write and not await self.update(sending=True):
                raise _no_longer_held()

        return mark_as_sending

    async def _wait_after(self, error: ToolError, seconds: float) -> None:
        self._waiting = f"Waiting to try again ({error.code})."
        if self.job.is_write and self.job.checkpoint is None:
            # The mark may have been stored before a later step refused the write.
            await persistently(lambda: self.update(sending=False))
        wait = error.details.get("retry_after") or seconds
        await asyncio.sleep(min(wait, self._options.max_wait) * random.uniform(1, 1.2))
        self._waiting = None


def may_pass(error: ToolError) -> bool:
    """Whether the same read could succeed later."""
    status = error.details.get("status")
    # A SOAP fault comes with a 500, and is the service's considered answer.
    has_crashed = isinstance(status, int) and status >= 500 and "fault" not in error.details
    return isinstance(error, UpstreamDown) or has_crashed or error.code in _PASSING


def _is_held_back(tool_call: ToolCall, error: ToolError) -> bool:
    if tool_call.sending is None:
        return error.code in _REFUSED_FOR_NOW
    return error.code in ("busy", "rate_limited") and not tool_call.sending.call.sent


def _no_longer_held() -> ToolError:
    return ToolError("declined", "The job was cancelled or lost, or another process took it over.")
