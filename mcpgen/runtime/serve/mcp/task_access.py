"""What the tasks of both protocol eras share: a caller's jobs, under the same checks and audit."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import mcp_types as types
from mcp.shared.exceptions import MCPError

from ...call.reporting import Reporter
from ...features.jobs.queue import JobQueue
from ...features.jobs.store import Job
from ...model.caller import Caller
from ...model.context import CallContext, Result
from ...model.tool_call import ToolCall
from .host import Context

T = TypeVar("T")
_CALLERS_FAULTS = ("not_found", "forbidden", "invalid_arguments")


class TaskParams(types.RequestParams):
    task_id: str


@dataclass(frozen=True)
class TaskAccess:
    queue: JobQueue
    reporter: Reporter
    context_of: Callable[[Context], CallContext]

    async def with_job(
        self, context: Context, job_id: str, act: Callable[[Job], Awaitable[T]]
    ) -> T:
        async def work(caller: Caller) -> tuple[T, Any]:
            job = await self.queue.find(caller, job_id)
            return await act(job), self.queue.status(job)

        return await self.audited(context, {"job_id": job_id}, work)

    async def audited(
        self,
        context: Context,
        arguments: dict[str, Any],
        work: Callable[[Caller], Awaitable[tuple[T, Any]]],
    ) -> T:
        """`work` gives the answer, and the data that the audit line sums up."""
        answers: list[T] = []

        async def step(tool_call: ToolCall) -> Result:
            answer, data = await work(tool_call.context.caller)
            answers.append(answer)
            return Result({"data": data})

        tool_call = ToolCall(context.method, arguments, self.context_of(context))
        result = await self.reporter.answer(tool_call, step)
        if result.is_error:
            raise protocol_error(result, result.value["error"]["message"])
        return answers[0]

    def ttl_ms(self, job: Job) -> int:
        """A task's time counts from its creation, a job's from its end."""
        return int((job.updated - job.created + self.queue.options.ttl) * 1000)


def protocol_error(result: Result, message: str) -> MCPError:
    is_callers = result.value["error"]["code"] in _CALLERS_FAULTS
    code = types.INVALID_PARAMS if is_callers else types.INTERNAL_ERROR
    return MCPError(code, message, result.value)
