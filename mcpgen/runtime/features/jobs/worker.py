"""The loop that claims open jobs and keeps their leases. Every process runs one."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from ...call.registry import ToolRegistry
from ...common.errors import ToolError
from ...contract.settings import JobSettings
from ...state import LaterFormat
from .run import Run
from .store import Job, JobStore

_LOOK_SECONDS = 1
# A process that is started only to list its tools must not take on a job and then end.
_FIRST_LOOK_SECONDS = 2
_DRAIN_SECONDS = 20
_RELEASE_SECONDS = 2
_log = logging.getLogger("mcpgen")


class Worker:
    def __init__(
        self,
        options: JobSettings,
        job_store: JobStore,
        registry: ToolRegistry,
        run_for: Callable[[Job], Run],
        carry_out: Callable[[Run], Awaitable[None]],
    ) -> None:
        self._options = options
        self._job_store = job_store
        self._registry = registry
        self._run_for = run_for
        self._carry_out = carry_out
        self._runs: dict[str, tuple[Run, asyncio.Task[None]]] = {}
        self._leased_until: dict[str, float] = {}
        """Other processes' jobs, which need no look before then."""
        self._patient_until = 0.0
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def renew(self, key: str) -> None:
        """If the job runs here, this also puts it back into a store that has lost it."""
        if key in self._runs:
            await self._runs[key][0].update()

    def stop(self, job: Job) -> None:
        """Ends the work on a cancelled job now, if it is here. Elsewhere a renewal finds out."""
        if job.key in self._runs:
            run, task = self._runs[job.key]
            run.job = job
            task.cancel()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop = asyncio.create_task(self._look_forever())
        try:
            yield
        finally:
            loop.cancel()
            await self._drain()

    async def _look_forever(self) -> None:
        pause = _FIRST_LOOK_SECONDS
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._woken.wait()
            self._woken.clear()
            pause = _LOOK_SECONDS
            try:
                await self._look()
            except ToolError:
                # Nobody could renew a lease during the outage, so the living get time to.
                self._patient_until = time.time() + _LOOK_SECONDS + self._options.lease / 2
            except Exception:
                _log.exception("Looking for jobs failed")

    async def _look(self) -> None:
        keys = await self._job_store.open_keys()
        self._leased_until = {key: self._leased_until.get(key, 0) for key in keys}
        for key in keys:
            if len(self._runs) >= self._options.workers:
                return
            if key not in self._runs and self._leased_until[key] <= time.time():
                with contextlib.suppress(LaterFormat):  # Left to a replica of that version.
                    await self._try_to_claim(key)

    async def _try_to_claim(self, key: str) -> None:
        looked_at = time.time()
        if await self._job_store.has_stalled_holder(key):
            return
        holder = await self._job_store.new_holder()

        def claim(job: Job) -> dict[str, Any]:
            now, is_orphan = time.time(), job.status == "running"
            if is_orphan and looked_at < max(job.lease_ends, self._patient_until):
                return {}
            # During a rollout, a replica of the other version may have the tool.
            is_known = {job.tool, job.reaches} <= self._registry.tools.keys()
            if not is_known and now < job.created + self._options.max_wait:
                return {}
            return {
                "status": "running",
                "holder": holder,
                "lease_ends": now + self._options.lease,
                "interruptions": job.interruptions + is_orphan,
            }

        job = await self._job_store.change(key, claim)
        if job is None or not job.is_open:
            await self._job_store.tidy(key, job)
        elif job.holder == holder:
            run = self._run_for(job)
            task = asyncio.create_task(self._hold(run))
            self._runs[key] = run, task
            task.add_done_callback(lambda _: self._forget(key))
        else:
            self._leased_until[key] = job.lease_ends

    def _forget(self, key: str) -> None:
        if len(self._runs) >= self._options.workers:
            self.wake()
        del self._runs[key]

    async def _hold(self, run: Run) -> None:
        renewer = asyncio.create_task(self._renew(run))
        try:
            await self._carry_out(run)
        except Exception:
            _log.exception("The job %s failed in the server", run.job.id)
        finally:
            renewer.cancel()

    async def _renew(self, run: Run) -> None:
        while True:
            await asyncio.sleep(self._options.lease / 5)
            with contextlib.suppress(ToolError):
                if not await run.update():
                    break
        # A write that has left runs to its end, so that the audit file learns its outcome.
        if not run.is_in_flight:
            self.stop(run.job)

    async def _drain(self) -> None:
        """Writes that have left get time to finish. All else is handed back."""
        held = list(self._runs.values())
        if not held:
            return
        in_flight = [(run, task) for run, task in held if run.is_in_flight]
        await self._release([entry for entry in held if entry not in in_flight])
        deadline = time.monotonic() + _DRAIN_SECONDS
        while time.monotonic() < deadline and any(
            run.is_in_flight and not task.done() for run, task in in_flight
        ):
            await asyncio.sleep(0.05)
        await self._release(in_flight)

    async def _release(self, held: list[tuple[Run, asyncio.Task[None]]]) -> None:
        with contextlib.suppress(ToolError, TimeoutError):  # The leases then run out.
            async with asyncio.timeout(_RELEASE_SECONDS):
                for _, task in held:
                    task.cancel()
                await asyncio.gather(*(task for _, task in held), return_exceptions=True)
                for run, _ in held:
                    await run.update(status="queued", holder=None, lease_ends=0)
