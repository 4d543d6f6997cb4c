"""Serves one host over standard input and output."""

import asyncio
import contextlib
import signal

from .direct_calls import DirectCalls
from .direct_reads import DirectReads
from .local_caller import local_caller
from .mcp.server import McpServer
from .pipes import open_streams
from .service import Service


async def serve_stdio(service: Service) -> None:
    caller = local_caller(service.environment)
    trials: contextlib.AbstractAsyncContextManager[None] = contextlib.nullcontext()
    server: McpServer
    if service.is_mock:
        from .mcp.trials import TrialServer

        server = mock = TrialServer(service, lambda _: caller)
        trials = mock.running()
    else:
        server = McpServer(service, lambda _: caller)
    with contextlib.suppress(asyncio.CancelledError):
        async with open_streams() as (reader, writer, can_be_cancelled):
            if can_be_cancelled and (task := asyncio.current_task()):
                # Ending in order lets a write that is under way finish.
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
            reader = DirectReads(DirectCalls(server), reader, writer)
            async with service.running(), trials:
                await server.sdk.run(reader, writer, server.sdk.create_initialization_options())
