"""get_job, list_jobs and cancel_job: plain tools, so that jobs work in every host."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Any

from ...call.builtin import Builtin
from ...common.values import json_text
from ...contract.requests import Arguments
from ...contract.settings import Settings
from ...model.context import Result
from ...model.tool_call import ToolCall
from .queue import JobQueue
from .store import Job

_JOB_ID = {"job_id": {"type": "string", "description": "From the result that started the job."}}
# Hosts commonly give up on a call after 60 s.
_WAIT = {
    "type": "number",
    "minimum": 0,
    "maximum": 50,
    "description": "Seconds to wait for the job to end before answering, such as 20.",
}
_BEFORE = {"type": "string", "description": "Lists only jobs older than the one with this id."}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5
_LIST_FRAME_CHARS = 160


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def job_tools(settings: Settings, queue: JobQueue) -> list[Builtin]:
    async def report(job: Job) -> Result:
        data = queue.status(job) | {"tool": job.tool}
        if job.outcome is None:
            return Result({"data": data})
        outcome = await queue.outcome(job)
        rest = dict(outcome.value)
        data |= {"error": rest.pop("error")} if outcome.is_error else {"result": rest.pop("data")}
        return Result({"data": data, **rest}, outcome.attachments)

    async def get_job(arguments: Arguments, tool_call: ToolCall) -> Result:
        deadline, pause = time.monotonic() + float(arguments.get("wait", 0)), _FIRST_PAUSE
        while True:
            job = await queue.find(tool_call.context.caller, arguments["job_id"])
            if not job.is_open or time.monotonic() >= deadline:
                return await report(job)
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    async def list_jobs(arguments: Arguments, tool_call: ToolCall) -> Result:
        limits = settings.tool_limits
        notice = await queue.loss_notice()
        notes = {"warnings": [f"{notice}Earlier jobs may be missing."]} if notice else {}
        room = limits.max_chars - _LIST_FRAME_CHARS - len(notice)
        listed: list[dict[str, Any]] = []
        async for job in queue.job_store.jobs_of(
            tool_call.context.caller.user, arguments.get("before")
        ):
            row = {"job_id": job.id, "tool": job.tool, "status": job.status}
            row["created"] = iso_time(job.created)
            is_full = len(json_text([*listed, row])) > room
            if is_full or len(listed) == limits.max_items:
                more = {"tool": tool_call.name, "arguments": {"before": listed[-1]["job_id"]}}
                return Result({"data": listed, "more": more})
            listed.append(row)
        return Result({"data": listed, **notes})

    async def cancel_job(arguments: Arguments, tool_call: ToolCall) -> Result:
        job = await queue.find(tool_call.context.caller, arguments["job_id"])
        if tool_call.context.dry_run:
            return Result({"data": queue.status(job)})
        job = await queue.cancel(job)
        if job.status == "cancelled":
            return Result({"data": queue.status(job)})
        reason = "the change has been sent" if job.is_open else "it has ended"
        warning = f"The job was not cancelled, since {reason}. {queue.poll_tool} gives its outcome."
        return Result({"data": queue.status(job), "warnings": [warning]})

    return [
        Builtin(
            settings,
            "get_job",
            "Gets a job's status, and its result or error once it has ended. While it is queued or "
            "running, call this again with `wait`; never start the job a second time.",
            {**_JOB_ID, "wait": _WAIT},
            get_job,
            required=("job_id",),
        ),
        Builtin(
            settings,
            "list_jobs",
            "Lists the jobs that this caller has started, the newest first, with their status.",
            {"before": _BEFORE},
            list_jobs,
        ),
        Builtin(
            settings,
            "cancel_job",
            "Cancels a job. A change that has already been sent cannot be cancelled.",
            _JOB_ID,
            cancel_job,
            required=("job_id",),
            risk="write",
        ),
    ]
