"""Calls a REST service."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from ...common.errors import ToolError
from ...common.values import json_safe
from ...common.web.media import JSON
from ...contract.backends.rest import BodyFormat, DeclaredReply, RestBinding
from ...contract.requests import Http
from ...model.backend import Admitted, Call
from ...model.reply import Reply
from ...model.source import Source
from ...system.big_replies import off_loop_if_big
from ..web.messages import WebRequest, WebResponse
from ..web.reading import may_stay_unread, unread
from ..web.transport import LINGER, Transport
from .bodies import build_body, whole_query
from .next_page import linked_query
from .parameters import filled_path, headers_of, query_pairs
from .replies import read_reply

_CONFLICT = (
    "The record has changed since it was read, so this change was not made. "
    "Read it again before you decide."
)
_JSON_BODY = BodyFormat(kind="json", media_type=JSON)


@dataclass(frozen=True, slots=True)
class PreparedHttp:
    request: WebRequest
    shown_body: Any
    binding: RestBinding

    def preview(self) -> dict[str, Any]:
        request = self.request
        return {
            "method": request.method,
            "url": request.url,
            "headers": dict(request.headers),
            "body": self.shown_body,
        }


class HttpBackend:
    binding_type = RestBinding
    linger = LINGER

    def __init__(self, source: Source) -> None:
        self._transport = Transport(source)
        self._masks_field = source.masks_field

    async def prepare(self, request: Http, binding: RestBinding, call: Call) -> PreparedHttp:
        request = call.completed(request, call) if call.completed else request
        try:
            return self._prepare(request, binding, call)
        except UnicodeEncodeError as error:
            character = ascii(error.object[error.start])
            message = f"The character {character} cannot be sent as {error.encoding}. Leave it out."
            raise ToolError("invalid_arguments", message) from None

    def _prepare(self, request: Http, binding: RestBinding, call: Call) -> PreparedHttp:
        charset = self._transport.settings.request_encoding
        path, _, fixed_query = filled_path(request, binding, charset).partition("?")
        base, _, base_query = self._transport.base_url(binding.server).partition("?")
        fixed = [pair for pair in f"{base_query}&{fixed_query}".split("&") if pair]
        query = fixed + query_pairs(request, binding, fixed, charset)
        headers = headers_of(request, binding)
        if binding.query_string:
            query.append(whole_query(binding.query_string, request.query_string, call, charset))
        if call.next_link:
            query = linked_query(query, fixed, call.next_link, binding)
        if binding.accept is not None:
            headers["Accept"] = binding.accept
        if binding.gives_etag:
            # Web servers change the ETag of what they compress, and If-Match then never holds.
            headers["Accept-Encoding"] = "identity"
        body = build_body(binding.body or _JSON_BODY, request.body, call, charset)
        if body:
            headers["Content-Type"] = body.media_type
        url = base.rstrip("/") + path
        if joined := "&".join(filter(None, query)):
            url += f"?{joined}"
        web_request = WebRequest(request.method, url, headers, body.content if body else None)
        return PreparedHttp(web_request, body.shown if body else None, binding)

    async def send(self, admitted: Admitted[PreparedHttp]) -> Reply:
        prepared, call = admitted.prepared, admitted.call
        response = await self._transport.send(prepared.request, call, prepared.binding)
        if may_stay_unread(admitted, response):
            return unread(response, partial(self._read, prepared, call))
        size = len(response.body)
        return await off_loop_if_big(size, self._read, prepared, call, response, has_deadline=True)

    def _read(self, prepared: PreparedHttp, call: Call, response: WebResponse) -> Reply:
        method, declared = prepared.request.method, prepared.binding.reply or DeclaredReply()
        try:
            reply = read_reply(
                response, method, declared, self._transport.settings, self._masks_field, call
            )
        except ToolError as error:
            is_conditional = "If-Match" in prepared.request.headers or "If-Match" in call.headers
            if response.status == 412 and is_conditional and call.risk != "read":
                raise ToolError("conflict", _CONFLICT, **error.details) from None
            raise
        if prepared.binding.gives_etag:
            reply.etag = json_safe(response.headers.get("ETag"))
        reply.url, reply.size = prepared.request.url, len(response.body)
        return reply

    async def check(self, probe: Admitted[None] | None = None) -> str:
        return await self._transport.check(probe)

    async def close(self) -> None:
        await self._transport.close()
