"""Serves one host over standard input and output."""

import asyncio
import contextlib
import signal

from mcp.server.stdio import stdio_server

from .local_caller import local_caller
from .mcp.server import McpServer
from .pipes import open_pipes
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
        async with open_pipes() as pipes:
            if pipes.output and (task := asyncio.current_task()):
                # Ending in order lets a write that is under way finish. A thread that reads
                # cannot be cancelled, so without pipes the signal keeps its default.
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
            async with service.running(), trials, stdio_server(*pipes) as (reader, writer):
                await server.run(reader, writer, server.create_initialization_options())
