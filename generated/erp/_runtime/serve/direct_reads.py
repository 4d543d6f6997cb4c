"""On stdio, takes direct calls out of the messages on their way to the SDK."""

import asyncio
import contextlib
from typing import NamedTuple

import anyio
import mcp_types as types
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.dispatcher import coerce_request_id
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params
from mcp.shared.message import SessionMessage

from .direct_calls import DirectCall, DirectCalls
from .mcp.host import own_notifier

Incoming = SessionMessage | Exception


class _Read(NamedTuple):
    id: types.RequestId
    task: asyncio.Task[None]

    def stop(self) -> bool:
        """Whether it was still to be answered."""
        return not self.task.cancelling() and self.task.cancel()


class DirectReads(ObjectReceiveStream[Incoming]):
    def __init__(
        self,
        calls: DirectCalls,
        reader: ObjectReceiveStream[Incoming],
        writer: ObjectSendStream[SessionMessage],
    ) -> None:
        self._calls = calls
        self._reader = reader
        self._writer = writer
        self._running: dict[types.RequestId, _Read] = {}

    async def receive(self) -> Incoming:
        try:
            while self._takes(item := await self._reader.receive()):
                pass
        except anyio.EndOfStream:
            await self._end_reads()
            raise
        return item

    async def aclose(self) -> None:
        await self._end_reads()
        await self._reader.aclose()

    def _takes(self, item: Incoming) -> bool:
        match None if isinstance(item, Exception) else item.message:
            case types.JSONRPCRequest() as request:
                return self._start(request)
            case types.JSONRPCNotification(method="notifications/cancelled", params=params):
                named = cancelled_request_id_from_params(params)
                if named is not None and (read := self._running.get(coerce_request_id(named))):
                    read.stop()
        return False

    def _start(self, request: types.JSONRPCRequest) -> bool:
        key = coerce_request_id(request.id)
        if key in self._running or not (call := self._calls.take(request)):
            return False
        task = asyncio.create_task(self._answer(call))
        self._running[key] = _Read(call.id, task)
        task.add_done_callback(lambda _: self._running.pop(key))
        return True

    async def _answer(self, call: DirectCall) -> None:
        own_notifier.set(self._send)
        await self._send(await self._calls.answer(call))

    async def _end_reads(self) -> None:
        reads = list(self._running.values())
        error = types.ErrorData(code=types.CONNECTION_CLOSED, message="Connection closed")
        for request_id in [each.id for each in reads if each.stop()]:
            await self._send(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error))
        await asyncio.gather(*(each.task for each in reads), return_exceptions=True)

    async def _send(self, message: types.JSONRPCMessage) -> None:
        with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            await self._writer.send(SessionMessage(message))
