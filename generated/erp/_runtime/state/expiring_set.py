"""Keys that this process remembers for a while."""

import time

_SWEEP_SECONDS = 60


class ExpiringSet:
    def __init__(self) -> None:
        self._expiries: dict[str, float] = {}
        self._sweep_at = 0.0

    def add(self, key: str, expires: float) -> None:
        if (now := time.time()) >= self._sweep_at:
            self._expiries = {each: end for each, end in self._expiries.items() if end > now}
            self._sweep_at = now + _SWEEP_SECONDS
        self._expiries[key] = expires

    def __contains__(self, key: str) -> bool:
        return key in self._expiries
