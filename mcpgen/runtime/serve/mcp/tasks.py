"""The MCP tasks extension: a second view of the same jobs, for clients that declare it."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar

import mcp_types as types
from mcp import Method
from mcp.server import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ...contract.names import builtin_name
from ...features.jobs.queue import MOST_INTERRUPTIONS, Accepted, poll_seconds
from ...features.jobs.store import Job
from ...features.jobs.tools import iso_time
from ...model.context import CallContext, Result
from ..service import Service
from .host import Context
from .task_access import TaskAccess, TaskParams
from .task_legacy import LegacyTasks, asks_for_task
from .wire import tool_result

T = TypeVar("T")
EXTENSION = "io.modelcontextprotocol/tasks"
_MISSING_CAPABILITY = -32021


class _Task(types.Result):
    task_id: str
    # A job is confirmed before it is accepted, so none ever stands at input_required.
    status: Literal["working", "input_required", "completed", "failed", "cancelled"]
    created_at: str
    last_updated_at: str
    ttl_ms: int | None
    status_message: str | None = None
    poll_interval_ms: int | None = None
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None


class Tasks:
    def __init__(
        self, sdk: Server[Any], service: Service, call_context: Callable[[Context], CallContext]
    ) -> None:
        assert service.jobs
        self._queue = service.jobs
        self._access = TaskAccess(service.jobs, service.reporter, call_context)
        export_tool = builtin_name(service.settings.prefix, "export_result")
        self._legacy = LegacyTasks(self._access, service.registry, export_tool)
        sdk.middleware.append(self._legacy.middleware)
        sdk.extensions[EXTENSION] = {}
        sdk.add_method(Method("tasks/get", TaskParams, _Task, name_param="taskId"), self._get)
        for name, handler in (("tasks/cancel", self._cancel), ("tasks/update", self._update)):
            sdk.add_method(Method(name, TaskParams, types.Result, name_param="taskId"), handler)

    def task_for(self, context: Context, result: Result) -> dict[str, Any] | None:
        """What a call answers in place of `result`, if that is a job and the client takes tasks."""
        if asks_for_task(context):
            return self._legacy.task_for(result)
        if not isinstance(result, Accepted) or not _declares_tasks(context):
            return None
        task = self._task(context, result.job).model_dump(by_alias=True, exclude_defaults=True)
        return task | {"resultType": "task"}

    async def _get(self, context: Context, params: TaskParams) -> _Task:
        async def look(job: Job) -> _Task:
            outcome = await self._queue.outcome(job) if job.outcome else None
            return self._task(context, job, outcome)

        return await self._with_job(context, params, look)

    async def _cancel(self, context: Context, params: TaskParams) -> types.Result:
        await self._with_job(context, params, self._queue.cancel)
        return types.Result()

    async def _update(self, context: Context, params: TaskParams) -> types.Result:
        await self._get(context, params)
        return types.Result()

    async def _with_job(
        self, context: Context, params: TaskParams, act: Callable[[Job], Awaitable[T]]
    ) -> T:
        if not _declares_tasks(context):
            needed: dict[str, Any] = {"requiredCapabilities": {"extensions": {EXTENSION: {}}}}
            raise MCPError(_MISSING_CAPABILITY, f"The client must declare {EXTENSION}.", needed)
        return await self._access.with_job(context, params.task_id, act)

    def _task(self, context: Context, job: Job, outcome: Result | None = None) -> _Task:
        task = _Task(
            task_id=job.id,
            status="working" if job.is_open else "cancelled",
            created_at=iso_time(job.created),
            last_updated_at=iso_time(job.updated),
            ttl_ms=self._access.ttl_ms(job),
            status_message=job.progress,
            poll_interval_ms=poll_seconds(job) * 1000 if job.is_open else None,
        )
        if outcome and job.status == "failed" and job.interruptions > MOST_INTERRUPTIONS:
            # Only the server's own failure is a failed task. A tool's error is a result.
            task.status, task.status_message = "failed", outcome.value["error"]["message"]
            task.error = {"code": types.INTERNAL_ERROR, "message": task.status_message}
        elif outcome:
            task.status, task.result = "completed", tool_result(outcome, context)
        return task


def _declares_tasks(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    is_modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
    return is_modern and EXTENSION in ((capabilities and capabilities.extensions) or {})
