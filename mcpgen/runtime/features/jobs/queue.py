"""Turns an admitted call into a job, and a claimed job into its outcome."""

import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from ...call.reporting import Reporter
from ...call.steps import Steps
from ...common.abbreviation import abbreviate
from ...common.errors import ToolError, outcome_unknown
from ...contract.base import Policy
from ...contract.catalog import PolledJob
from ...contract.job_status import Status
from ...contract.names import builtin_name
from ...contract.settings import Settings
from ...model.caller import Caller
from ...model.context import CallContext, Result
from ...model.reply import Attachment
from ...model.stages import AdmittedCall, Permit
from ...model.tool_call import Admission, Continuation, ToolCall
from ...results.stored import stored_key
from ...state import Store, loss_notice
from ...state.expiring_set import ExpiringSet
from ...state.sealing import Sealer
from .polling import Polling
from .run import Run, persistently
from .store import Job, JobStore, age_of, new_job_id
from .worker import Worker

Work = Callable[[Run, ToolCall, Admission], Awaitable[Result]]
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
    admission: Admission | None = None
    """The first records of this format have none."""
    poll_admission: Admission | None = None
    permit: Permit | None = None
    """Spent when the job was accepted."""


class Accepted(Result):
    __slots__ = ("job",)

    def __init__(self, value: dict[str, Any], job: Job) -> None:
        super().__init__(value)
        self.job = job
        self.audited = ("accepted", f"as the job {job.id}")


class JobQueue:
    def __init__(
        self,
        settings: Settings,
        steps: Steps,
        reporter: Reporter,
        store: Store,
        sealer: Sealer,
        builtin_work: Mapping[str, Work],
    ) -> None:
        """`builtin_work` is what the jobs of built-in tools do, by the tool's name."""
        assert settings.jobs
        options = self.options = settings.jobs
        self.poll_tool = builtin_name(settings.prefix, "get_job")
        self._registry = steps.registry
        self._results = steps.results
        self._permits = steps.dispatcher.permits
        self._sent_writes = ExpiringSet()
        self._reporter = reporter
        self._store = store
        self._sealer = sealer
        self._builtin_work = builtin_work
        self.loss_notice = partial(loss_notice, store)
        self.job_store = JobStore(store, options)
        run_for = partial(
            Run, options=options, job_store=self.job_store, sealer=sealer, steps=steps
        )
        self.worker = Worker(options, self.job_store, steps.registry, run_for, self._carry_out)

    async def accept(self, admitted: AdmittedCall, builtin: ToolCall | None = None) -> Result:
        """`builtin` is the call of a built-in tool that is to work with the admitted one."""
        tool_call, now = builtin or admitted.tool_call, time.time()
        call_context, polled = tool_call.context, admitted.tool.entry.job
        call = _Call(
            call_context.caller,
            tool_call.arguments,
            call_context.session,
            dict(call_context.trace_headers),
            admitted.tool_call.consent,
            admitted.admission,
            (
                self._poll_admission(admitted.tool.name, polled)
                if isinstance(polled, PolledJob)
                else None
            ),
            admitted.permit,
        )
        job = Job(
            id=new_job_id(),
            user=call_context.caller.user,
            tool=tool_call.name,
            reaches=admitted.tool.name,
            reach=admitted.tool_call.reach,
            is_write=admitted.tool.risk != "read",
            call=await self._sealer.seal(call),
            created=now,
            updated=now,
        )
        async with self.job_store.place_for(job):
            if admitted.permit:
                await self._permits.spend(admitted.permit)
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
        key = stored_key(caller.user, job_id)
        if (job := await self.job_store.get(key)) is None:
            await self.worker.renew(key)
            job = await self.job_store.get(key)
        if job is None or job.user != caller.user:
            raise await self._not_found(job_id)
        self._registry.find_callable(job.reaches, caller, job.reach)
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

    async def _not_found(self, job_id: str) -> ToolError:
        notice, message = await self.loss_notice(), "This caller has no such job"
        if not notice and not 0 <= age_of(job_id) < self.options.ttl:
            return ToolError("not_found", f"{message}; it may have expired.")
        if not notice:
            message += ". It cannot have expired yet, so the id is wrong or the store has lost it"
        advice = "If it was a change, it may have been made: check that before you start it again."
        return ToolError("not_found", f"{notice}{message}. {advice}")

    def _poll_admission(self, submitting: str, polled: PolledJob) -> Admission:
        """Whoever may start the work may poll for it, whatever the poll's own policy then is."""
        return Admission(submitting, "read", self._registry.tools[polled.poll].policy)

    async def _carry_out(self, run: Run) -> None:
        job = run.job
        tool_call = ToolCall(job.tool, {}, CallContext(caller=Caller(job.user)), request_id=job.id)
        result = await self._reporter.answer(tool_call, partial(self._resume, run))
        outcome = result.value
        status: Status = "completed"
        if result.is_error:
            limits = self._reporter.limits_of(tool_call)
            room = limits.max_chars - _FRAME_CHARS - len(job.tool)
            outcome = {"error": abbreviate(outcome["error"], room)}
            is_unknown = outcome["error"]["code"] == "outcome_unknown"
            status = "outcome_unknown" if is_unknown else "failed"
        if result.attachments:
            files = msgspec.to_builtins(result.attachments)
            await persistently(run.update)  # Waits for the store.
            with contextlib.suppress(ToolError):  # `outcome` says that they are missing.
                await self._store.put(_ATTACHMENTS, job.key, files, self.options.ttl, bulky=True)
        has_attachments = bool(result.attachments)
        await persistently(
            partial(run.update, status=status, outcome=outcome, has_attachments=has_attachments)
        )
        # Only the run that ended the job knows that no other will send it.
        if run.has_failed_job and _stayed_unsent(job, tool_call):
            await self._give_back(job)

    async def _give_back(self, job: Job) -> None:
        with contextlib.suppress(ToolError):
            call = msgspec.convert(await self._sealer.unseal(job.call or ""), _Call)
            if call.permit:
                await self._permits.give_back(call.permit)

    async def _resume(self, run: Run, tool_call: ToolCall) -> Result:
        job = run.job
        tool_call.tool = self._registry.tools.get(job.tool)
        was_sent = job.sending
        try:
            call = await self._restore(job, tool_call)
            if run.is_in_flight:
                raise outcome_unknown("The server stopped while this was being sent.")
            if not was_sent and job.id in self._sent_writes:
                raise outcome_unknown("The job was sent, and its store then went back in time.")
            if job.interruptions > MOST_INTERRUPTIONS:
                message = f"The server stopped {job.interruptions} times during this job."
                raise ToolError("unavailable", f"{message} Tell the user.")
        except ToolError as error:
            if was_sent and error.code != "outcome_unknown":
                raise outcome_unknown(f"The job was sent, and cannot go on: {error}") from error
            raise
        admission = call.admission or _implied_admission(job, call.consent)
        if work := self._builtin_work.get(job.tool):
            return await work(run, tool_call, admission)
        tool_call.continues = Continuation(admission)
        try:
            return await self._call_upstream(run, tool_call, call.poll_admission)
        finally:
            if tool_call.may_have_changed_something:
                self._sent_writes.add(job.id, job.created + self.options.max_wait)
                if call.permit:
                    self._permits.keep_spent(call.permit)

    async def _restore(self, job: Job, tool_call: ToolCall) -> _Call:
        unsealed = await persistently(partial(self._sealer.unseal, job.call or ""))
        call = msgspec.convert(unsealed, _Call)
        tool_call.arguments, tool_call.consent = call.arguments, call.consent
        tool_call.context = CallContext(
            caller=call.caller, session=call.session, trace_headers=call.trace_headers
        )
        # The server may have been built anew since the job was accepted.
        for name in (job.tool, job.reaches):
            self._registry.find_callable(name, call.caller, job.reach)
        return call

    async def _call_upstream(
        self, run: Run, tool_call: ToolCall, poll_admission: Admission | None
    ) -> Result:
        entry = self._registry.tools[tool_call.name].entry
        if isinstance(entry.job, PolledJob):
            admission = poll_admission or self._poll_admission(entry.name, entry.job)
            page = await Polling(run, tool_call, entry.job, admission).submit_and_poll()
        else:
            fetched = await run.send(tool_call)
            page, admission = fetched.page, fetched.admitted.admission
        trim = partial(
            self._results.trim,
            limits=entry.limits,
            admission=admission,
            spare=_FRAME_CHARS + len(tool_call.name),
            ttl=self.options.ttl,
        )
        result = await trim(tool_call, page)
        # Unlike a plain call, a job can wait until the store is back to take the rest.
        if "incomplete" in result.value and await persistently(run.update):
            return await trim(tool_call, page)
        return result


def _stayed_unsent(claimed: Job, tool_call: ToolCall) -> bool:
    """Only of a write is it stored whether an earlier run sent it."""
    return claimed.is_write and not claimed.sending and not tool_call.may_have_changed_something


def _implied_admission(job: Job, consent: str | None) -> Admission:
    """For a record that says only how its call was agreed to, and whether it is a read."""
    policy: Policy = "allow"
    if consent:
        policy = "approve" if consent.startswith("approved") else "confirm"
    return Admission(job.reaches, "danger" if job.is_write else "read", policy)


def poll_seconds(job: Job) -> int:
    """The longer a job has taken, the less often it is worth asking."""
    return min(max(math.ceil((time.time() - job.created) / 5), 1), _LONGEST_POLL_SECONDS)
