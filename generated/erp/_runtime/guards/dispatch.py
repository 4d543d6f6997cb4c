"""Sends an admitted call within its budgets and its deadline. Only reads are ever tried again."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from functools import partial

from ..common.errors import (
    AnswerLost,
    CredentialsRejected,
    ToolError,
    UpstreamDown,
    outcome_unknown,
)
from ..contract.settings import Settings
from ..model.backend import Call
from ..model.reply import Reply
from ..model.stages import AdmittedCall, LastCheck, OwnCredentials
from ..model.tool_call import Sending, ToolCall
from ..state import Store
from .breaker import Breaker
from .budgets import Backlog, Budgets, Rates, ToolBudgets, rate_limited
from .permits import Permits
from .slots import release_all, take_all
from .workers import Worker, Workers

_FIRST_BACKOFF = 0.1
# How long a call that was stopped gets to show that it stayed unsent, and give its permit back.
_STOP_GRACE = 0.5
# For the rate. A job waits longer in its own way, in which it can be cancelled or taken over.
_LONGEST_WAIT = 30
# Requests differ in how long they take to arrive, so the upstream sees some closer together. Only
# those that a stall held up get this margin: on all, it would slow a steady load near the rate.
_MARGIN = 0.05
_STALL_SECONDS = 1.0


class Dispatcher:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        record_write: Callable[[ToolCall], Awaitable[None]],
        credentials: OwnCredentials | None,
    ) -> None:
        """`record_write` puts a write into the audit file before it leaves, or refuses it."""
        self._record_write = record_write
        self._credentials = credentials
        self._store = store
        self._budgets = Budgets(settings, store)
        self.permits = Permits(store)
        self._backlog = Backlog()
        self._workers = Workers()
        self.drain = self._workers.drain

    async def send(self, admitted: AdmittedCall, check: LastCheck | None) -> Reply:
        worker = self._workers.start(self._work, admitted, check)
        try:
            await worker.woken
        except asyncio.CancelledError:
            self._workers.abandon(worker)
            raise
        if worker.is_late and (worker.task.cancelled() or not worker.task.done()):
            raise await self._lateness(worker)
        try:
            return worker.task.result()
        except CredentialsRejected as error:
            if self._credentials:
                await self._credentials.rejected(admitted, error)
            raise

    async def _lateness(self, worker: Worker) -> ToolError:
        admitted = worker.admitted
        tool_call, tool, call = admitted.tool_call, admitted.tool, admitted.call
        timeout = tool.entry.limits.timeout
        is_write_in_backend = tool.risk != "read" and tool_call.sending is not None
        if (is_write_in_backend or admitted.permit) and not call.sent:
            await asyncio.wait([worker.task], timeout=_STOP_GRACE)
            call.sent |= is_write_in_backend and not worker.task.done()
        # A call that spent most of its time in the queue says little about the upstream.
        if tool_call.sending and time.monotonic() - tool_call.sending.since > timeout / 2:
            self._budgets.of(tool).breaker.failed()
        message = f"{tool.source} did not answer within {timeout:g} s."
        if tool_call.may_have_changed_something:
            return outcome_unknown(message)
        if call.sent:
            return ToolError("timeout", f"{message} Ask for less, or try again later.")
        message = f"The call could not start within {timeout:g} s, so nothing was sent."
        return ToolError("busy", f"{message} Try again shortly.", retry_after=1)

    async def _work(self, worker: Worker, check: LastCheck | None) -> Reply:
        admitted, store, spent = worker.admitted, self._store, None
        tool_call, tool = admitted.tool_call, admitted.tool
        # While a shared store is down, reads go on under this process's own budgets.
        is_read, began = tool.risk == "read", time.monotonic()
        try:
            budgets = self._budgets.of(tool)
            rates = budgets.rates_of(tool_call.context.caller.user)
            budgets.breaker.check()
            if self._backlog.is_long(rates):
                raise rate_limited(1)
            if wait := await store.spend(rates.arrivals, or_local=is_read):
                raise rate_limited(wait)
            await take_all(budgets.slots, is_read)
            try:
                budgets.breaker.check()
                if admitted.permit:
                    await self.permits.spend(admitted.permit)
                    spent = admitted.permit
                if check:
                    await check()
                if not is_read:
                    await self._record_write(tool_call)
                # Last, since all that comes before it can stall.
                worker.margin = _margin_after(time.monotonic() - began)
                if not (wait := await self._depart(worker, rates)):
                    return await self._watched(worker, budgets.breaker, rates)
            finally:
                release_all(budgets.slots)
            return await self._send_later(worker, budgets, rates, wait)
        except BaseException:
            # A backend that has ended, even by being cancelled, sends nothing later.
            if spent and not admitted.call.sent:
                await self.permits.give_back(spent)
            raise
        finally:
            if spent and admitted.call.sent:
                self.permits.keep_spent(spent)
            self._workers.end(worker)

    async def _send_later(
        self, worker: Worker, budgets: ToolBudgets, rates: Rates, wait: float
    ) -> Reply:
        """Waits for the rate without a slot, which another caller or tool may be able to use."""
        call, is_read = worker.admitted.call, worker.admitted.tool.risk == "read"
        since = time.monotonic()
        while _can_wait(call, wait):
            with self._backlog.joined(rates, since):
                await asyncio.sleep(wait)
            await take_all(budgets.slots, is_read)
            try:
                if not (wait := await self._depart(worker, rates)):
                    return await self._watched(worker, budgets.breaker, rates)
            finally:
                release_all(budgets.slots)
        raise rate_limited(wait)

    def _depart(self, worker: Worker, rates: Rates) -> Awaitable[float]:
        is_read = worker.admitted.tool.risk == "read"
        return self._store.spend(rates.departures, or_local=is_read, margin=worker.margin)

    async def _watched(self, worker: Worker, breaker: Breaker, rates: Rates) -> Reply:
        """Tells the breaker how the attempts went."""
        admitted = worker.admitted
        tool_call = admitted.tool_call
        breaker.admit()
        worker.counted_at = time.monotonic()
        tool_call.sending = Sending(admitted.call, worker.counted_at)
        admitted.call.leaving = partial(self._count_anew, worker, rates)
        try:
            reply = await self._attempts(worker, rates)
        except UpstreamDown as error:
            breaker.failed()
            if isinstance(error, AnswerLost) and tool_call.may_have_changed_something:
                cause = error.message.removesuffix(" Try again later.")
                raise outcome_unknown(cause, **error.details) from error
            raise
        except ToolError as error:
            if admitted.call.sent and error.code not in ("timeout", "hook_error"):
                breaker.succeeded()
            if error.code == "timeout" and tool_call.may_have_changed_something:
                raise outcome_unknown(f"{admitted.tool.source} did not answer in time.") from error
            raise
        finally:
            admitted.call.leaving = None
        breaker.succeeded()
        return reply

    async def _count_anew(self, worker: Worker, rates: Rates, call: Call) -> None:
        """A login or a hook may have held the call up since its departure was counted."""
        age = time.monotonic() - worker.counted_at
        if age < _MARGIN / 2 or call.sent or call is not worker.admitted.call:
            return
        await self._store.withdraw(rates.departures, age - worker.margin)
        worker.margin = worker.margin or _margin_after(age)
        while worker.is_wanted and (wait := await self._depart(worker, rates)):
            if not _can_wait(call, wait):
                raise rate_limited(wait)
            await asyncio.sleep(wait)
        if not worker.is_wanted:
            raise ToolError("declined", "The call was cancelled, so nothing was sent.")
        worker.counted_at = time.monotonic()

    async def _attempts(self, worker: Worker, rates: Rates) -> Reply:
        admitted, attempt = worker.admitted, 0
        while True:
            worker.in_backend = True
            try:
                return await admitted.backend.send(admitted)
            except UpstreamDown as error:
                worker.in_backend = False
                if "retry_after" in error.details or not await self._retry(worker, rates, attempt):
                    raise
            attempt += 1

    async def _retry(self, worker: Worker, rates: Rates, attempt: int) -> bool:
        """Whether to try again now. A retry counts against the rates, and never waits."""
        admitted = worker.admitted
        if admitted.call.risk != "read" or attempt >= admitted.tool.entry.limits.retries:
            return False
        backoff = _FIRST_BACKOFF * 2**attempt * random.uniform(1, 1.5)
        is_too_late = asyncio.get_running_loop().time() + backoff >= admitted.call.deadline
        if is_too_late or not worker.is_wanted:
            return False
        await asyncio.sleep(backoff)
        return not await self._store.spend(rates.arrivals + rates.departures, or_local=True)


def _margin_after(held_up: float) -> float:
    return _MARGIN if held_up > _STALL_SECONDS else 0


def _can_wait(call: Call, seconds: float) -> bool:
    """The upstream needs some of the call's time, too."""
    return seconds < min((call.deadline - asyncio.get_running_loop().time()) / 2, _LONGEST_WAIT)
