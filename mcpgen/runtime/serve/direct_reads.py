"""Takes plain reads on stdio past the SDK's dispatcher, which is a third of their cost.

The SDK still decides what a connection is: its era, its version and its client. A read comes here
only if the SDK has already served a call with the same envelope. Whatever is unusual goes to the
SDK, and so gets its errors.
"""

import asyncio
import contextlib
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import anyio
import mcp_types as types
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.dispatcher import coerce_request_id
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params
from mcp.shared.message import SessionMessage
from mcp_types.methods import serialize_server_result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from .mcp.host import Context, own_notifier
from .mcp.server import McpServer

Incoming = SessionMessage | Exception
_USUAL_PARAMS = frozenset({"name", "arguments", "_meta"})
_RESERVED = "io.modelcontextprotocol/"
_log = logging.getLogger("mcpgen")


class _Read(NamedTuple):
    id: types.RequestId
    task: asyncio.Task[None]

    def stop(self) -> bool:
        """Whether it was still to be answered."""
        return not self.task.cancelling() and self.task.cancel()


class DirectReads(ObjectReceiveStream[Incoming]):
    """Gives the SDK the messages that it does not answer itself."""

    def __init__(
        self,
        server: McpServer,
        reader: ObjectReceiveStream[Incoming],
        writer: ObjectSendStream[SessionMessage],
    ) -> None:
        self._server = server
        self._reader = reader
        self._writer = writer
        self._running: dict[types.RequestId, _Read] = {}
        self._accepted: Context | None = None
        """Of the last call that the SDK let through."""
        self._stamp = {types.SERVER_INFO_META_KEY: server.sdk.server_info_stamp}
        server.sdk.middleware.append(self._note_accepted)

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

    async def _note_accepted(self, ctx: Context, call_next: Any) -> Any:
        answer = await call_next(ctx)
        if ctx.method == "tools/call":
            self._accepted = ctx
        return answer

    def _takes(self, item: Incoming) -> bool:
        match None if isinstance(item, Exception) else item.message:
            case types.JSONRPCRequest(method="tools/call") as request:
                return self._start(request)
            case types.JSONRPCRequest(method="initialize"):
                self._accepted = None
            case types.JSONRPCNotification(method="notifications/cancelled", params=params):
                named = cancelled_request_id_from_params(params)
                if named is not None and (read := self._running.get(coerce_request_id(named))):
                    read.stop()
        return False

    def _start(self, request: types.JSONRPCRequest) -> bool:
        given, key = request.params or {}, coerce_request_id(request.id)
        if not (self._accepted and _USUAL_PARAMS.issuperset(given)) or key in self._running:
            return False
        try:
            params = types.CallToolRequestParams.model_validate(given, by_name=False)
        except ValidationError:
            return False
        is_plain = params.name in self._server.plain_tools
        if not is_plain or _envelope(params.meta) != _envelope(self._accepted.meta):
            return False
        context = replace(self._accepted, params=given, request_id=request.id, meta=params.meta)
        task = asyncio.create_task(self._answer(request.id, context, params))
        self._running[key] = _Read(request.id, task)
        task.add_done_callback(lambda _: self._running.pop(key))
        return True

    async def _answer(
        self, request_id: types.RequestId, context: Context, params: types.CallToolRequestParams
    ) -> None:
        own_notifier.set(self._send)
        version = context.protocol_version
        try:
            result = await self._server.call_tool(context, params)
            result = serialize_server_result(context.method, version, result)
            if version in MODERN_PROTOCOL_VERSIONS:
                result["_meta"] = self._stamp
            await self._send(types.JSONRPCResponse(jsonrpc="2.0", id=request_id, result=result))
        except Exception:
            _log.exception("%s failed in the server", params.name)
            await self._refuse(request_id, types.INTERNAL_ERROR, "Internal server error")

    async def _end_reads(self) -> None:
        reads = list(self._running.values())
        for request_id in [each.id for each in reads if each.stop()]:
            await self._refuse(request_id, types.CONNECTION_CLOSED, "Connection closed")
        await asyncio.gather(*(each.task for each in reads), return_exceptions=True)

    async def _refuse(self, request_id: types.RequestId, code: int, message: str) -> None:
        error = types.ErrorData(code=code, message=message)
        await self._send(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error))

    async def _send(self, message: types.JSONRPCMessage) -> None:
        with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            await self._writer.send(SessionMessage(message))


def _envelope(meta: Mapping[str, Any] | None) -> dict[str, Any]:
    return {key: value for key, value in (meta or {}).items() if key.startswith(_RESERVED)}
