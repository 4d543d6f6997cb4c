"""Sends a prepared call within its budgets and its deadline. Only reads are ever tried again."""

import asyncio
import contextlib
import math
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..common.errors import AnswerLost, ToolError, UpstreamDown, outcome_unknown
from ..model.backend import Admitted, Backend, Reply
from ..model.tool import Tool
from ..model.tool_call import ToolCall
from ..state import Rate, Store
from .breaker import Breaker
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
    def __init__(self, settings: Mapping[str, Any], store: Store) -> None:
        self._settings = settings
        self._store = store
        self._slots: dict[str, Slots] = {}
        self._budgets: dict[str, _Budgets] = {}
        self._breakers = {
            name: Breaker(name, **source["breaker"]) for name, source in settings["sources"].items()
        }
        self._no_breaker = Breaker("", failures=0, cooldown=0)
        self._workers: dict[asyncio.Task[Reply], ToolCall] = {}

    async def send(self, tool_call: ToolCall, backend: Backend) -> Reply:
        tool, loop = tool_call.tool, asyncio.get_running_loop()
        tool_call.call.deadline = loop.time() + tool.limits["timeout"]
        answered = asyncio.Event()
        worker = loop.create_task(self._work(tool_call, backend))
        self._workers[worker] = tool_call
        worker.add_done_callback(self._forget)
        worker.add_done_callback(lambda _: answered.set())
        timer = loop.call_at(tool_call.call.deadline, answered.set)
        try:
            await answered.wait()
        except asyncio.CancelledError:
            # A write that has left is not cut off just because nobody waits for it any more.
            remaining = tool_call.call.deadline - loop.time() + backend.linger
            _cancel_after(worker, remaining if tool_call.may_have_changed_something else 0)
            raise
        finally:
            timer.cancel()
        if worker.done():
            return worker.result()
        return await self._expire(tool_call, worker, backend.linger)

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

    async def _expire(
        self, tool_call: ToolCall, worker: asyncio.Task[Reply], linger: float
    ) -> Reply:
        seconds = f"{tool_call.tool.limits['timeout']:g} s"
        _cancel_after(worker, linger if tool_call.call.sent else 0)
        if tool_call.risk != "read" and tool_call.sending and not tool_call.call.sent:
            await asyncio.wait([worker], timeout=_STOP_GRACE)
            tool_call.call.sent |= not worker.done()
        # A call that spent most of its time in the queue says little about the upstream.
        if (
            tool_call.sending
            and time.monotonic() - tool_call.sending > tool_call.tool.limits["timeout"] / 2
        ):
            self._breaker_of(tool_call.tool).failed()
        if tool_call.may_have_changed_something:
            raise outcome_unknown(f"{tool_call.tool.source} did not answer within {seconds}.")
        if tool_call.call.sent:
            message = f"{tool_call.tool.source} did not answer within {seconds}."
            raise ToolError("timeout", f"{message} Ask for less, or try again later.")
        message = f"The call could not start within {seconds}, so nothing was sent."
        raise ToolError("busy", f"{message} Try again shortly.", retry_after=1)

    async def _work(self, tool_call: ToolCall, backend: Backend) -> Reply:
        budgets = self._budgets_of(tool_call.tool)
        breaker = self._breaker_of(tool_call.tool)
        breaker.check()
        # While a shared store is down, reads go on under this process's own budgets.
        or_local = tool_call.risk == "read"
        await self._spend_rates(budgets, tool_call.context.caller.user, or_local)
        async with contextlib.AsyncExitStack() as held:
            for slots in budgets.slots:
                await held.enter_async_context(slots)
                await held.enter_async_context(
                    self._store.slot(slots.key, slots.size, or_local=or_local)
                )
            breaker.admit()
            for step in tool_call.before_sending:
                await step()
            tool_call.sending = time.monotonic()
            return await self._watched(tool_call, backend, breaker)

    async def _watched(self, tool_call: ToolCall, backend: Backend, breaker: Breaker) -> Reply:
        """Tells the breaker how the attempts went."""
        try:
            reply = await self._attempts(tool_call, backend)
        except UpstreamDown as error:
            breaker.failed()
            if isinstance(error, AnswerLost) and tool_call.may_have_changed_something:
                cause = error.message.removesuffix(" Try again later.")
                raise outcome_unknown(cause, **error.details) from error
            raise
        except ToolError as error:
            if tool_call.call.sent and error.code not in ("timeout", "hook_error"):
                breaker.succeeded()
            if error.code == "timeout" and tool_call.may_have_changed_something:
                raise outcome_unknown(f"{tool_call.tool.source} did not answer in time.") from error
            raise
        breaker.succeeded()
        return reply

    async def _attempts(self, tool_call: ToolCall, backend: Backend) -> Reply:
        call = tool_call.call
        for attempt in range(tool_call.tool.limits["retries"] if call.risk == "read" else 0):
            try:
                return await backend.send(Admitted(tool_call.prepared, call))
            except UpstreamDown as error:
                backoff = _FIRST_BACKOFF * 2**attempt * random.uniform(1, 1.5)
                too_late = asyncio.get_running_loop().time() + backoff >= call.deadline
                if too_late or "retry_after" in error.details:
                    raise
            await asyncio.sleep(backoff)
        return await backend.send(Admitted(tool_call.prepared, call))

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
            levels = {
                f"tool:{tool.name}": tool.raw_entry.get("budgets", {}),
                f"source:{tool.source}": self._settings["sources"]
                .get(tool.source, {})
                .get("budgets", {}),
                "server": self._settings["budgets"],
            }
            budgets = self._budgets[tool.name] = _Budgets()
            for key, level in levels.items():
                if "concurrency" in level:
                    slots = Slots(key, level["concurrency"], level["queue"])
                    budgets.slots.append(self._slots.setdefault(key, slots))
                if "rate" in level:
                    budgets.rates.append(Rate(key, level["rate"]))
                if "rate_per_caller" in level:
                    budgets.rates_per_caller.append(Rate(key, level["rate_per_caller"]))
        return self._budgets[tool.name]


def _cancel_after(worker: asyncio.Task[Reply], seconds: float) -> None:
    if seconds > 0:
        timer = worker.get_loop().call_later(seconds, worker.cancel)
        worker.add_done_callback(lambda _: timer.cancel())
    else:
        worker.cancel()
