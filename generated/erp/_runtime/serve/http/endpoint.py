"""/mcp: finds out who calls, then hands the request to the SDK."""

import argparse
from collections.abc import Mapping

import msgspec
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from ...common.errors import ToolError
from ...common.values import MAX_REQUEST_BYTES
from ...common.web.public_address import Address
from ...model.caller import Caller
from ..local_caller import local_caller
from ..mcp.deep_requests import refusal_if_too_deep
from ..mcp.host import Context
from ..mcp.server import McpServer
from ..service import Service
from .challenges import Challenges, refusal
from .identity import Identities, Identity
from .plain_calls import JSON_MODE, PlainCalls
from .resuming import ResumableStreams


def _caller_of(context: Context) -> Caller:
    assert context.request
    identity: Identity = context.request.scope["user"]
    return identity.caller


class Endpoint:
    def __init__(
        self,
        service: Service,
        identities: Identities | None,
        address: Address,
        options: argparse.Namespace,
    ) -> None:
        server = McpServer(service, _caller_of)
        # The SDK's own Host and Origin checks stay off: `Router` makes them for every route.
        self.sessions = StreamableHTTPSessionManager(
            server.sdk,
            stateless=options.stateless,
            json_response=JSON_MODE,
            json_cancel_on_disconnect=True,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        self.challenges = Challenges(service, identities, address) if identities else None
        self.takes_calls = True
        self._identities = identities
        self._everyone = Identity(local_caller(service.environment))
        self._app = PlainCalls(self.sessions.asgi_app, server, has_sessions=not options.stateless)
        self._streams = ResumableStreams(self._app, options.stream_seconds)
        self._read_and_check = RequestBodyLimitMiddleware(self._check_body, MAX_REQUEST_BYTES)
        self._under_way = 0

    @property
    def is_idle(self) -> bool:
        return not self._under_way and not self._streams.are_awaited

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        identity = await self._identify(scope["named_headers"])
        if isinstance(identity, Response):
            await identity(scope, receive, send)
            return
        scope["user"] = identity
        await self._read_and_check(scope, receive, send)

    async def _identify(self, headers: Mapping[bytes, bytes]) -> Identity | Response:
        if not self._identities or not self.challenges:
            return self._everyone
        scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        try:
            identity = await self._identities.of(token) if token else None
        except ToolError as error:
            return refusal(503, "temporarily_unavailable", error.message, retry_after="5")
        return identity or self.challenges.unauthorized(had_token=bool(token))

    def _lacks_scopes(self, caller: Caller) -> bool:
        if caller.scopes is None or self.challenges is None:
            return False
        return not self.challenges.scopes <= caller.scopes

    async def _check_body(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = [await receive()]  # The limit has gathered the whole body into one message.

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        scope["body"] = unread[0].get("body", b"")
        await (self._refusal(scope) or self._serve)(scope, receive_again, send)

    def _refusal(self, scope: Scope) -> Response | None:
        if too_deep := refusal_if_too_deep(scope["body"]):
            text = too_deep.model_dump_json(by_alias=True, exclude_unset=True)
            return Response(text, 400, media_type="application/json")
        caller = scope["user"].caller
        if self.takes_calls and not self._lacks_scopes(caller):
            return None
        try:
            message = msgspec.json.decode(scope["body"])
        except (ValueError, RecursionError):
            message = None
        # Answers and notifications still pass, since a call under way may wait for one.
        is_request = isinstance(message, dict) and "method" in message and "id" in message
        if is_request and not self.takes_calls:
            description = "The server is shutting down, so nothing was done. Try again."
            return refusal(503, "shutting_down", description, retry_after="1", connection="close")
        if self.challenges and self._lacks_scopes(caller):
            session = scope["named_headers"].get(b"mcp-session-id", b"").decode("latin-1")
            return self.challenges.step_up(caller, message, session[:64] or None)
        return None

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = scope["named_headers"]
        in_session = b"mcp-session-id" in headers and not self.sessions.stateless
        is_call = (
            scope["method"] == "POST" and headers.get(b"mcp-method") != b"subscriptions/listen"
        )
        self._under_way += is_call
        try:
            await (self._streams if in_session else self._app)(scope, receive, send)
        finally:
            self._under_way -= is_call
