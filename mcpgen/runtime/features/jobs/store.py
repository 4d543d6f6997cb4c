"""Job records. Every change is a compare-and-set, so any number of processes may share them."""

import contextlib
import logging
import math
import re
import secrets
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import msgspec

from ...common.errors import ToolError
from ...contract.job_status import OPEN, Status
from ...contract.settings import JobSettings
from ...results.stored import stored_key
from ...state import LONGEST_STALL_SECONDS, LaterFormat, Store, loss_notice

_JOB = "job"
# Only unfinished jobs have one of these, so that workers never look at the finished ones.
_OPEN_JOB = "open_job"
_OPEN_SECONDS = 30 * 86400
# An entry with no record is left by a process that died while it accepted the job.
_ORPHAN_SECONDS = 300
_log = logging.getLogger("mcpgen")


class Job(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    user: str
    tool: str
    reaches: str
    """The tool whose data the job handles, and which its caller must be allowed."""
    reach: str = ""
    """The `ToolCall.reach` of the call that started it."""
    is_write: bool
    call: str | None
    """The caller and the arguments, sealed. Dropped when the job ends."""
    created: float
    updated: float
    status: Status = "queued"
    holder: str | None = None
    """Names one claim on the job, after the process that made it and a hyphen."""
    lease_ends: float = 0
    interruptions: int = 0
    """How often a lease has run out since the job last got further."""
    sending: bool = False
    """Whether a write may have left."""
    checkpoint: str | None = None
    """What a later run needs to go on, sealed."""
    progress: str | None = None
    outcome: dict[str, Any] | None = None
    """The result that the call would have had, were it no job."""
    has_attachments: bool = False

    @property
    def key(self) -> str:
        return stored_key(self.user, self.id)

    @property
    def is_open(self) -> bool:
        return self.status in OPEN


def new_job_id() -> str:
    """Begins with the time, so that keys sort by age without their records being read."""
    return f"{time.time_ns() // 1_000_000:012x}{secrets.token_hex(10)}"


def age_of(job_id: str) -> float:
    """In seconds. Infinite if the text is no job's id."""
    if not re.fullmatch("[0-9a-f]{32}", job_id):
        return math.inf
    return time.time() - int(job_id[:12], 16) / 1000


def id_in(key: str) -> str:
    return key.rpartition("/")[2]


def keys_of(user: str, keys: list[str]) -> list[str]:
    return [key for key in keys if key == stored_key(user, id_in(key))]


class JobStore:
    def __init__(self, store: Store, options: JobSettings) -> None:
        self._store = store
        self._ttl = options.ttl
        self._most_open = options.per_caller

    @contextlib.asynccontextmanager
    async def place_for(self, job: Job) -> AsyncIterator[None]:
        """Takes one of the caller's places, and gives it back if the block refuses the job."""
        # Entered before it is counted, so that calls at the same moment cannot all get in.
        await self._store.put(_OPEN_JOB, job.key, job.created, _OPEN_SECONDS)
        try:
            if len(keys_of(job.user, await self.open_keys())) > self._most_open:
                message = f"This caller has {self._most_open} unfinished jobs, the most allowed."
                raise ToolError("busy", f"{message} Wait for one, or cancel one.", retry_after=5)
            yield
        except BaseException:
            await self._unlist(job.key)
            raise

    async def add(self, job: Job) -> None:
        await self._store.put(_JOB, job.key, msgspec.to_builtins(job), _OPEN_SECONDS)

    async def restore(self, job: Job) -> bool:
        """Puts back a running job that the store has lost, unless that could repeat a write."""
        if not job.is_open or (job.is_write and not job.sending):
            return False
        if not await loss_notice(self._store):
            return False
        await self._store.put(_OPEN_JOB, job.key, job.created, _OPEN_SECONDS)
        if await self._store.swap(_JOB, job.key, None, msgspec.to_builtins(job), _OPEN_SECONDS):
            _log.warning("The running job %s is back in the store, which had lost it.", job.id)
        return True

    async def new_holder(self) -> str:
        return f"{await self._store.presence()}-{secrets.token_hex(8)}"

    async def has_stalled_holder(self, key: str) -> bool:
        """Whether its lease has run out only because its process is held up."""
        job = await self.get(key)
        if not job or not job.holder or job.status != "running":
            return False
        is_recent = 0 <= time.time() - job.lease_ends < LONGEST_STALL_SECONDS
        return is_recent and await self._store.is_alive(job.holder.partition("-")[0])

    async def get(self, key: str) -> Job | None:
        stored = await self._store.get(_JOB, key)
        return None if stored is None else msgspec.convert(stored, Job)

    async def change(self, key: str, changes_for: Callable[[Job], dict[str, Any]]) -> Job | None:
        """Applies what `changes_for` gives, if the job is open. Returns the job as it then is."""
        while (stored := await self._store.get(_JOB, key)) is not None:
            job = msgspec.convert(stored, Job)
            if not job.is_open or not (changes := changes_for(job)):
                return job
            job = msgspec.structs.replace(job, updated=time.time(), **changes)
            if not job.is_open:
                job = msgspec.structs.replace(job, call=None, checkpoint=None, progress=None)
            ttl = _OPEN_SECONDS if job.is_open else self._ttl
            # Fields that a later version has added are kept.
            if await self._store.swap(_JOB, key, stored, stored | msgspec.to_builtins(job), ttl):
                if not job.is_open:
                    await self._unlist(key)
                return job
        return None

    async def open_keys(self) -> list[str]:
        """The oldest first."""
        return sorted(await self._store.keys(_OPEN_JOB), key=id_in)

    async def jobs_of(self, user: str, before: str | None) -> AsyncIterator[Job]:
        """The newest first. `before` is a job's id."""
        for key in sorted(keys_of(user, await self._store.keys(_JOB)), reverse=True):
            with contextlib.suppress(LaterFormat):
                if (not before or id_in(key) < before) and (job := await self.get(key)):
                    yield job

    async def tidy(self, key: str, job: Job | None) -> None:
        """For a key among the open ones whose job has ended or is missing."""
        if job or age_of(id_in(key)) > _ORPHAN_SECONDS:
            await self._unlist(key)

    async def _unlist(self, key: str) -> None:
        with contextlib.suppress(ToolError):  # A worker will tidy it.
            await self._store.take(_OPEN_JOB, key)
