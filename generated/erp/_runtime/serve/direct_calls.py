"""Answers a plain read without the SDK's dispatcher, which is a third of its cost.

The SDK still judges the protocol: a read is taken only if the SDK has already served a read with
the same envelope and routing headers. Whatever is unusual goes to the SDK, and so gets its errors.
"""

import logging
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import mcp_types as types
from mcp.server.context import CallNext
from mcp_types.methods import serialize_server_result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from ..common.values import encode_json
from ..system.big_replies import BIG, size_up_to
from .mcp.host import Context
from .mcp.server import McpServer

if TYPE_CHECKING:
    from starlette.requests import Request

_USUAL_PARAMS = frozenset({"name", "arguments", "_meta"})
_RESERVED = "io.modelcontextprotocol/"
_JUDGED_HEADERS = (b"mcp-", b"accept", b"content-type")
_MOST_KEPT = 256
_log = logging.getLogger("mcpgen")


class DirectCall(NamedTuple):
    id: types.RequestId
    context: Context
    params: types.CallToolRequestParams


class DirectCalls:
    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._served: OrderedDict[Hashable, Context] = OrderedDict()
        self._stamp = {types.SERVER_INFO_META_KEY: server.sdk.server_info_stamp}
        if not server.watches_every_call:
            server.sdk.middleware.append(self._note_served)

    def take(
        self, message: types.JSONRPCRequest, request: "Request | None" = None
    ) -> DirectCall | None:
        """`request` is the HTTP request of a modern client, or None on stdio."""
        given = message.params or {}
        if message.method != "tools/call" or not _USUAL_PARAMS.issuperset(given):
            return None
        try:
            params = types.CallToolRequestParams.model_validate(given, by_name=False)
        except ValidationError:
            return None
        if params.name not in self._server.plain_tools:
            return None
        if not (served := self._served.get(_judged(params.name, params.meta, request))):
            return None
        context = replace(
            served, params=given, request_id=message.id, meta=params.meta, request=request
        )
        return DirectCall(message.id, context, params)

    async def answer(self, call: DirectCall) -> types.JSONRPCResponse | types.JSONRPCError:
        version = call.context.protocol_version
        try:
            result = await self._server.call_tool(call.context, call.params)
            result = serialize_server_result("tools/call", version, result)
        except Exception:
            _log.exception("%s failed in the server", call.params.name)
            error = types.ErrorData(code=types.INTERNAL_ERROR, message="Internal server error")
            return types.JSONRPCError(jsonrpc="2.0", id=call.id, error=error)
        if version in MODERN_PROTOCOL_VERSIONS:
            result["_meta"] = self._stamp
        return types.JSONRPCResponse(jsonrpc="2.0", id=call.id, result=result)

    async def _note_served(self, ctx: Context, call_next: CallNext) -> Any:
        if ctx.request and ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            return await call_next(ctx)  # Its session is the SDK's.
        answer = await call_next(ctx)
        if ctx.method == "initialize":
            self._served.clear()
        elif ctx.method == "tools/call" and ctx.params and self._may_keep(ctx.params, ctx.request):
            self._served[_judged(ctx.params["name"], ctx.meta, ctx.request)] = ctx
            if len(self._served) > _MOST_KEPT:
                self._served.popitem(last=False)
        return answer

    def _may_keep(self, params: Mapping[str, Any], request: "Request | None") -> bool:
        """A context keeps its whole request alive, and a write's may hold a password."""
        size = len(request.scope["body"]) if request else size_up_to(BIG, params)
        return params["name"] in self._server.plain_tools and size <= BIG


def _judged(tool: str, meta: Mapping[str, Any] | None, request: "Request | None") -> Hashable:
    """All that the SDK looks at before it lets a call through."""
    reserved = {key: value for key, value in (meta or {}).items() if key.startswith(_RESERVED)}
    if request is None:
        return encode_json(reserved)
    headers = (pair for pair in request.scope["headers"] if pair[0].startswith(_JUDGED_HEADERS))
    return encode_json(reserved), tool, *headers
