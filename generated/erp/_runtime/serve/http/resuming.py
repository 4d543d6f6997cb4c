"""Lets a legacy client pick up a call's event stream after its last event id.

The SDK's own event store is told no session, can lose an answer that comes while a client
reconnects, and leaves a resumed stream open. So the stream is recorded here, on its way out.
"""

import asyncio
import contextlib
import re
import secrets
import time
from collections import OrderedDict, deque
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from starlette.responses import StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .challenges import refusal

Owner = tuple[str, bytes]
"""A user and their session."""
_KEPT_SECONDS = 300
_MAX_KEPT_STREAMS = 10_000
_MAX_KEPT_BYTES = 64 * 1024 * 1024
_MAX_EVENTS = 512
_RECONNECT_SECONDS = 2
# Earlier clients fail on an event without data, and do not reconnect to a stream that has ended.
_FIRST_POLLING_VERSION = b"2025-11-25"
_ANSWER = re.compile(rb'event: message\r\ndata: \{"jsonrpc":"2.0","id":\d+,"result":')
_UNBUFFERED = (b"x-accel-buffering", b"no")


@dataclass(slots=True)
class _Stream:
    owner: Owner
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    events: deque[bytes] = field(default_factory=lambda: deque(maxlen=_MAX_EVENTS))
    count: int = 0
    sent: int = 0
    """How many events have been written to some connection."""
    resumed: int = 0
    followers: int = 0
    ended: float | None = None
    changed: asyncio.Event | None = None

    def add(self, event: bytes) -> bytes:
        self.count += 1
        self.events.append(b"id: %s-%d\r\n%s" % (self.key.encode(), self.count, event))
        self.wake()
        return self.events[-1]

    def wake(self) -> None:
        if self.changed:
            self.changed.set()
            self.changed = None

    async def after(self, seen: int, seconds: float | None) -> AsyncIterator[bytes]:
        deadline = asyncio.get_running_loop().time() + seconds if seconds else None
        self.resumed += 1
        self.followers += 1
        try:
            while seen < self.count or self.ended is None:
                if seen < self.count:
                    missed = list(self.events)[seen - self.count :]
                    seen = self.sent = self.count
                    yield b"".join(missed)
                    continue
                self.changed = self.changed or asyncio.Event()
                async with asyncio.timeout_at(deadline):
                    await self.changed.wait()
        except TimeoutError:
            return
        finally:
            self.followers -= 1

    async def abandoned(self) -> None:
        """Returns once nobody has come back for the stream in a long while."""
        earlier = None
        while self.followers or earlier != self.resumed:
            earlier = self.resumed
            await asyncio.sleep(_KEPT_SECONDS)


class _Recording:
    """Stands between the SDK and one POST's connection, which may end before the call does."""

    def __init__(self, stream: _Stream, receive: Receive, send: Send, seconds: float | None):
        self.stream = stream
        self.is_stream = False
        self.is_closed = False
        self.timer: asyncio.TimerHandle | None = None
        self._receive = receive
        self._send = send
        self._seconds = seconds
        self._closing: asyncio.Future[None] | None = None

    async def receive(self) -> Message:
        message = await self._receive()
        if self.is_stream and message["type"] == "http.disconnect":
            self.is_closed = True
            await self.stream.abandoned()  # The SDK gives a stream up when it sees the client go.
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            await self._start(message)
            return
        if self.is_stream and message.get("body", b"").startswith(b"event:"):
            # A call's answer is its last event, so one write carries it and ends the stream.
            more = message.get("more_body", False) and not _ANSWER.match(message["body"])
            message = {
                **message,
                "body": self.stream.add(message["body"]),
                "more_body": more,
            }
        await self._forward(message)

    async def _start(self, message: Message) -> None:
        headers = dict(message["headers"])
        has_events = headers.get(b"content-type", b"").startswith(b"text/event-stream")
        self.is_stream = has_events and b"content-length" not in headers
        if self.is_stream and _UNBUFFERED not in message["headers"]:
            message = {**message, "headers": [*message["headers"], _UNBUFFERED]}
        await self._forward(message)
        if self.is_stream and self._seconds:
            first = b"id: %s-0\r\nretry: 250\r\ndata: \r\n\r\n" % self.stream.key.encode()
            await self._forward({"type": "http.response.body", "body": first, "more_body": True})
            self.timer = asyncio.get_running_loop().call_later(self._seconds, self._close)

    async def _forward(self, message: Message) -> None:
        if not self.is_closed:
            self.is_closed = "status" not in message and not message.get("more_body")
            self.stream.sent = self.stream.count
            with contextlib.suppress(OSError):
                await self._send(message)

    def _close(self) -> None:
        self._closing = asyncio.create_task(self._forward({"type": "http.response.body"}))


class ResumableStreams:
    def __init__(self, app: ASGIApp, open_seconds: float) -> None:
        self._app = app
        self._open_seconds = open_seconds
        self._running: dict[str, _Stream] = {}
        self._ended: OrderedDict[str, _Stream] = OrderedDict()
        self._ended_bytes = 0

    @property
    def are_awaited(self) -> bool:
        """Whether a client may be just about to come back for an answer."""
        lately = time.monotonic() - _RECONNECT_SECONDS
        latest = takewhile(
            lambda stream: (stream.ended or 0) > lately, reversed(self._ended.values())
        )
        return any(stream.sent < stream.count for stream in latest)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: Mapping[bytes, bytes] = scope["named_headers"]
        owner = (scope["user"].caller.user, headers[b"mcp-session-id"])
        polls = headers.get(b"mcp-protocol-version", b"") >= _FIRST_POLLING_VERSION
        seconds = self._open_seconds if polls else None
        if scope["method"] == "POST":
            await self._record(scope, _Recording(_Stream(owner), receive, send, seconds))
        elif scope["method"] == "GET" and (last := headers.get(b"last-event-id")):
            await self._resumed(owner, last.decode("latin-1"), seconds)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _record(self, scope: Scope, recording: _Recording) -> None:
        stream = self._running[recording.stream.key] = recording.stream
        try:
            await self._app(scope, recording.receive, recording.send)
        finally:
            del self._running[stream.key]
            stream.ended = time.monotonic()
            stream.wake()
            if recording.timer:
                recording.timer.cancel()
            if stream.count:
                self._ended[stream.key] = stream
                self._ended_bytes += sum(map(len, stream.events))
                self._trim()

    def _resumed(self, owner: Owner, last_event_id: str, seconds: float | None) -> ASGIApp:
        self._trim()
        key, _, number = last_event_id.partition("-")
        stream = self._running.get(key) or self._ended.get(key)
        if not (stream and stream.owner == owner and number.isdecimal() and len(number) < 10):
            return refusal(410, "stream_gone", "This session has no such stream any more.")
        headers = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
        events = stream.after(int(number), seconds)
        return StreamingResponse(events, headers=headers, media_type="text/event-stream")

    def _trim(self) -> None:
        expired = time.monotonic() - _KEPT_SECONDS
        while oldest := next(iter(self._ended.values()), None):
            fits = len(self._ended) <= _MAX_KEPT_STREAMS and self._ended_bytes <= _MAX_KEPT_BYTES
            if fits and (oldest.ended or 0) > expired:
                return
            del self._ended[oldest.key]
            self._ended_bytes -= sum(map(len, oldest.events))
