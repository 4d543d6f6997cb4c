"""A mock for `eval`, which holds a server for each task in one process."""

import asyncio
import contextlib
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import mcp_types as types

from ...contract.names import MOCK_TRIAL
from ...model.caller import Caller
from ..service import Service
from .host import Context
from .server import McpServer

_OPEN_FILES = 10_000


class TrialServer(McpServer):
    """Gives each trial its own rows, state, rates and jobs, which end with it."""

    def __init__(self, service: Service, caller_of: Callable[[Context], Caller]) -> None:
        super().__init__(service, caller_of)
        self._lanes: dict[str, _Trial] = {}

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        _allow_many_files()
        try:
            yield
        finally:
            await asyncio.gather(*(trial.end() for trial in self._lanes.values()))

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> Any:
        if not (name := str((context.meta or {}).get(MOCK_TRIAL) or "")):
            return await super().call_tool(context, params)
        lane = name.partition("/")[0]
        trial = earlier = self._lanes.get(lane)
        if trial is None or trial.name != name:
            trial = self._lanes[lane] = _Trial(name, self._service.folder, self._caller_of)
            if earlier:
                await earlier.end()
        return await trial.server.call_tool(context, params)


class _Trial:
    def __init__(self, name: str, folder: Path, caller_of: Callable[[Context], Caller]) -> None:
        self.name = name
        self._state = tempfile.TemporaryDirectory(
            prefix="mcpgen-trial-", ignore_cleanup_errors=True
        )
        service = Service(folder, mock=True, state=Path(self._state.name))
        self.server = McpServer(service, caller_of)
        self._ended = asyncio.Event()
        self._task = asyncio.create_task(self._run(service))

    async def end(self) -> None:
        self._ended.set()
        await self._task

    async def _run(self, service: Service) -> None:
        with self._state:
            async with service.running():
                await self._ended.wait()


def _allow_many_files() -> None:
    """Each trial holds some open, and macOS starts a process with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            most = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
