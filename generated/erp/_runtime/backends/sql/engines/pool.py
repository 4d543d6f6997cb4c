"""Connections that wait for their next call.

SQLAlchemy opens them. Its own pool cannot tell whether it would have to connect, and tests and
rolls back each connection with a round trip, which most reads do not need.
"""

import time
from collections import deque
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

# Firewalls drop idle connections without a word, and a statement on such a one hangs for minutes.
_RENEW_SECONDS = 240


class Pooled:
    def __init__(self, opener: sa.Engine) -> None:
        self._opened = opener.raw_connection()
        self.connection: Any = self._opened.dbapi_connection
        self.dialect = opener.dialect
        self.renew_at = time.monotonic() + _RENEW_SECONDS
        self.has_waited = False
        """If so, the database may have closed it meanwhile."""

    def close(self) -> None:
        self._opened.invalidate()


class Pool:
    def __init__(self, opener: sa.Engine, size: int) -> None:
        self._opener = opener
        self._size = size
        self._idle: deque[Pooled] = deque()

    def take(self, new: bool = False) -> Pooled:
        while not new and (pooled := self._last_used()):
            if time.monotonic() < pooled.renew_at:
                return pooled
            pooled.close()
        return Pooled(self._opener)

    def take_idle(self) -> Pooled | None:
        """Never blocks."""
        pooled = self._last_used()
        if pooled and time.monotonic() >= pooled.renew_at:
            self._idle.append(pooled)
            return None
        return pooled

    def give_back(self, pooled: Pooled) -> None:
        pooled.has_waited = True
        self._idle.append(pooled)
        if len(self._idle) > self._size and (spare := self._last_used()):
            spare.close()

    def clear(self) -> None:
        while pooled := self._last_used():
            pooled.close()

    def close(self) -> None:
        self._size = 0  # A connection that is in use is closed when it comes back.
        self.clear()

    def _last_used(self) -> Pooled | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None
