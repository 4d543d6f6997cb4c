"""Interpreter settings that make a process start and answer faster."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any


def run(work: Coroutine[Any, Any, None]) -> None:
    if sys.platform == "win32":
        from .windows import new_event_loop

        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(work)
    else:
        import uvloop

        uvloop.run(work)
