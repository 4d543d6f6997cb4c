"""Shows Redis that this process lives, and notices when Redis has lost its data.

No Python code runs during a long collection, in any thread, so a renewal cannot be the only sign of
life. A subscription needs no code to run, and ends with the process.
"""

import asyncio
import contextlib
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from functools import partial

from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from ...common.errors import ToolError
from .link import Link

_LOOK_SECONDS = 1
_log = logging.getLogger("mcpgen")


class Presence:
    def __init__(self, link: Link, prefix: str, note_loss: Callable[[], Awaitable[None]]) -> None:
        self.process = secrets.token_hex(8)
        self.channels = f"{prefix}process:"
        """Followed by a process's name."""
        self.mark_key = f"{prefix}mark"
        self.mark = b""
        """Random, and stays in Redis for as long as its data does."""
        self._link = link
        self._note_loss = note_loss
        self._looking = asyncio.Lock()
        self._watcher: asyncio.Task[None] | None = None
        self._listener: asyncio.Task[None] | None = None
        self._is_denied = False
        self._is_closed = False

    async def announce(self) -> None:
        """To be awaited before this process stores or claims anything."""
        if not self.mark or not (self._listener or self._is_denied):
            await self.look()

    async def look(self) -> None:
        self._watcher = self._watcher or asyncio.create_task(self._watch())
        client = self._link.client
        async with self._looking:
            if not (self._listener or self._is_denied):
                await self._link.run(self._subscribe)
            while not (found := await self._link.run(lambda: client.get(self.mark_key))):
                mark = secrets.token_hex(8)
                await self._link.run(partial(client.set, self.mark_key, mark, nx=True))
            if self.mark and found != self.mark:
                self._link.disturbed_at = time.monotonic()
                await self._note_loss()
                _log.error("Redis has lost this server's jobs, approvals and stored results.")
            self.mark = found

    async def is_alive(self, process: str) -> bool:
        if self._is_denied or process == self.process:
            return False
        client = self._link.client

        async def ask() -> bool:
            with contextlib.suppress(exceptions.ResponseError):
                return bool((await client.pubsub_numsub(self.channels + process))[0][1])
            return False

        return await self._link.run(ask)

    async def close(self) -> None:
        self._is_closed = True  # On Python 3.11, redis-py can swallow a cancellation.
        if tasks := [task for task in (self._watcher, self._listener) if task]:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=_LOOK_SECONDS)

    async def _watch(self) -> None:
        while not self._is_closed:
            await asyncio.sleep(_LOOK_SECONDS)
            with contextlib.suppress(ToolError):
                await self.look()

    async def _subscribe(self) -> None:
        connection = self._link.subscriber
        await connection.connect()  # type: ignore[no-untyped-call]
        try:
            await connection.send_command("SUBSCRIBE", self.channels + self.process)
            await connection.read_response(push_request=True)
        except BaseException as error:
            await connection.disconnect(nowait=True)
            if not isinstance(error, exceptions.ResponseError):
                raise
            self._is_denied = True
            _log.warning(
                "Redis refuses a subscription to %s*, so a replica that stalls for some seconds "
                "counts as dead, and others may then exceed a concurrency limit.",
                self.channels,
            )
        else:
            self._listener = asyncio.create_task(self._listen(connection))

    async def _listen(self, connection: AbstractConnection) -> None:
        """Nothing is published, so this waits for the connection to end."""
        try:
            with contextlib.suppress(exceptions.RedisError, OSError):
                while connection.is_connected and not self._is_closed:
                    await connection.read_response(timeout=_LOOK_SECONDS, push_request=True)
        finally:
            await connection.disconnect(nowait=True)
            self._listener = None
