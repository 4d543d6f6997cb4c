"""The limits in force: budgets at every level that names one, all else from the nearest level."""

from msgspec import structs

from ..config import Limits as StatedLimits
from ..runtime.contract.limits import Budgets, Limits

_SECONDS_BY_TIER = {"fast": 2, "standard": 10, "long": 60}
_DEFAULTS = StatedLimits(timeout="standard", retries=1, max_items=20, max_chars=7500, queue=64)
_SOURCE_CONCURRENCY = 4
_SOURCE_RATE = "600/minute"


def _nearest(*levels: StatedLimits) -> StatedLimits:
    """`levels` go from the widest to the narrowest."""
    nearest = _DEFAULTS
    for level in levels:
        nearest = nearest.model_copy(update=level.model_dump(exclude_none=True))
    return nearest


def tool_limits(*levels: StatedLimits) -> Limits:
    limits = _nearest(*levels).model_dump(include=set(Limits.__struct_fields__))
    timeout = limits.pop("timeout")
    return Limits(timeout=_SECONDS_BY_TIER.get(timeout, timeout), **limits)


def budgets(*levels: StatedLimits) -> Budgets:
    """Those that the last level enforces."""
    own = levels[-1]
    return Budgets(
        concurrency=own.concurrency,
        rate=own.rate,
        rate_per_caller=own.rate_per_caller,
        queue=_nearest(*levels).queue if own.concurrency else None,
    )


def source_budgets(server: StatedLimits, source: StatedLimits) -> Budgets:
    """A source's defaults give way to the server's own figures, so that those can raise them."""
    return Budgets(
        concurrency=source.concurrency or server.concurrency or _SOURCE_CONCURRENCY,
        rate=source.rate or (None if server.rate else _SOURCE_RATE),
        rate_per_caller=source.rate_per_caller,
        queue=_nearest(server, source).queue,
    )


def tool_budgets(server: StatedLimits, source: StatedLimits, tool: StatedLimits) -> Budgets:
    own = budgets(server, source, tool)
    if tool.queue is None:
        return own
    # A queue needs slots to wait for.
    concurrency = own.concurrency or source_budgets(server, source).concurrency
    return structs.replace(own, concurrency=concurrency, queue=tool.queue)
