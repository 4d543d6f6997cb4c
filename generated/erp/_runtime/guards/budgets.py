"""The slots, rates and breaker that apply to each tool.

A rate is counted twice. Counting arrivals refuses a caller at once. Counting departures keeps
calls that were held up together from leaving together.
"""

import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..common.errors import ToolError
from ..contract.limits import NO_BUDGETS
from ..contract.settings import Settings
from ..model.tool import Tool
from ..state import Rate, Store
from .breaker import Breaker
from .slots import Slots

_LONGEST_BACKLOG_SECONDS = 1.0


class Rates(NamedTuple):
    arrivals: tuple[Rate, ...]
    departures: tuple[Rate, ...]


@dataclass(frozen=True, slots=True)
class ToolBudgets:
    """Those of a tool, its source and the server, the narrowest first."""

    slots: list[Slots]
    rates: Rates
    rates_per_caller: list[Rate]
    breaker: Breaker

    def rates_of(self, user: str) -> Rates:
        if not self.rates_per_caller:
            return self.rates
        own = [Rate(f"{rate.key}/{user}", rate.limit) for rate in self.rates_per_caller]
        return _counted_twice([*own, *self.rates.arrivals])


class Budgets:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._slots: dict[str, Slots] = {}
        self._of_tools: dict[str, ToolBudgets] = {}
        self._breakers = {
            name: Breaker(name, failures=source.breaker.failures, cooldown=source.breaker.cooldown)
            for name, source in settings.sources.items()
        }

    def of(self, tool: Tool) -> ToolBudgets:
        return self._of_tools.get(tool.name) or self._gather(tool)

    def _gather(self, tool: Tool) -> ToolBudgets:
        source = self._settings.sources.get(tool.source)
        levels = {
            f"tool:{tool.name}": tool.entry.budgets,
            f"source:{tool.source}": source.budgets if source else NO_BUDGETS,
            "server": self._settings.budgets,
        }
        slots, rates, rates_per_caller = [], [], []
        for key, level in levels.items():
            if size := level.concurrency:
                if key not in self._slots:
                    self._slots[key] = Slots(size, level.queue or 0, self._store.slots(key, size))
                slots.append(self._slots[key])
            if level.rate:
                rates.append(Rate(key, level.rate))
            if level.rate_per_caller:
                rates_per_caller.append(Rate(key, level.rate_per_caller))
        breaker = self._breakers.get(tool.source) or Breaker("", failures=0, cooldown=0)
        budgets = ToolBudgets(slots, _counted_twice(rates), rates_per_caller, breaker)
        self._of_tools[tool.name] = budgets
        return budgets


class Backlog:
    """Calls that wait to depart. Arrivals at the full rate would keep it from ever shrinking."""

    def __init__(self) -> None:
        self._since: dict[Rates, list[float]] = {}

    def is_long(self, rates: Rates) -> bool:
        if not self._since or rates not in self._since:
            return False
        return time.monotonic() - min(self._since[rates]) > _LONGEST_BACKLOG_SECONDS

    @contextlib.contextmanager
    def joined(self, rates: Rates, since: float) -> Iterator[None]:
        waiting = self._since.setdefault(rates, [])
        waiting.append(since)
        try:
            yield
        finally:
            waiting.remove(since)
            if not waiting:
                del self._since[rates]


def rate_limited(wait: float) -> ToolError:
    message = f"Too many calls, so nothing was sent. Try again in {math.ceil(wait)} s."
    return ToolError("rate_limited", message, retry_after=math.ceil(wait))


def _counted_twice(rates: list[Rate]) -> Rates:
    departures = [Rate(f"sent:{rate.key}", rate.limit) for rate in rates]
    return Rates(tuple(rates), tuple(departures))
