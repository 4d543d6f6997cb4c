"""How much a call may take, and how many may run."""

from .base import Number, Record


class Limits(Record, frozen=True, kw_only=True):
    """For each call of a tool."""

    timeout: Number
    retries: int
    max_items: int
    max_chars: int


class Budgets(Record, frozen=True, kw_only=True):
    """Shared by all the calls of a tool, a source or the server."""

    concurrency: int | None = None
    rate: str | None = None
    rate_per_caller: str | None = None
    queue: int | None = None


NO_BUDGETS = Budgets()


class BreakerSettings(Record, frozen=True, kw_only=True):
    failures: int
    cooldown: Number
