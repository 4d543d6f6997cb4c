"""Answers a call that will ask its host nothing without the SDK's event stream.

That stream takes up to six tasks for each call, and costs as much as all the guards together. The
SDK's JSON mode has none, but cannot ask a question or keep a connection alive. So the mode is
chosen for each request, and a stream is opened here once a call turns out to be slow.
"""

import asyncio
import json
from collections.abc import Mapping
from typing import Any, Literal

import anyio
import msgspec
from mcp_types import JSONRPCNotification, JSONRPCRequest
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..direct_calls import DirectCall, DirectCalls
from ..mcp.host import own_notifier
from ..mcp.server import McpServer

_PING_SECONDS = 15
# A legacy client can resume only a stream that has begun.
_LEGACY_WAIT_SECONDS = 0.1
_MODERN = {version.encode() for version in MODERN_PROTOCOL_VERSIONS}
_EVENT = b"event: message\r\ndata: %s\r\n\r\n"
_STREAM_HEADERS = (
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
)


class _Params(msgspec.Struct):
    name: str


class _Call(msgspec.Struct):
    id: int | str
    method: Literal["tools/call"]
    params: _Params


_CALL = msgspec.json.Decoder(_Call)


class _JsonMode:
    def __bool__(self) -> bool:
        return own_notifier.get() is not None


JSON_MODE: Any = _JsonMode()
"""For the SDK's `json_response`, which it tests anew in each request."""


class _Answer:
    """Stands between the SDK's JSON response and the connection."""

    def __init__(
        self, receive: Receive, send: Send, is_modern: bool, session: bytes | None
    ) -> None:
        self.while_wanted = anyio.CancelScope()
        self._receive = receive
        self._send = send
        self._is_modern = is_modern
        self._session = session
        self._start: Message = {}
        self._is_stream = False
        self._writing = asyncio.Lock()
        self._tasks: list[asyncio.Task[None]] = []
        wait = _PING_SECONDS if is_modern else _LEGACY_WAIT_SECONDS
        self._timer = asyncio.get_running_loop().call_later(wait, self._keep_open)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._start = message
            return
        self._timer.cancel()
        body = message.get("body", b"")
        if self._is_stream:
            await self._write(body and _EVENT % body, more=False)
        elif self._is_modern or self._start["status"] != 200:
            await self._send(self._start)
            await self._send(message)
        else:
            # Scripts that were written for a legacy session expect an event.
            event = _EVENT % body
            await self._open((b"content-length", b"%d" % len(event)))
            await self._send({"type": "http.response.body", "body": event})

    async def notify(self, notification: JSONRPCNotification) -> None:
        await self._write(_EVENT % notification.model_dump_json().encode())

    def watch_client(self) -> None:
        self._tasks.append(asyncio.create_task(self._watch_client()))

    def close(self) -> None:
        self._timer.cancel()
        for task in self._tasks:
            task.cancel()

    def _keep_open(self) -> None:
        self._tasks.append(asyncio.create_task(self._ping()))
        if not self._is_modern:  # The SDK watches only a modern client in its JSON mode.
            self.watch_client()

    async def _watch_client(self) -> None:
        """Without a session, leaving is the only way to cancel. With one, a client may resume."""
        while (await self._receive())["type"] != "http.disconnect":
            pass
        if not self._start:
            self.while_wanted.cancel()

    async def _ping(self) -> None:
        while not self._start:
            await self._write(b": ping\r\n\r\n")
            await asyncio.sleep(_PING_SECONDS)

    async def _write(self, body: bytes, *, more: bool = True) -> None:
        async with self._writing:
            if more and self._start:  # The answer has come, and nothing may follow it.
                return
            if not self._is_stream:
                self._is_stream = True
                await self._open()
            await self._send({"type": "http.response.body", "body": body, "more_body": more})

    async def _open(self, *more_headers: tuple[bytes, bytes]) -> None:
        headers = [*_STREAM_HEADERS, *more_headers]
        if self._session:
            headers.append((b"mcp-session-id", self._session))
        await self._send({"type": "http.response.start", "status": 200, "headers": headers})


class PlainCalls:
    def __init__(self, app: ASGIApp, server: McpServer, *, has_sessions: bool) -> None:
        self._app = app
        self._tools = server.plain_tools
        self._direct_calls = DirectCalls(server)
        self._has_sessions = has_sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: Mapping[bytes, bytes] = scope["named_headers"]
        # The next request on a connection can inherit this one's context.
        own_notifier.set(None)
        is_modern = headers.get(b"mcp-protocol-version") in _MODERN
        needs_session = self._has_sessions and not is_modern
        session = headers.get(b"mcp-session-id") if needs_session else None
        takes_streams = b"text/event-stream" in headers.get(b"accept", b"")
        can_answer = scope["method"] == "POST" and takes_streams and (session or not needs_session)
        if not (can_answer and self._is_plain(scope["body"])):
            await self._app(scope, receive, send)
            return
        answer = _Answer(receive, send, is_modern, session)
        own_notifier.set(answer.notify)
        try:
            with answer.while_wanted:
                call = self._direct_call(scope, receive) if is_modern else None
                app = await self._answer_directly(call, answer) if call else self._app
                await app(scope, receive, answer.send)
        finally:
            answer.close()

    def _direct_call(self, scope: Scope, receive: Receive) -> DirectCall | None:
        try:
            message = JSONRPCRequest.model_validate_json(scope["body"], by_name=False)
        except ValidationError:
            return None
        return self._direct_calls.take(message, Request(scope, receive))

    async def _answer_directly(self, call: DirectCall, answer: _Answer) -> Response:
        assert call.context.request
        await call.context.request.body()  # Before the watch, which would take it.
        answer.watch_client()
        message = (await self._direct_calls.answer(call)).model_dump(exclude_unset=True)
        # In ASCII, as the SDK writes it.
        return Response(json.dumps(message, separators=(",", ":")), media_type="application/json")

    def _is_plain(self, body: bytes) -> bool:
        try:
            return _CALL.decode(body).params.name in self._tools
        except (ValueError, RecursionError):
            return False
