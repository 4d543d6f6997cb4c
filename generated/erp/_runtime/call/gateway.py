"""Decides what becomes of a call: a built-in tool's answer, a dry run, a job, or all the steps."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ..contract.requests import Arguments
from ..model.context import CallContext, Result
from ..model.stages import AdmittedCall
from ..model.tool_call import ToolCall
from .builtin import Builtin
from .reporting import Reporter
from .steps import Steps


@dataclass(frozen=True)
class Gateway:
    steps: Steps
    reporter: Reporter
    start_job: Callable[[AdmittedCall], Awaitable[Result]] | None

    async def call(
        self, name: str, arguments: Arguments | None, call_context: CallContext
    ) -> Result:
        return await self.reporter.answer(ToolCall(name, arguments or {}, call_context), self.route)

    async def route(self, tool_call: ToolCall) -> Result:
        """For a built-in tool that forwards a call: set `name` and `arguments`, then call this."""
        steps = self.steps
        if isinstance(tool := steps.registry.tools.get(tool_call.name), Builtin):
            steps.registry.allow(tool_call)
            return await tool.run(tool.validator.check(tool_call.arguments), tool_call)
        if tool_call.context.dry_run:
            return Result({"data": steps.preparer.preview(await steps.prepare(tool_call))})
        admitted = await steps.admit(tool_call)
        if self.start_job and admitted.tool.entry.job:
            return await self.start_job(admitted)
        return await steps.finish(admitted)
