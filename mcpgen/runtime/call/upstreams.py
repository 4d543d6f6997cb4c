"""A server's backends. Each is imported and opened on its first call."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from ..common.places import state_folder
from ..contract.requests import Arguments
from ..contract.sources import SourceSettings
from ..model.backend import Backend, Source
from ..model.tool import Tool
from ..system.environment import Environment
from .hooks import SOURCE as HOOKS_SOURCE
from .hooks import ExtraToolBackend

_PACKAGES = {"http": "rest", "soap": "soap", "sql": "sql"}


class Upstreams:
    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, Any],
        tools: Iterable[Tool],
        environment: Environment,
        masks_field: Callable[[str], bool],
    ) -> None:
        self._tools = tools
        self._backends: dict[str, Backend] = {HOOKS_SOURCE: ExtraToolBackend()}
        self.sources = {
            name: Source(
                name=name,
                settings=msgspec.convert(source, SourceSettings),
                raw_settings=source,
                folder=folder / "sources" / name,
                overlay_folder=(folder / settings.get("overlay_folder", ".")).resolve(),
                state_folder=state_folder(settings["name"]) / f"{settings['name']}.data",
                environment=environment,
                concurrency=source["budgets"]["concurrency"],
                masks_field=masks_field,
                request_for=partial(self._request_for, name),
            )
            for name, source in settings["sources"].items()
        }

    async def backend(self, name: str) -> Backend:
        if name not in self._backends:
            source = self.sources[name]
            # In a thread: the import takes long enough to hold up calls to other sources.
            module = f"..backends.{_PACKAGES[source.raw_settings['backend']]}"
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
            if tool.source == source
            and operation in (tool.raw_entry["operation"], *tool.raw_entry.get("aliases", ()))
        )
        binding = msgspec.convert(tool.implementation.binding, self._backends[source].binding_type)
        return tool.implementation.request(arguments), binding


def _with_login(source: Source, backend: Backend) -> Backend:
    if not any(entry["type"] == "session" for entry in source.raw_settings.get("auth") or ()):
        return backend
    from ..backends.web.auth.session import with_session

    return with_session(source, backend)
