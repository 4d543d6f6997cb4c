"""Asking a host's user, which each protocol era does in its own way."""

import contextlib
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ...model.context import Answer, Host, Interruption

Context = ServerRequestContext[Any, Any]
Notify = Callable[[types.JSONRPCNotification], Awaitable[None]]
own_notifier = ContextVar[Notify | None]("own_notifier", default=None)
"""Sends a notification in a call for which the SDK keeps no way back to the host."""
_CONFIRM = "confirm"
# Codex, with full access, accepts a form without fields and asks nobody.
_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {_CONFIRM: {"type": "boolean", "title": "Allow this call", "default": True}},
    "required": [_CONFIRM],
}


class InputNeeded(Interruption):
    def __init__(self, result: types.InputRequiredResult) -> None:
        self.result = result


class McpHost(Host):
    def __init__(self, context: Context, params: types.CallToolRequestParams) -> None:
        self.context = context
        self.params = params
        self.repeats_calls = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        capabilities = context.session.client_capabilities
        elicitation = capabilities.elicitation if capabilities else None
        # An empty capability means forms only.
        has_forms = elicitation is not None and (
            elicitation.form is not None or elicitation.url is None
        )
        self.can_confirm = has_forms and (self.repeats_calls or context.session.can_send_request)
        response = (params.input_responses or {}).get(_CONFIRM)
        # An answer without our ticket is one that nobody asked for.
        if self.repeats_calls and params.request_state and isinstance(response, types.ElicitResult):
            self.answer = Answer(params.request_state, _agrees(response))

    async def confirm(self, question: str, ticket: str, timeout: float) -> bool:
        if self.repeats_calls:
            form = types.ElicitRequestFormParams(message=question, requested_schema=_FORM)
            requests: types.InputRequests = {_CONFIRM: types.ElicitRequest(params=form)}
            raise InputNeeded(
                types.InputRequiredResult(input_requests=requests, request_state=ticket)
            )
        with anyio.move_on_after(timeout), contextlib.suppress(MCPError):
            session = self.context.session
            return _agrees(await session.elicit_form(question, _FORM, self.context.request_id))
        return False

    async def report_progress(self, done: float, total: float | None, message: str) -> None:
        notify, token = own_notifier.get(), (self.context.meta or {}).get("progress_token")
        if not notify:
            await self.context.session.report_progress(done, total, message)
        elif token is not None:
            params = types.ProgressNotificationParams(
                progress_token=token, progress=done, total=total, message=message
            )
            sent = types.ProgressNotification(params=params)
            fields = sent.model_dump(by_alias=True, exclude_none=True)
            await notify(types.JSONRPCNotification(jsonrpc="2.0", **fields))


def _agrees(answer: types.ElicitResult) -> bool:
    """A host that shows only buttons accepts without the field."""
    return answer.action == "accept" and (answer.content or {}).get(_CONFIRM, True) is True
