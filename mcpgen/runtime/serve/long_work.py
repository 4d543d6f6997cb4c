"""Puts jobs and exports together. Only a server that has them imports this."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..call.builtin import Builtin
from ..call.reporting import Reporter
from ..call.steps import Steps
from ..contract.settings import Settings
from ..features.jobs.queue import JobQueue
from ..features.jobs.tools import job_tools
from ..results.masking import Masker
from ..state import Store
from ..state.sealing import Sealer

if TYPE_CHECKING:
    from ..features.exports.assembly import Exports


class LongWork:
    def __init__(
        self,
        settings: Settings,
        folder: Path,
        steps: Steps,
        reporter: Reporter,
        store: Store,
        sealer: Sealer,
    ) -> None:
        self._settings = settings
        self._exports: Exports | None = None
        if settings.exports:
            from ..features.exports import assembly

            self._exports = assembly.Exports(settings, settings.exports, folder, steps, store)
        builtin_work = self._exports.work if self._exports else {}
        self.queue = JobQueue(settings, steps, reporter, store, sealer, builtin_work)

    def tools(self, masker: Masker) -> list[Builtin]:
        of_exports = self._exports.tools(self.queue, masker) if self._exports else []
        return job_tools(self._settings, self.queue) + of_exports

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        sweeping = self._exports.sweeping() if self._exports else nullcontext()
        async with self.queue.worker.running(), sweeping:
            yield
