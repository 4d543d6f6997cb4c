"""Sends an admitted call within its budgets and its deadline. Only reads are ever tried again."""

import asyncio
import contextlib
import math
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from ..common.errors import (
    AnswerLost,
    CredentialsRejected,
    ToolError,
    UpstreamDown,
    outcome_unknown,
)
from ..contract.limits import Budgets
from ..contract.settings import Settings
from ..model.reply import Reply
from ..model.stages import AdmittedCall, LastCheck, OwnCredentials
from ..model.tool import Tool
from ..model.tool_call import Sending, ToolCall
from ..state import Rate, Store
from .breaker import Breaker
from .permits import give_back, spend
from .slots import Slots

_FIRST_BACKOFF = 0.1
# How long a write that was cancelled before sending gets to show that it stayed unsent.
_STOP_GRACE = 0.5


@dataclass
class _Budgets:
    """Those of a tool, its source and the server, the narrowest first."""

    slots: list[Slots] = field(default_factory=list)
    rates: list[Rate] = field(default_factory=list)
    rates_per_caller: list[Rate] = field(default_factory=list)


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
        self._settings = settings
        self._store = store
        self._slots: dict[str, Slots] = {}
        self._budgets: dict[str, _Budgets] = {}
        self._breakers = {
            name: Breaker(name, failures=source.breaker.failures, cooldown=source.breaker.cooldown)
            for name, source in settings.sources.items()
        }
        self._no_breaker = Breaker("", failures=0, cooldown=0)
        self._workers: dict[asyncio.Task[Reply], ToolCall] = {}

    async def send(self, admitted: AdmittedCall, check: LastCheck | None) -> Reply:
        tool_call, tool, loop = admitted.tool_call, admitted.tool, asyncio.get_running_loop()
        admitted.call.deadline = loop.time() + tool.entry.limits.timeout
        answered = asyncio.Event()
        worker = loop.create_task(self._work(admitted, check))
        self._workers[worker] = tool_call
        worker.add_done_callback(self._forget)
        worker.add_done_callback(lambda _: answered.set())
        timer = loop.call_at(admitted.call.deadline, answered.set)
        try:
            await answered.wait()
        except asyncio.CancelledError:
            # A write that has left is not cut off just because nobody waits for it any more.
            remaining = admitted.call.deadline - loop.time() + admitted.backend.linger
            _cancel_after(worker, remaining if tool_call.may_have_changed_something else 0)
            raise
        finally:
            timer.cancel()
        if not worker.done():
            raise await self._expire(admitted, worker)
        try:
            return worker.result()
        except CredentialsRejected as error:
            if self._credentials:
                await self._credentials.rejected(admitted, error)
            raise

    async def drain(self, timeout: float) -> None:
        """Before the process ends: lets writes finish, and stops all else."""
        for worker, tool_call in self._workers.items():
            if not tool_call.may_have_changed_something:
                worker.cancel()
        if self._workers:
            await asyncio.wait(list(self._workers), timeout=timeout)

    def _forget(self, worker: asyncio.Task[Reply]) -> None:
        del self._workers[worker]
        if not worker.cancelled():
            worker.exception()  # Nobody awaits a late worker, which asyncio would complain of.

    async def _expire(self, admitted: AdmittedCall, worker: asyncio.Task[Reply]) -> ToolError:
        tool_call, tool, call = admitted.tool_call, admitted.tool, admitted.call
        timeout = tool.entry.limits.timeout
        _cancel_after(worker, admitted.backend.linger if call.sent else 0)
        if tool.risk != "read" and tool_call.sending and not call.sent:
            await asyncio.wait([worker], timeout=_STOP_GRACE)
            call.sent |= not worker.done()
        # A call that spent most of its time in the queue says little about the upstream.
        if tool_call.sending and time.monotonic() - tool_call.sending.since > timeout / 2:
            self._breaker_of(tool).failed()
        message = f"{tool.source} did not answer within {timeout:g} s."
        if tool_call.may_have_changed_something:
            return outcome_unknown(message)
        if call.sent:
            return ToolError("timeout", f"{message} Ask for less, or try again later.")
        message = f"The call could not start within {timeout:g} s, so nothing was sent."
        return ToolError("busy", f"{message} Try again shortly.", retry_after=1)

    async def _work(self, admitted: AdmittedCall, check: LastCheck | None) -> Reply:
        tool_call, tool = admitted.tool_call, admitted.tool
        budgets, breaker = self._budgets_of(tool), self._breaker_of(tool)
        breaker.check()
        # While a shared store is down, reads go on under this process's own budgets.
        or_local = tool.risk == "read"
        await self._spend_rates(budgets, tool_call.context.caller.user, or_local)
        async with contextlib.AsyncExitStack() as held:
            for slots in budgets.slots:
                await held.enter_async_context(slots)
                await held.enter_async_context(
                    self._store.slot(slots.key, slots.size, or_local=or_local)
                )
            breaker.admit()
            if admitted.permit:
                await spend(self._store, admitted.permit)
            try:
                if check:
                    await check()
                if tool.risk != "read":
                    await self._record_write(tool_call)
                tool_call.sending = Sending(admitted.call, time.monotonic())
                return await self._watched(admitted, breaker)
            except BaseException:
                # A backend that has ended, even by being cancelled, sends nothing later.
                if admitted.permit and not admitted.call.sent:
                    await give_back(self._store, admitted.permit)
                raise

    async def _watched(self, admitted: AdmittedCall, breaker: Breaker) -> Reply:
        """Tells the breaker how the attempts went."""
        tool_call = admitted.tool_call
        try:
            reply = await self._attempts(admitted)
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
        breaker.succeeded()
        return reply

    async def _attempts(self, admitted: AdmittedCall) -> Reply:
        call = admitted.call
        for attempt in range(admitted.tool.entry.limits.retries if call.risk == "read" else 0):
            try:
                return await admitted.backend.send(admitted)
            except UpstreamDown as error:
                backoff = _FIRST_BACKOFF * 2**attempt * random.uniform(1, 1.5)
                too_late = asyncio.get_running_loop().time() + backoff >= call.deadline
                if too_late or "retry_after" in error.details:
                    raise
            await asyncio.sleep(backoff)
        return await admitted.backend.send(admitted)

    async def _spend_rates(self, budgets: _Budgets, user: str, or_local: bool) -> None:
        own = [Rate(f"{key}/{user}", limit) for key, limit in budgets.rates_per_caller]
        if (own or budgets.rates) and (
            wait := await self._store.spend(own + budgets.rates, or_local=or_local)
        ):
            message = f"Too many calls, so nothing was sent. Try again in {math.ceil(wait)} s."
            raise ToolError("rate_limited", message, retry_after=math.ceil(wait))

    def _breaker_of(self, tool: Tool) -> Breaker:
        return self._breakers.get(tool.source, self._no_breaker)

    def _budgets_of(self, tool: Tool) -> _Budgets:
        if tool.name not in self._budgets:
            source = self._settings.sources.get(tool.source)
            levels = {
                f"tool:{tool.name}": tool.entry.budgets,
                f"source:{tool.source}": source.budgets if source else Budgets(),
                "server": self._settings.budgets,
            }
            budgets = self._budgets[tool.name] = _Budgets()
            for key, level in levels.items():
                if level.concurrency:
                    slots = Slots(key, level.concurrency, level.queue or 0)
                    budgets.slots.append(self._slots.setdefault(key, slots))
                if level.rate:
                    budgets.rates.append(Rate(key, level.rate))
                if level.rate_per_caller:
                    budgets.rates_per_caller.append(Rate(key, level.rate_per_caller))
        return self._budgets[tool.name]


def _cancel_after(worker: asyncio.Task[Reply], seconds: float) -> None:
    if seconds > 0:
        timer = worker.get_loop().call_later(seconds, worker.cancel)
        worker.add_done_callback(lambda _: timer.cancel())
    else:
        worker.cancel()
