"""Rates counted in this process's memory.

Not with limits' own memory storage, which starts a thread every 10 ms for as long as calls come.
"""

import bisect
import time
from collections import deque
from collections.abc import Sequence
from functools import cache

from limits import RateLimitItem, parse_many

from .store import Rate

_SWEEP_SECONDS = 60
_Window = tuple[int, float, deque[float]]
"""The calls that it allows, its length, and when each call that it counts will drop out of it."""


@cache
def windows_in(limit: str) -> set[RateLimitItem]:
    return set(parse_many(limit))


class LocalRates:
    def __init__(self) -> None:
        self._windows: dict[Rate, list[_Window]] = {}
        self._sweep_at = 0.0

    def spend(self, rates: Sequence[Rate], margin: float) -> float:
        now, wait = time.monotonic(), 0.0
        if now >= self._sweep_at:
            self._forget_idle_callers(now)
        windows: list[_Window] = []
        for rate in rates:
            windows += self._windows.get(rate) or self._add(rate)
        for amount, _, expiries in windows:
            while expiries and expiries[0] <= now:
                expiries.popleft()
            if len(expiries) >= amount:
                wait = max(wait, expiries[0] - now)
        if not wait:
            for _, seconds, expiries in windows:
                expiries.append(now + margin + seconds)
        return wait

    def withdraw(self, rates: Sequence[Rate], age: float) -> None:
        counted = time.monotonic() - age
        for rate in rates:
            for _, seconds, expiries in self._windows.get(rate, ()):
                if at := bisect.bisect(expiries, counted + seconds):
                    del expiries[at - 1]

    def _add(self, rate: Rate) -> list[_Window]:
        self._windows[rate] = [
            (window.amount, window.get_expiry(), deque()) for window in windows_in(rate.limit)
        ]
        return self._windows[rate]

    def _forget_idle_callers(self, now: float) -> None:
        self._sweep_at = now + _SWEEP_SECONDS
        self._windows = {
            rate: windows
            for rate, windows in self._windows.items()
            if any(end > now for _, _, expiries in windows for end in expiries)
        }
