"""Serves one host over standard input and output."""

import asyncio
import contextlib
import signal

from .local_caller import local_caller
from .mcp.server import McpServer
from .pipes import open_streams
from .service import Service


async def serve_stdio(service: Service) -> None:
    caller = local_caller(service.environment)
    trials: contextlib.AbstractAsyncContextManager[None] = contextlib.nullcontext()
    if service.is_mock:
        from .mcp.trials import TrialServer

        mock = TrialServer(service, lambda _: caller)
        server, trials = mock.sdk, mock.running()
    else:
        server = McpServer(service, lambda _: caller).sdk
    with contextlib.suppress(asyncio.CancelledError):
        async with open_streams() as (reader, writer, can_be_cancelled):
            if can_be_cancelled and (task := asyncio.current_task()):
                # Ending in order lets a write that is under way finish.
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
            async with service.running(), trials:
                await server.run(reader, writer, server.create_initialization_options())
