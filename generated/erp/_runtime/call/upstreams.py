"""A server's backends. Each is imported and opened on its first call."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ..common.places import state_folder
from ..contract.backends.auth import SessionAuth
from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..contract.sources import RestSource, SoapSource, SqlSource, WebSource
from ..model.backend import Backend
from ..model.source import Source
from ..model.tool import Tool
from ..system.environment import Environment

_PACKAGES = {RestSource: "rest", SoapSource: "soap", SqlSource: "sql"}


class Upstreams:
    def __init__(
        self,
        folder: Path,
        settings: Settings,
        tools: Iterable[Tool],
        environment: Environment,
        masks_field: Callable[[str], bool],
        masks_value: Callable[[Any], bool] | None,
        own_backends: Mapping[str, Backend],
    ) -> None:
        """`own_backends` are for tools that run in the server itself, by source."""
        self._tools = tools
        self._backends: dict[str, Backend] = dict(own_backends)
        self.sources = {
            name: Source(
                name=name,
                settings=source,
                folder=folder / "sources" / name,
                overlay_folder=(folder / (settings.overlay_folder or ".")).resolve(),
                state_folder=state_folder(settings.name) / f"{settings.name}.data",
                environment=environment,
                concurrency=source.budgets.concurrency or 1,
                masks_field=masks_field,
                masks_value=masks_value,
                request_for=partial(self._request_for, name),
            )
            for name, source in settings.sources.items()
        }

    async def backend(self, name: str) -> Backend:
        if name not in self._backends:
            source = self.sources[name]
            # In a thread: the import takes long enough to hold up calls to other sources.
            module = f"..backends.{_PACKAGES[type(source.settings)]}"
            package = await asyncio.to_thread(import_module, module, __package__)
            if name not in self._backends:
                self._backends[name] = _with_login(source, package.open_backend(source))
        return self._backends[name]

    async def close(self) -> None:
        await asyncio.gather(*(backend.close() for backend in self._backends.values()))

    def _request_for(self, source: str, operation: str, arguments: Arguments) -> tuple[Any, Any]:
        tool = next(
            tool
            for tool in self._tools
            if tool.source == source and operation in (tool.entry.operation, *tool.entry.aliases)
        )
        binding = tool.binding(self._backends[source].binding_type)
        return tool.implementation.request(arguments), binding


def _with_login(source: Source, backend: Backend) -> Backend:
    auth = source.settings.auth if isinstance(source.settings, WebSource) else None
    if not any(isinstance(entry, SessionAuth) for entry in auth or ()):
        return backend
    from ..backends.web.auth.session import with_session

    return with_session(source, backend)
