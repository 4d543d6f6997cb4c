"""The tasks of protocol 2025-11-25. The SDK lets only a middleware answer in their shapes."""

import asyncio
import contextlib
import re
from typing import Any

import mcp_types as types
from mcp.server.context import CallNext
from mcp.shared.exceptions import MCPError

from ...call.registry import ToolRegistry
from ...common.errors import ToolError
from ...features.jobs.queue import Accepted, poll_seconds
from ...features.jobs.store import Job
from ...features.jobs.tools import iso_time
from ...model.caller import Caller
from ...model.context import Result
from .host import Context
from .task_access import TaskAccess, TaskParams, protocol_error
from .wire import tool_result

_VERSION = "2025-11-25"
_RELATED_TASK = "io.modelcontextprotocol/related-task"
# The SDK drops a handler's unknown fields, so a new task reaches the middleware in `_meta`.
_CREATED = "mcpgen/task"
_CAPABILITY: dict[str, Any] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}
_STATUSES = {
    "queued": "working",
    "running": "working",
    "completed": "completed",
    "failed": "failed",
    "cancelled": "cancelled",
    # A host need not fetch a failed task's result, and its model would then repeat the write.
    "outcome_unknown": "completed",
}
_JOB_ID = re.compile(r"[0-9a-f]{32}")
_PAGE_SIZE = 50
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


def asks_for_task(context: Context) -> bool:
    return context.protocol_version == _VERSION and (context.params or {}).get("task") is not None


class LegacyTasks:
    def __init__(self, access: TaskAccess, registry: ToolRegistry, export_tool: str) -> None:
        self._access = access
        self._queue = access.queue
        self._registry = registry
        self._job_tools = {
            name for name, tool in registry.tools.items() if tool.entry.job or name == export_tool
        }
        self._methods = {
            "tasks/get": self._get,
            "tasks/result": self._result,
            "tasks/list": self._list,
            "tasks/cancel": self._cancel,
        }

    async def middleware(self, ctx: Context, call_next: CallNext) -> Any:
        answer: Any
        if ctx.method == "initialize":
            answer = await call_next(ctx)
            if answer["protocolVersion"] == _VERSION:
                answer["capabilities"]["tasks"] = _CAPABILITY
            return answer
        if ctx.protocol_version != _VERSION or ctx.request_id is None:
            return await call_next(ctx)
        if method := self._methods.get(ctx.method):
            return await method(ctx)
        if ctx.method == "tools/call" and asks_for_task(ctx):
            self._require_job_tool(ctx)
            answer = await call_next(ctx)
            task = answer.get("_meta", {}).get(_CREATED)
            return {"task": task} if task else answer
        answer = await call_next(ctx)
        if ctx.method == "tools/list":
            for tool in answer["tools"]:
                if tool["name"] in self._job_tools:
                    tool["execution"] = {"taskSupport": "optional"}
        return answer

    def task_for(self, result: Result) -> dict[str, Any] | None:
        """For a call that asked for a task. None if it was a dry run."""
        if isinstance(result, Accepted):
            return {"content": [], "_meta": {_CREATED: self._task(result.job)}}
        if result.is_error:
            # The host can read only a task or an error, and its model needs all of the refusal.
            raise protocol_error(result, result.text)
        return None

    def _require_job_tool(self, context: Context) -> None:
        name = str((context.params or {}).get("name"))
        try:
            self._registry.find(name, self._access.context_of(context).caller)
        except ToolError:
            return  # The call is refused as any other is, which gives no hidden tool away.
        if name not in self._job_tools:
            message = f"{name} does not run as a task. Call it without `task`."
            raise MCPError(types.METHOD_NOT_FOUND, message)

    async def _get(self, context: Context) -> dict[str, Any]:
        async def look(job: Job) -> dict[str, Any]:
            return self._task(job)

        return await self._access.with_job(context, _task_id(context), look)

    async def _result(self, context: Context) -> dict[str, Any]:
        job_id = _task_id(context)

        async def wait(caller: Caller) -> tuple[dict[str, Any], Any]:
            pause = _FIRST_PAUSE
            while (job := await self._queue.find(caller, job_id)).is_open:
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE)
            if job.outcome is None:
                raise ToolError("not_found", "The task was cancelled, so it has no result.")
            result = tool_result(await self._queue.outcome(job), context)
            del result["resultType"]
            result["_meta"] = {_RELATED_TASK: {"taskId": job.id}}
            return result, self._queue.status(job)

        return await self._access.audited(context, {"job_id": job_id}, wait)

    async def _cancel(self, context: Context) -> dict[str, Any]:
        async def cancel(job: Job) -> dict[str, Any]:
            if job.is_open and (job := await self._queue.cancel(job)).status == "cancelled":
                return self._task(job)
            reason = "the change has been sent" if job.is_open else "it has ended"
            raise ToolError("invalid_arguments", f"The task was not cancelled, since {reason}.")

        return await self._access.with_job(context, _task_id(context), cancel)

    async def _list(self, context: Context) -> dict[str, Any]:
        cursor = types.PaginatedRequestParams.model_validate(context.params or {}).cursor

        async def page(caller: Caller) -> tuple[dict[str, Any], Any]:
            if cursor is not None and not _JOB_ID.fullmatch(cursor):
                raise ToolError("invalid_arguments", "The cursor is not one from tasks/list.")
            tasks: list[dict[str, Any]] = []
            async for job in self._queue.job_store.jobs_of(caller.user, cursor):
                # A task's message may quote the upstream, so the roles are checked as for one.
                with contextlib.suppress(ToolError):
                    self._registry.find_callable(job.reaches, caller, job.reach)
                    if len(tasks) == _PAGE_SIZE:
                        return {"tasks": tasks, "nextCursor": tasks[-1]["taskId"]}, tasks
                    tasks.append(self._task(job))
            return {"tasks": tasks}, tasks

        return await self._access.audited(context, {"before": cursor} if cursor else {}, page)

    def _task(self, job: Job) -> dict[str, Any]:
        task: dict[str, Any] = {
            "taskId": job.id,
            "status": _STATUSES[job.status],
            "createdAt": iso_time(job.created),
            "lastUpdatedAt": iso_time(job.updated),
            "ttl": self._access.ttl_ms(job),
        }
        if job.is_open:
            task["pollInterval"] = poll_seconds(job) * 1000
        if message := (job.outcome or {}).get("error", {}).get("message") or job.progress:
            task["statusMessage"] = message
        return task


def _task_id(context: Context) -> str:
    return TaskParams.model_validate(context.params or {}, by_name=False).task_id
