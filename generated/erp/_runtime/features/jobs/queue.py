"""Turns an admitted call into a job, and a claimed job into its outcome."""

import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from ...call.gateway import Gateway, Step
from ...call.pipeline import Pipeline
from ...call.registry import ToolRegistry
from ...common.abbreviation import abbreviate
from ...common.errors import ToolError, outcome_unknown
from ...contract.job_status import Status
from ...contract.names import builtin_name
from ...model.backend import Attachment, Caller
from ...model.context import CallContext, Result
from ...model.tool_call import ToolCall
from ...results.stored import Results, stored_key
from ...state import Store
from ...state.sealing import Sealer
from .polling import is_polled_job, submit_and_poll
from .run import Run, persistently
from .store import Job, JobStore, new_job_id
from .worker import Worker

Work = Callable[[Run, ToolCall], Awaitable[Result]]
MOST_INTERRUPTIONS = 5
_ATTACHMENTS = "job_attachments"
# What `get_job` puts around an outcome, the tool's name aside.
_FRAME_CHARS = 110
_LONGEST_POLL_SECONDS = 15


class _Call(msgspec.Struct):
    """What a run needs of the request that started its job."""

    caller: Caller
    arguments: dict[str, Any]
    session: str | None
    trace_headers: dict[str, str]
    consent: str | None


class Accepted(Result):
    __slots__ = ("job",)

    def __init__(self, value: dict[str, Any], job: Job) -> None:
        super().__init__(value)
        self.job = job
        self.audited = ("accepted", f"as the job {job.id}")


class JobQueue:
    def __init__(
        self,
        settings: Mapping[str, Any],
        *,
        registry: ToolRegistry,
        gateway: Gateway,
        pipeline: Pipeline,
        results: Results,
        store: Store,
        sealer: Sealer,
    ) -> None:
        options = self.options = settings["jobs"]
        self.poll_tool = builtin_name(settings["prefix"], "get_job")
        self._default_limits = settings["tool_limits"]
        self._registry = registry
        self._gateway = gateway
        self._results = results
        self._store = store
        self._sealer = sealer
        self.job_store = JobStore(store, options)
        run_for = partial(
            Run, options=options, job_store=self.job_store, sealer=sealer, pipeline=pipeline
        )
        self.worker = Worker(options, self.job_store, registry, run_for, self._carry_out)
        self.work_of: dict[str, Work] = {}
        """For built-in tools that start jobs, by name."""
        self._other_runner = gateway.runner_for
        gateway.runner_for = self._runner_for

    async def accept(self, tool_call: ToolCall, admitted: ToolCall | None = None) -> Result:
        """`admitted` is the call that passed the guards, if a built-in tool made it."""
        admitted, call_context, now = admitted or tool_call, tool_call.context, time.time()
        call = _Call(
            call_context.caller,
            tool_call.arguments,
            call_context.session,
            dict(call_context.trace_headers),
            admitted.consent,
        )
        job = Job(
            id=new_job_id(),
            user=call_context.caller.user,
            tool=tool_call.name,
            reaches=admitted.name,
            is_write=admitted.risk != "read",
            call=await self._sealer.seal(call),
            created=now,
            updated=now,
        )
        async with self.job_store.place_for(job):
            for spend in admitted.before_sending:
                await spend()
        try:
            await self.job_store.add(job)
        except ToolError as error:
            if not job.is_write:
                raise
            # The store may have taken the job and lost only its answer.
            cause = f"The job may have been stored: ask {self.poll_tool}, which finds it if so."
            raise outcome_unknown(cause, job_id=job.id) from error
        self.worker.wake()
        return Accepted({"data": self.status(job)}, job)

    async def find(self, caller: Caller, job_id: str) -> Job:
        job = await self.job_store.get(stored_key(caller.user, job_id))
        if job is None or job.user != caller.user:
            raise ToolError("not_found", "This caller has no such job; it may have expired.")
        self._registry.find_callable(job.reaches, caller)
        return job

    async def cancel(self, job: Job) -> Job:
        """A write that may have left is past cancelling, and goes on."""
        changed = await self.job_store.change(
            job.key, lambda job: {} if job.sending else {"status": "cancelled"}
        )
        if changed and changed.status == "cancelled":
            self.worker.stop(changed)
        return changed or job

    def status(self, job: Job) -> dict[str, Any]:
        status: dict[str, Any] = {"job_id": job.id, "status": job.status}
        if job.progress:
            status["progress"] = job.progress
        if job.is_open:
            poll = {"tool": self.poll_tool, "arguments": {"job_id": job.id}}
            status["poll"] = poll | {"after": poll_seconds(job)}
        return status

    async def outcome(self, job: Job) -> Result:
        """For a job that has one."""
        value = job.outcome or {}
        if not job.has_attachments:
            return Result(value)
        stored = await self._store.get(_ATTACHMENTS, job.key)
        if stored is None:
            return Result(value | {"incomplete": "Its files are no longer stored."})
        return Result(value, msgspec.convert(stored, tuple[Attachment, ...]))

    def _runner_for(self, tool_call: ToolCall) -> Step:
        return self.accept if "job" in tool_call.tool.raw_entry else self._other_runner(tool_call)

    async def _carry_out(self, run: Run) -> None:
        job = run.job
        tool_call = ToolCall(job.tool, {}, CallContext(caller=Caller(job.user)), request_id=job.id)
        result = await self._gateway.guarded(tool_call, partial(self._resume, run))
        outcome = result.value
        status: Status = "completed"
        if result.is_error:
            limits = tool_call.tool.limits if tool_call.risk else self._default_limits
            room = limits["max_chars"] - _FRAME_CHARS - len(job.tool)
            outcome = {"error": abbreviate(outcome["error"], room)}
            is_unknown = outcome["error"]["code"] == "outcome_unknown"
            status = "outcome_unknown" if is_unknown else "failed"
        if result.attachments:
            files = msgspec.to_builtins(result.attachments)
            await persistently(run.update)  # Waits for the store.
            with contextlib.suppress(ToolError):  # `outcome` says that they are missing.
                await self._store.put(_ATTACHMENTS, job.key, files, self.options["ttl"], bulky=True)
        has_attachments = bool(result.attachments)
        await persistently(
            partial(run.update, status=status, outcome=outcome, has_attachments=has_attachments)
        )

    async def _resume(self, run: Run, tool_call: ToolCall) -> Result:
        job = run.job
        if known := self._registry.tools.get(job.tool):
            tool_call.enter(known)
        was_sent = job.sending
        try:
            await self._restore(job, tool_call)
            if run.is_in_flight:
                raise outcome_unknown("The server stopped while this was being sent.")
            if job.interruptions > MOST_INTERRUPTIONS:
                message = f"The server stopped {job.interruptions} times during this job."
                raise ToolError("unavailable", f"{message} Tell the user.")
        except ToolError as error:
            if was_sent and error.code != "outcome_unknown":
                raise outcome_unknown(f"The job was sent, and cannot go on: {error}") from error
            raise
        return await self.work_of.get(job.tool, self._call_upstream)(run, tool_call)

    async def _restore(self, job: Job, tool_call: ToolCall) -> None:
        unsealed = await persistently(partial(self._sealer.unseal, job.call or ""))
        call = msgspec.convert(unsealed, _Call)
        tool_call.arguments, tool_call.consent = call.arguments, call.consent
        tool_call.context = CallContext(
            caller=call.caller, session=call.session, trace_headers=call.trace_headers
        )
        # The server may have been built anew since the job was accepted.
        for name in (job.tool, job.reaches):
            self._registry.find_callable(name, call.caller)
        if not job.is_write and self._registry.tools[job.reaches].risk != "read":
            message = f"{job.reaches} is no longer a read, so nothing more was sent. Call it again."
            raise ToolError("forbidden", message)

    async def _call_upstream(self, run: Run, tool_call: ToolCall) -> Result:
        if is_polled_job(tool_call.tool):
            poll = self._registry.tools[tool_call.tool.raw_entry["job"]["poll"]]
            page = await submit_and_poll(run, tool_call, poll)
        else:
            page = await run.send(tool_call)
        spare = _FRAME_CHARS + len(tool_call.name)
        present = partial(self._results.present, spare=spare, ttl=self.options["ttl"])
        result = await present(tool_call, page)
        # Unlike a plain call, a job can wait until the store is back to take the rest.
        if "incomplete" in result.value and await persistently(run.update):
            return await present(tool_call, page)
        return result


def poll_seconds(job: Job) -> int:
    """The longer a job has taken, the less often it is worth asking."""
    return min(max(math.ceil((time.time() - job.created) / 5), 1), _LONGEST_POLL_SECONDS)
