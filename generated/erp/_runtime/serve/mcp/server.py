"""The SDK's low-level server, answering from a Service."""

import contextlib
import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import mcp_types as types
from mcp.server import Server

from ...call.builtin import Builtin
from ...call.hooks import SOURCE as HOOKS_SOURCE
from ...contract.names import DRY_RUN, SEMANTIC_KERNEL
from ...model.caller import Caller
from ...model.context import CallContext, Result
from ..service import Service
from . import semantic_kernel
from .exact_arguments import exact_arguments
from .host import Context, InputNeeded, McpHost
from .progress import reporting_progress
from .wire import listed_tool, tool_result

if TYPE_CHECKING:
    from .summaries import Summaries
    from .tasks import Tasks


def _plain_tools(service: Service) -> set[str]:
    """Reads that need no confirmation, summary, link or job, and call no other tool that might."""
    if service.credentials:
        return set()
    return {
        tool.name
        for tool in service.registry.tools.values()
        if (tool.risk, tool.policy) == ("read", "allow")
        and not (isinstance(tool, Builtin) or tool.source == HOOKS_SOURCE)
        and not (tool.entry.summarize or tool.entry.job)
    }


class McpServer:
    def __init__(self, service: Service, caller_of: Callable[[Context], Caller]) -> None:
        self._service = service
        self._caller_of = caller_of
        self._process_session = secrets.token_hex(8)
        self._for_semantic_kernel = service.environment.get("MCPGEN_HOST") == SEMANTIC_KERNEL
        self.plain_tools = _plain_tools(service)
        settings = service.settings
        self.sdk: Server[Any] = Server(
            service.name,
            version="1",
            title=settings.title,
            instructions=settings.description or None,
            icons=[types.Icon(src=settings.icon)] if settings.icon else None,
            # No schema mirrors an argument into a header. Without this, each call lists the tools.
            get_tool_input_schema=lambda _: None,
            on_list_tools=self._list_tools,
            on_call_tool=self.call_tool,
        )
        if settings.prompts or settings.has_resources:
            from .resources import serve_resources

            serve_resources(self.sdk, service, self.context_of)
        self._tasks: Tasks | None = None
        self._summaries: Summaries | None = None
        if any(tool.entry.summarize for tool in service.registry.tools.values()):
            from . import summaries

            self._summaries = summaries.Summaries(service)
        if not service.telemetry.enabled:
            # The SDK's only default middleware makes spans, which nothing would export.
            self.sdk.middleware.clear()
        if service.is_mock:
            from .mock_results import mark_results

            self.sdk.middleware.append(mark_results)
        self.watches_every_call = bool(self.sdk.middleware)
        if service.jobs:
            from . import tasks

            # Last, since its middleware answers some requests itself, and the others must see them.
            self._tasks = tasks.Tasks(self.sdk, service, self.context_of)

    def context_of(self, context: Context) -> CallContext:
        request = context.request
        return CallContext(
            caller=self._caller_of(context),
            session=request.headers.get("mcp-session-id") if request else self._process_session,
            trace_headers=self._service.telemetry.trace_headers(context.meta),
            dry_run=bool(context.meta and context.meta.get(DRY_RUN)),
        )

    # Handlers may return the wire's own form, which the SDK checks all the same. Its models would
    # cost a second validation and dump.

    async def _list_tools(self, context: Context, _: object) -> Any:
        tools = list(map(listed_tool, self._service.registry.listing(self._caller_of(context))))
        if self._for_semantic_kernel:
            for tool in tools:
                tool["inputSchema"] = semantic_kernel.adapted_schema(tool["inputSchema"])
        # Private, since each caller's roles give another list.
        return {"resultType": "complete", "tools": tools, "ttlMs": 0, "cacheScope": "private"}

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> Any:
        params.arguments = await exact_arguments(context) or params.arguments
        call_context = self.context_of(context)
        host = call_context.host = McpHost(context, params)
        wants_progress = context.meta and context.meta.get("progress_token") is not None
        try:
            with (
                reporting_progress(call_context.host)
                if wants_progress
                else contextlib.nullcontext()
            ):
                result = await self._answer(call_context, host)
        except InputNeeded as interruption:
            return interruption.result
        if self._tasks and (task := self._tasks.task_for(context, result)):
            return task
        return tool_result(result, context)

    async def _answer(self, call_context: CallContext, host: McpHost) -> Result:
        arguments = host.params.arguments
        if self._for_semantic_kernel:
            arguments = semantic_kernel.own_arguments(arguments)
        if self._summaries:
            return await self._summaries.call(arguments, call_context, host)
        return await self._service.gateway.call(host.params.name, arguments, call_context)
