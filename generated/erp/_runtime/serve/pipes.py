"""Standard input and output as the streams of messages that the SDK's server takes.

The SDK's own switch threads for each read, write and flush, and pass each message through two more
tasks. That more than halves the call rate.
"""

import asyncio
import contextlib
import json
import os
import re
import stat
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, BinaryIO, NamedTuple

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.os.win32.utilities import rebind_std_handle_to_fd
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import INVALID_REQUEST, ErrorData, JSONRPCError, JSONRPCRequest
from pydantic import ValidationError

from ..common.values import MAX_REQUEST_BYTES
from .mcp.deep_requests import refusal_if_too_deep
from .mcp.exact_arguments import with_arguments_text

# Room for JSON's escapes, so that the guards can name an oversized call in the ordinary way.
_MAX_LINE_BYTES = 3 * MAX_REQUEST_BYTES
# Turns of the event loop, which take microseconds. The SDK takes requests in one at a time.
_GATHERING_TURNS = 8
_FINISH_SECONDS = 2
_ID = rb'"id"\s*:\s*(\d{1,18}|"[\w-]{1,80}")'
_ID_AT_START = re.compile(rb"\s*\{[^{]*?" + _ID)
_ID_AT_END = re.compile(_ID + rb"[^{}]*\}\s*$")


class Streams(NamedTuple):
    """What the SDK's server reads messages from and writes them to."""

    reader: Any
    writer: Any
    can_be_cancelled: bool
    """A thread that reads cannot be."""


class _Output(ObjectSendStream[SessionMessage]):
    """Answers that are ready together leave in one write, and so wake the host once."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._loop = asyncio.get_running_loop()
        self._held: list[str] = []

    async def send(self, item: SessionMessage) -> None:
        await self.write(item.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n")

    async def write(self, text: str) -> None:
        if not self._held:
            self._loop.call_soon(self._release_after, _GATHERING_TURNS)
        self._held.append(text)

    async def flush(self) -> None:
        """Waiting for a slow host would only hold the same answers elsewhere."""

    async def aclose(self) -> None:
        self._release_after(0)

    async def finish(self) -> None:
        await self.aclose()
        with contextlib.suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(self._writer.drain(), _FINISH_SECONDS)

    def _release_after(self, turns: int) -> None:
        if turns:
            self._loop.call_soon(self._release_after, turns - 1)
            return
        held, self._held = self._held, []
        if held and not self._writer.is_closing():
            self._writer.write("".join(held).encode())


class _Input(ObjectReceiveStream[SessionMessage | Exception]):
    def __init__(self, reader: asyncio.StreamReader, output: _Output) -> None:
        self._reader = reader
        self._output = output

    async def receive(self) -> SessionMessage | Exception:
        while not self._reader.at_eof():
            if not (line := await self._line()).strip():
                continue
            text = _text(line)
            try:
                return SessionMessage(JSONRPCRequest.model_validate_json(text, by_name=False))
            except ValidationError:
                if not (refusal := refusal_if_too_deep(line)):
                    return await self._read_by_sdk(text)
                await self._output.send(SessionMessage(refusal))
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        """The pipe stays open until the process ends."""

    async def _read_by_sdk(self, line: str) -> SessionMessage | Exception:
        """All but a sound request is rare, and the SDK knows which of it is owed an error."""

        async def lines() -> AsyncIterator[str]:
            yield line

        files: Any = (lines(), self._output)
        async with stdio_server(*files) as (reader, writer), reader, writer:
            message: SessionMessage | Exception = await reader.receive()
        return message

    async def _line(self) -> bytes:
        try:
            return await self._reader.readuntil()
        except asyncio.IncompleteReadError as end:
            return end.partial
        except asyncio.LimitOverrunError:
            await _refuse_line(self._reader, self._output)
            return b""


@contextlib.asynccontextmanager
async def open_streams() -> AsyncIterator[Streams]:
    """Where asyncio cannot watch the streams (Windows, a terminal, a file), threads do."""
    is_watchable = sys.platform != "win32" and _are_separate_pipes()
    private_input = os.dup(0)
    # From here on a child process reads nothing.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    rebind_std_handle_to_fd(0)
    if not is_watchable:
        # Never closed, since the thread may still wait on it at the end.
        file = os.fdopen(private_input, "rb", closefd=False)
        lines: Any = _lines_by_thread(file, lambda refusal: answers.send(refusal))
        async with stdio_server(lines) as (messages, answers):
            yield Streams(messages, answers, can_be_cancelled=False)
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
        yield Streams(_Input(reader, output), output, can_be_cancelled=True)
    finally:
        await output.finish()


def _are_separate_pipes() -> bool:
    source, sink = os.fstat(0), os.fstat(1)
    are_pipes = all(
        stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in (source, sink)
    )
    return are_pipes and not os.path.samestat(source, sink)


def _text(line: bytes) -> str:
    return with_arguments_text(line).decode(errors="replace")


async def _lines_by_thread(
    source: BinaryIO, refuse: Callable[[SessionMessage], Awaitable[None]]
) -> AsyncIterator[str]:
    async for line in anyio.wrap_file(source):
        if refusal := refusal_if_too_deep(line):
            await refuse(SessionMessage(refusal))
        elif line.strip():
            yield _text(line)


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
    error = ErrorData(code=INVALID_REQUEST, message="The request is larger than 4 MB.")
    refusal = JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]) if found else None, error=error)
    await output.send(SessionMessage(refusal))
