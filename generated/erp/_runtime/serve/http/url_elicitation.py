"""URL elicitation: has a host send its user to a page, in either protocol era."""

import contextlib
import secrets
from collections.abc import Awaitable, Callable

import mcp_types as types
from mcp.shared.exceptions import MCPError

from ...common.errors import ToolError
from ..mcp.host import InputNeeded, McpHost

_KEY = "credentials"


async def open_link(
    host: McpHost, message: str, link: str, finished: Callable[[], Awaitable[None]]
) -> None:
    """Returns once the user has finished there, or at once if the host cannot open links."""
    session, request_id = host.context.session, host.context.request_id
    capabilities = session.client_capabilities
    if not (capabilities and capabilities.elicitation and capabilities.elicitation.url is not None):
        return
    if host.repeats_calls:
        # No ticket is needed: an accept only means "wait", and the page proves who was there.
        answer = (host.params.input_responses or {}).get(_KEY)
        if not isinstance(answer, types.ElicitResult):
            params = types.ElicitRequestURLParams(message=message, url=link)
            requests: types.InputRequests = {_KEY: types.ElicitRequest(params=params)}
            raise InputNeeded(types.InputRequiredResult(input_requests=requests))
        _check_accepted(answer, link)
        await finished()
    elif session.can_send_request:
        question = secrets.token_hex(8)
        with contextlib.suppress(MCPError):
            _check_accepted(await session.elicit_url(message, link, question, request_id), link)
            await finished()
            await session.send_elicit_complete(question, request_id)


def _check_accepted(answer: types.ElicitResult, link: str) -> None:
    if answer.action != "accept":
        message = "The user did not open the page for their credentials, so nothing was sent."
        raise ToolError("declined", f"{message} Do not try again unless they ask.", url=link)
