"""Puts a server together from its generated folder."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ..call.audit import Audit
from ..call.gateway import Gateway
from ..call.hooks import Hooks
from ..call.pipeline import Pipeline
from ..call.registry import ToolRegistry
from ..call.telemetry import Telemetry
from ..call.upstreams import Upstreams
from ..common.places import state_folder
from ..contract.settings import SETTINGS_FILE, Settings
from ..features.describing import describe_tool
from ..features.search import search_tools
from ..model.tool import load_tools, read_json
from ..results.masking import Masker
from ..results.stored import Results
from ..state import open_store
from ..state.sealing import Sealer
from ..system.environment import Environment
from . import claude_desktop

if TYPE_CHECKING:
    from ..features.jobs.queue import JobQueue

_DRAIN_SECONDS = 20


class Service:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = msgspec.json.decode((folder / SETTINGS_FILE).read_bytes(), type=Settings)
        settings = self.raw_settings = read_json(folder / "settings.json")
        self.name: str = settings["name"]
        self.state_folder = state_folder(self.name)
        self.environment = Environment(self.name)
        self.masker = Masker(settings["mask"], self.environment.secrets)
        state_url = self.environment.expand(settings["state"])
        self.store = open_store(state_url, self.name, self.state_folder)
        self.sealer = Sealer(self.store, self.environment)
        self.audit = Audit(settings, self.state_folder, self.environment, self.masker)
        hooks = Hooks(import_module("hooks") if (folder / "hooks.py").exists() else None)
        tools = load_tools(folder)
        self.registry = ToolRegistry(settings, tools + hooks.tools(settings))
        if self.environment.get("MCPGEN_HOST") == claude_desktop.HOST:
            claude_desktop.answer_in_time(self.registry.tools.values())
        self.upstreams = Upstreams(
            folder, settings, tools, self.environment, self.masker.covers_field
        )
        self.pipeline = Pipeline(
            settings,
            backend_of=self.upstreams.backend,
            store=self.store,
            environment=self.environment,
            masker=self.masker,
            audit=self.audit,
            hooks=hooks,
        )
        self.results = Results(settings, self.registry, self.pipeline, self.store, self.sealer)
        self.gateway = Gateway(
            settings, self.registry, self.pipeline, self.results, self.masker, self.audit
        )
        self.background: list[Callable[[], AbstractAsyncContextManager[Any]]] = []
        """Work that runs for as long as the server does."""
        self.telemetry = Telemetry(self.name, self.environment)
        if self.telemetry.enabled:
            self.audit.observers.append(self.telemetry.observe)
            self.background.append(self.telemetry.exporting)
        self.registry.add(self.results.tool)
        self.jobs: JobQueue | None = None
        if "jobs" in settings:
            from .long_work import add_jobs

            self.jobs = add_jobs(self)
        if settings["describe"]:
            self.registry.add(describe_tool(settings, self.registry, self.results))
        if settings["listing"] == "search":
            self.registry.add(*search_tools(settings, self.registry, self.gateway))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.store.close)
            stack.push_async_callback(self.upstreams.close)
            stack.push_async_callback(self.pipeline.dispatcher.drain, _DRAIN_SECONDS)
            for work in self.background:
                await stack.enter_async_context(work())
            yield
