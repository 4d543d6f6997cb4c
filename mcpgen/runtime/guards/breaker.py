"""Leaves a failing upstream alone for a while."""

import math
import time

from ..common.errors import ToolError

_LONGEST_COOLDOWN = 60.0


class Breaker:
    def __init__(self, source: str, *, failures: int, cooldown: float) -> None:
        self._source = source
        self._threshold = failures or math.inf
        self._first_cooldown = self._cooldown = cooldown
        self._failures = 0
        self._open_until = 0.0
        self._trying = False

    def check(self) -> None:
        wait = self._open_until - time.monotonic()
        if self._failures >= self._threshold and wait > 0:
            raise ToolError(
                "unavailable",
                f"{self._source} keeps failing, so nothing was sent. Try again in "
                f"{math.ceil(wait)} s, or tell the user that it is down.",
                retry_after=math.ceil(wait),
            )

    def admit(self) -> None:
        """After a cooldown, one call is let through to try, and the rest wait another."""
        self.check()
        if self._failures >= self._threshold:
            self._trying = True
            self._open_until = time.monotonic() + self._cooldown

    def succeeded(self) -> None:
        self._failures, self._cooldown, self._trying = 0, self._first_cooldown, False

    def failed(self) -> None:
        self._failures += 1
        if self._trying:
            self._trying = False
            self._cooldown = min(self._cooldown * 2, max(_LONGEST_COOLDOWN, self._first_cooldown))
        self._open_until = time.monotonic() + self._cooldown
