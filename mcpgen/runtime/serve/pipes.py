"""Standard input and output as asyncio pipes, for the SDK's stdio transport.

The SDK's own streams switch threads for each read, write and flush, which halves the call rate.
"""

import asyncio
import contextlib
import json
import os
import re
import stat
import sys
from collections.abc import AsyncIterator
from typing import Any, BinaryIO, NamedTuple

import anyio
from mcp.os.win32.utilities import rebind_std_handle_to_fd

from ..common.values import MAX_REQUEST_BYTES
from .mcp.exact_arguments import with_arguments_text

# Room for JSON's escapes, so that the guards can name an oversized call in the ordinary way.
_MAX_LINE_BYTES = 3 * MAX_REQUEST_BYTES
# Turns of the event loop, which take microseconds. The SDK passes answers on one at a time.
_GATHERING_TURNS = 8
_FINISH_SECONDS = 2
_ID = rb'"id"\s*:\s*(\d{1,18}|"[\w-]{1,80}")'
_ID_AT_START = re.compile(rb"\s*\{[^{]*?" + _ID)
_ID_AT_END = re.compile(_ID + rb"[^{}]*\}\s*$")


class _Output:
    """Answers that are ready together leave in one write, and so wake the host once."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._loop = asyncio.get_running_loop()
        self._held: list[str] = []

    async def write(self, text: str) -> None:
        if not self._held:
            self._loop.call_soon(self._release_after, _GATHERING_TURNS)
        self._held.append(text)

    async def flush(self) -> None:
        await self._writer.drain()

    async def finish(self) -> None:
        self._release_after(0)
        with contextlib.suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(self.flush(), _FINISH_SECONDS)

    def _release_after(self, turns: int) -> None:
        if turns:
            self._loop.call_soon(self._release_after, turns - 1)
            return
        held, self._held = self._held, []
        if held and not self._writer.is_closing():
            self._writer.write("".join(held).encode())


class Streams(NamedTuple):
    """In place of the SDK's files."""

    lines: Any
    output: Any
    """None leaves standard output to the SDK."""


@contextlib.asynccontextmanager
async def open_pipes() -> AsyncIterator[Streams]:
    """Where asyncio cannot watch the streams (Windows, a terminal, a file), a thread reads."""
    is_watchable = sys.platform != "win32" and _are_separate_pipes()
    private_input = os.dup(0)
    # From here on a child process reads nothing.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    rebind_std_handle_to_fd(0)
    if not is_watchable:
        # Never closed, since the thread may still wait on it at the end.
        yield Streams(_lines_by_thread(os.fdopen(private_input, "rb", closefd=False)), None)
        return
    loop = asyncio.get_running_loop()
    source, sink = os.fdopen(private_input, "rb", 0), os.fdopen(os.dup(1), "wb", 0)
    os.dup2(2, 1)  # A stray print goes to stderr.
    reader = asyncio.StreamReader(_MAX_LINE_BYTES)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), source)
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), sink
    )
    transport.set_write_buffer_limits(0)
    output = _Output(asyncio.StreamWriter(transport, protocol, None, loop))
    try:
        yield Streams(_lines(reader, output), output)
    finally:
        await output.finish()


def _are_separate_pipes() -> bool:
    source, sink = os.fstat(0), os.fstat(1)
    are_pipes = all(
        stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in (source, sink)
    )
    return are_pipes and not os.path.samestat(source, sink)


async def _lines(reader: asyncio.StreamReader, output: _Output) -> AsyncIterator[str]:
    while not reader.at_eof():
        try:
            line = await reader.readuntil()
        except asyncio.IncompleteReadError as end:
            line = end.partial
        except asyncio.LimitOverrunError:
            await _refuse_line(reader, output)
            continue
        if line.strip():
            yield with_arguments_text(line).decode(errors="replace")


async def _lines_by_thread(source: BinaryIO) -> AsyncIterator[str]:
    async for line in anyio.wrap_file(source):
        if line.strip():
            yield with_arguments_text(line).decode(errors="replace")


async def _refuse_line(reader: asyncio.StreamReader, output: _Output) -> None:
    """Skips an oversized message without holding it, and answers it if its id can be found."""
    start, end = await reader.read(500), b""
    while not end.endswith(b"\n") and not reader.at_eof():
        try:
            chunk = await reader.readuntil()
        except asyncio.LimitOverrunError as overrun:
            chunk = await reader.read(overrun.consumed)
        except asyncio.IncompleteReadError:
            return
        end = (end + chunk[-500:])[-500:]
    found = _ID_AT_START.match(start) or _ID_AT_END.search(end)
    error = {"code": -32600, "message": "The request is larger than 4 MB."}
    reply = {"jsonrpc": "2.0", "id": json.loads(found[1]) if found else None, "error": error}
    await output.write(json.dumps(reply) + "\n")
