"""Puts a server together from its generated folder. A feature is imported only if it is used."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ..call.audit import Audit
from ..call.gateway import Gateway
from ..call.hooks import SOURCE as HOOKS_SOURCE
from ..call.hooks import Hooks
from ..call.more import more_tool
from ..call.preparing import Preparer
from ..call.registry import ToolRegistry
from ..call.replies import Replies
from ..call.reporting import Reporter
from ..call.reviewing import Reviewer
from ..call.steps import Steps
from ..call.telemetry import Telemetry
from ..call.upstreams import Upstreams
from ..common.places import state_folder
from ..contract.names import CLAUDE_DESKTOP
from ..contract.settings import SETTINGS_FILE, Settings
from ..guards.consent import Consent
from ..guards.destinations import Destinations
from ..guards.dispatch import Dispatcher
from ..guards.review.structure import PresentRow
from ..model.backend import Backend
from ..model.stages import PreparedCall, Validated
from ..model.tool import load_tools
from ..results.masking import Masker
from ..results.paging.pager import Pager
from ..results.stored import Results
from ..state import open_store
from ..state.sealing import Sealer
from ..system.environment import Environment
from . import claude_desktop

if TYPE_CHECKING:
    from ..features.approvals import Approvals
    from ..features.caller_credentials import UserCredentials
    from .long_work import LongWork

_DRAIN_SECONDS = 20


class Service:
    def __init__(self, folder: Path, *, mock: bool = False, state: Path | None = None) -> None:
        """`state` takes the place of a mock's own state folder."""
        settings = msgspec.json.decode((folder / SETTINGS_FILE).read_bytes(), type=Settings)
        self.folder, self.name, self.is_mock = folder, settings.name, mock
        self.state_folder = state_folder(self.name)
        self.environment = self._call_environment = Environment(self.name)
        self._upstreams_type = Upstreams
        if mock:
            from ..features.mock.setup import MockEnvironment, MockUpstreams, mock_settings

            # Apart, so that nothing agreed to here can admit a real call.
            self.state_folder = state or self.state_folder / "mock"
            settings = mock_settings(settings, self.state_folder)
            self._call_environment, self._upstreams_type = MockEnvironment(self.name), MockUpstreams
        self.settings = settings
        self.masker = Masker(settings.mask, self.environment.secrets)
        state_url = self.environment.expand(settings.state)
        self.store = open_store(state_url, self.name, self.state_folder)
        self.sealer = Sealer(self.store, self.environment)
        self.telemetry = Telemetry(self.name, self.environment)
        self.telemetry.enabled &= not mock
        observe = self.telemetry.observe if self.telemetry.enabled else None
        self.audit = Audit(settings, self.state_folder, self.environment, self.masker, observe)
        self.reporter = Reporter(self.audit, self.masker, settings.tool_limits)

        hooks_file = folder / HOOKS_SOURCE
        # Read now, since a build may replace the file while this code still runs.
        self._hooks_code = hooks_file.read_bytes() if hooks_file.exists() else b""
        hooks = Hooks(import_module("hooks") if self._hooks_code else None)
        self.registry, self.upstreams = self._tools(hooks)
        self.credentials = self._credentials()
        self.steps = self._steps(hooks)
        self._long_work = self._jobs_and_exports()
        self.jobs = self._long_work.queue if self._long_work else None
        self.gateway = Gateway(self.steps, self.reporter, self.jobs.accept if self.jobs else None)
        self._add_builtin_tools()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.store.close)
            stack.push_async_callback(self.upstreams.close)
            stack.push_async_callback(self.steps.dispatcher.drain, _DRAIN_SECONDS)
            if self.telemetry.enabled:
                await stack.enter_async_context(self.telemetry.exporting())
            if self._long_work:
                await stack.enter_async_context(self._long_work.running())
            yield

    def _tools(self, hooks: Hooks) -> tuple[ToolRegistry, Upstreams]:
        tools = load_tools(self.folder)
        own_backends: dict[str, Backend] = {}
        if hooks.extra_tools:
            from ..features.extra_tools import ExtraToolBackend, as_tool

            tools += [as_tool(extra, self.settings) for extra in hooks.extra_tools]
            own_backends[HOOKS_SOURCE] = ExtraToolBackend()
        if self.environment.get("MCPGEN_HOST") == CLAUDE_DESKTOP:
            claude_desktop.answer_in_time(tools)
        masker = self.masker
        has_patterns = bool(self.settings.mask.patterns)
        masks_value = (lambda value: masker.data(value) != value) if has_patterns else None
        return ToolRegistry(self.settings, tools), self._upstreams_type(
            self.folder,
            self.settings,
            tools,
            self._call_environment,
            masker.covers_field,
            masks_value,
            own_backends,
        )

    @cached_property
    def approvals(self) -> "Approvals":
        from ..features.approvals import Approvals

        return Approvals(self.store, self.settings.policy.approval_timeout, self.audit, self.sealer)

    def _approver(self) -> "Approvals | None":
        tools = self.registry.tools.values()
        is_needed = any(tool.policy == "approve" and tool.entry.enabled for tool in tools)
        return self.approvals if is_needed else None

    def _credentials(self) -> "UserCredentials | None":
        if not (self.settings.access and self.settings.access.credentials):
            return None
        from ..features.caller_credentials import CredentialStore, UserCredentials

        return UserCredentials(self.settings, CredentialStore(self.store, self.sealer))

    def _steps(self, hooks: Hooks) -> Steps:
        settings, pager = self.settings, Pager(self.settings)
        preparer = Preparer(
            upstreams=self.upstreams,
            hooks=hooks,
            pager=pager,
            masker=self.masker,
            credentials=self.credentials,
            tool_caller=self._tool_caller,
        )
        destinations = Destinations(self.upstreams.sources, self.registry.tools, self._hooks_code)
        reviewer = Reviewer(self.masker, self._present_row)
        return Steps(
            registry=self.registry,
            environment=self._call_environment,
            preparer=preparer,
            consent=Consent(settings.policy, self.store, destinations, reviewer, self._approver()),
            dispatcher=Dispatcher(settings, self.store, self.audit.sending, self.credentials),
            replies=Replies(hooks, self.masker),
            pager=pager,
            results=Results(settings, self.store, self.sealer),
        )

    async def _present_row(self, write: PreparedCall) -> PresentRow:
        from ..features.present_row import present_row

        return await present_row(self.steps, self.reporter, write)

    def _tool_caller(self, outer: Validated) -> Callable[..., Awaitable[Any]]:
        """An extra tool's own calls go through the very steps that run it."""
        from ..features.extra_tools import ToolCaller

        return ToolCaller(self.steps, self.reporter, outer)

    def _jobs_and_exports(self) -> "LongWork | None":
        if not self.settings.jobs:
            return None
        from .long_work import LongWork

        return LongWork(
            self.settings, self.folder, self.steps, self.reporter, self.store, self.sealer
        )

    def _add_builtin_tools(self) -> None:
        settings, registry = self.settings, self.registry
        registry.add(more_tool(settings, self.steps))
        if self._long_work:
            registry.add(*self._long_work.tools(self.masker))
        if settings.describe:
            from ..features.describing import describe_tool

            registry.add(describe_tool(settings, registry, self.steps.results))
        if settings.listing == "search":
            from ..features.search import search_tools

            registry.add(*search_tools(settings, registry, self.gateway))
