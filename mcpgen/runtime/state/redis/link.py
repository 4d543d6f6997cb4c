"""The connections to Redis. A command is sent once, and fails at once while Redis is away."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from redis import exceptions
from redis.asyncio import ConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from ...common.errors import ToolError
from .address import bad_url, connection_options, place_of

T = TypeVar("T")
ScriptCall = tuple[Sequence[str], Sequence[Any]]
_BATCH = 100
_TIMEOUT = 2
_PROBE_SECONDS = 0.2
_CONNECTIONS = 16
_YOUNG_SECONDS = 2
_UNREACHABLE = (exceptions.ConnectionError, exceptions.TimeoutError, OSError)
_DURABLE = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
_log = logging.getLogger("mcpgen")


class Script:
    """A Lua file of this folder, as a function of its keys and arguments."""

    def __init__(self, link: "Link", name: str) -> None:
        self._link = link
        code = Path(__file__).with_name(f"{name}.lua").read_bytes()
        self._script = link.client.register_script(code)

    async def __call__(self, keys: Sequence[str], arguments: Sequence[Any]) -> Any:
        return await self._link.run(lambda: self._script(keys, arguments))

    async def for_each(self, calls: Sequence[ScriptCall]) -> None:
        """Sends the calls in batches, on one connection at a time."""
        for start in range(0, len(calls), _BATCH):
            pipeline = self._link.client.pipeline(transaction=False)
            for keys, arguments in calls[start : start + _BATCH]:
                await self._script(keys, arguments, client=pipeline)
            await self._link.run(pipeline.execute)


class Link:
    def __init__(self, url: str) -> None:
        options = connection_options(url)
        self._place = place_of(options)
        self._password = options.get("password")
        options = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT, **options}
        # By default redis-py sends a command again when its answer is lost.
        options |= {"retry": Retry(NoBackoff(), 0), "redis_connect_func": self._greet}
        try:
            self.pool = ConnectionPool(**options)
            spare = self.pool.make_connection()  # type: ignore[no-untyped-call]
        except (TypeError, ValueError, exceptions.RedisError):
            raise bad_url("has an option after `?` that redis-py does not accept") from None
        self.client: Any = Redis(connection_pool=self.pool)
        self.subscriber: AbstractConnection = spare
        """Outside the pool, whose `max_connections` may leave none for it."""
        self.disturbed_at = float("-inf")
        """When Redis last came back or proved to be a new process, by `time.monotonic`."""
        self.max_memory = 0
        """Redis's own limit in bytes, if it has one."""
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._commands: set[asyncio.Task[Any]] = set()
        self._run_id: str | None = None
        self._outage: Exception | None = None
        self._probing: asyncio.Task[None] | None = None
        self._closed = False

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        # In a task of its own: a command that is cut short costs its connection.
        command = asyncio.create_task(self._attempt(work))
        self._commands.add(command)
        command.add_done_callback(self._forget)
        return await asyncio.shield(command)

    async def close(self) -> None:
        if self._commands:
            await asyncio.wait(self._commands)
        if self._probing:
            # On Python 3.11, redis-py can swallow a cancellation.
            self._closed = True
            self._probing.cancel()
            await asyncio.wait([self._probing])
        await self._disconnect()

    async def _disconnect(self) -> None:
        with contextlib.suppress(*_UNREACHABLE):
            await self.subscriber.disconnect(nowait=True)
            await self.pool.disconnect()

    def _forget(self, command: asyncio.Task[Any]) -> None:
        self._commands.remove(command)
        if not command.cancelled():
            command.exception()  # Its caller may be gone, which asyncio would complain of.

    async def _attempt(self, work: Callable[[], Awaitable[T]]) -> T:
        async with self._turns:
            if self._outage:
                raise self._unavailable(self._outage)
            try:
                return await work()
            except _UNREACHABLE as error:
                if not self._outage:
                    _log.error("%s", self._describe(error))
                    self._outage = error
                    self._probing = asyncio.create_task(self._probe())
                raise self._unavailable(error) from None
            except exceptions.RedisError as error:
                if isinstance(error, exceptions.ReadOnlyError):
                    # After a failover, only a new connection reaches the new primary.
                    await self._disconnect()
                raise self._unavailable(error) from None

    async def _probe(self) -> None:
        while self._outage and not self._closed:
            try:
                await self.client.ping()
            except (exceptions.RedisError, OSError) as error:
                self._outage = error
                await asyncio.sleep(_PROBE_SECONDS)
            else:
                self._outage, self.disturbed_at = None, time.monotonic()
                _log.info("Redis at %s answers again", self._place)

    async def _greet(self, connection: AbstractConnection) -> None:
        await connection.on_connect()
        # A hosted Redis may withhold INFO and CONFIG.
        with contextlib.suppress(exceptions.ResponseError):
            info = await self._ask(connection, "INFO")
            self.max_memory = info.get("maxmemory", 0)
            earlier, self._run_id = self._run_id, info.get("run_id")
            if earlier == self._run_id:
                return
            if earlier or info.get("uptime_in_seconds", 0) < _YOUNG_SECONDS:
                self.disturbed_at = time.monotonic()
            for name, wanted in _DURABLE.items():
                found = await self._ask(connection, "CONFIG GET", name)
                if found.get(name, wanted) != wanted:
                    risk = "it can lose a job, or forget that a change was sent"
                    _log.warning("Set `%s %s` in Redis: otherwise %s.", name, wanted, risk)

    async def _ask(self, connection: AbstractConnection, *command: str) -> Any:
        await connection.send_command(*command)
        return await self.client.parse_response(connection, command[0])

    def _describe(self, error: Exception) -> str:
        cause = str(error).replace(self._password, "***") if self._password else str(error)
        return f"The server cannot use its Redis at {self._place}: {cause.rstrip('.')}."

    def _unavailable(self, error: Exception) -> ToolError:
        advice = "Try again shortly, and tell the user if it lasts."
        return ToolError("unavailable", f"{self._describe(error)} {advice}", retry_after=1)
