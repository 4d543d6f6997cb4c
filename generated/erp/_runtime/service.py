"""Puts a server together from its generated folder."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import claude_desktop
from .control.audit import Audit
from .control.catalog import load_tools, read_json
from .control.describing import describe_tool
from .control.gateway import Gateway
from .control.hooks import Hooks
from .control.masking import Masker
from .control.pipeline import Pipeline
from .control.results import Results
from .control.search import search_tools
from .control.toolbox import Toolbox
from .environment import Environment, state_folder
from .state import open_store
from .state.sealing import Sealer
from .telemetry import Telemetry
from .upstreams import Upstreams

if TYPE_CHECKING:
    from .control.jobs.desk import Desk

_DRAIN_SECONDS = 20


class Service:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        settings = self.settings = read_json(folder / "settings.json")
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
        self.toolbox = Toolbox(settings, tools + hooks.tools(settings))
        if self.environment.get("MCPGEN_HOST") == claude_desktop.HOST:
            claude_desktop.answer_in_time(self.toolbox.tools.values())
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
        self.results = Results(settings, self.toolbox, self.pipeline, self.store, self.sealer)
        self.gateway = Gateway(
            settings, self.toolbox, self.pipeline, self.results, self.masker, self.audit
        )
        self.background: list[Callable[[], AbstractAsyncContextManager[Any]]] = []
        """Work that runs for as long as the server does."""
        self.telemetry = Telemetry(self.name, self.environment)
        if self.telemetry.enabled:
            self.audit.observers.append(self.telemetry.observe)
            self.background.append(self.telemetry.exporting)
        self.toolbox.add(self.results.tool)
        self.jobs: Desk | None = None
        if "jobs" in settings:
            from .long_work import add_jobs

            self.jobs = add_jobs(self)
        if settings["describe"]:
            self.toolbox.add(describe_tool(settings, self.toolbox, self.results))
        if settings["listing"] == "search":
            self.toolbox.add(*search_tools(settings, self.toolbox, self.gateway))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.store.close)
            stack.push_async_callback(self.upstreams.close)
            stack.push_async_callback(self.pipeline.dispatcher.drain, _DRAIN_SECONDS)
            for work in self.background:
                await stack.enter_async_context(work())
            yield
