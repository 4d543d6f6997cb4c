"""Turns valid arguments into a backend's request. Nothing is sent."""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..common.values import json_safe
from ..model.backend import Call, NextLink
from ..model.stages import OwnCredentials, PreparedCall, Validated
from ..results.masking import Masker
from ..results.paging.links import held_arguments
from ..results.paging.pager import Pager
from .hooks import SOURCE as HOOKS_SOURCE
from .hooks import Hooks
from .upstreams import Upstreams


@dataclass(frozen=True, kw_only=True)
class Preparer:
    upstreams: Upstreams
    hooks: Hooks
    pager: Pager
    masker: Masker
    credentials: OwnCredentials | None
    tool_caller: Callable[[Validated], Callable[..., Awaitable[Any]]]
    """Makes the `call.call_tool` of an extra tool."""

    async def prepare(self, validated: Validated) -> PreparedCall:
        tool_call, tool = validated.tool_call, validated.tool
        continues = tool_call.continues
        cursor = continues.cursor if continues else None
        max_items = (continues and continues.max_items) or tool.entry.limits.max_items
        page = self.pager.request(validated, cursor, max_items)
        arguments = page.arguments if page else validated.arguments
        call = Call(
            tool=tool.name,
            risk=tool.risk,
            caller=tool_call.context.caller,
            roles=tool_call.roles,
            arguments=arguments,
            operation=tool.entry.operation,
            max_items=max_items,
            cursor=cursor,
            headers=dict(tool_call.context.trace_headers),
            variables=await self.credentials.variables_for(validated) if self.credentials else {},
            call_tool=self.tool_caller(validated) if tool.source == HOOKS_SOURCE else None,
        )
        if self.hooks.before_call:
            # A copy, since a confirmation is bound to the arguments as the model gave them.
            call.arguments = deepcopy(arguments)
            await self.hooks.before_call(call)
        if page and page.cursor and page.cursor.link:
            held = held_arguments(tool.details.rules, arguments, call.arguments)
            call.next_link = NextLink(page.cursor.link, held)
        if self.hooks.before_send:
            call.before_send = partial(self.hooks.before_send, call)
        backend = await self.upstreams.backend(tool.source)
        request = tool.implementation.request(call.arguments)
        prepared = await backend.prepare(request, tool.binding(backend.binding_type), call)
        return PreparedCall(tool_call, tool, validated.offered, call, backend, prepared, page)

    def preview(self, request: PreparedCall) -> dict[str, Any]:
        quoted = [request.tool_call.arguments, request.tool_call.quoted]
        masked: dict[str, Any] = self.masker.message(json_safe(request.prepared.preview()), quoted)
        return masked
