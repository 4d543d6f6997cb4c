"""Tells a host that a slow call is still running, which also keeps its own timeout from firing."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator

from ...model.context import Host

_INTERVAL_SECONDS = 1


@contextlib.contextmanager
def reporting_progress(host: Host) -> Iterator[None]:
    async def report() -> None:
        for seconds in itertools.count(_INTERVAL_SECONDS, _INTERVAL_SECONDS):
            await asyncio.sleep(_INTERVAL_SECONDS)
            with contextlib.suppress(Exception):  # A host that has gone misses nothing.
                await host.report_progress(seconds, None, f"Still working after {seconds} s")

    reporter = asyncio.create_task(report())
    try:
        yield
    finally:
        reporter.cancel()
