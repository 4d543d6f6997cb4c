"""What each step of a call gives the next. call/steps.py has their order."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec import Struct

from ..common.errors import Code, ToolError
from ..contract.requests import Arguments
from .backend import Admitted, Backend, Call, Prepared
from .page_request import PageRequest, Step
from .reply import Attachment, Reply
from .tool import Tool
from .tool_call import Admission, Continuation, ToolCall

LastCheck = Callable[[], Awaitable[None]]
"""Runs once every limit is passed, just before sending, and may still refuse the call."""


class Permit(Struct, frozen=True, kw_only=True):
    """The stored token or approval that admits one call."""

    kind: str
    key: str
    record: Any
    expires: float
    code_if_used: Code
    message_if_used: str


class Allowed(Struct, frozen=True):
    """The caller may use the tool."""

    tool_call: ToolCall
    tool: Tool


class Validated(Struct, frozen=True):
    tool_call: ToolCall
    tool: Tool
    arguments: Arguments
    """Under the spec's names, with the overlay's fixed values."""
    offered: Mapping[str, str]
    """The token or approval that came beside them."""


class PreparedCall(Struct, frozen=True):
    """The request is built, and nothing has been sent."""

    tool_call: ToolCall
    tool: Tool
    offered: Mapping[str, str]
    call: Call
    backend: Backend
    prepared: Prepared
    page: PageRequest | None
    """None where there are no pages to follow, or the backend follows them itself."""


@dataclass(frozen=True, slots=True)
class AdmittedCall(Admitted[Any]):
    """What a backend needs of an admitted call, and what the later steps need."""

    tool_call: ToolCall
    tool: Tool
    backend: Backend
    page: PageRequest | None
    admission: Admission
    permit: Permit | None
    """To be spent just before sending."""

    def at(self, cursor: Any) -> ToolCall:
        """The same call for another page."""
        continues = Continuation(self.admission, cursor, self.call.max_items)
        return self.tool_call.follow_up(self.tool.name, self.tool_call.arguments, continues)


class Answered(Struct, frozen=True):
    admitted: AdmittedCall
    reply: Reply
    data: Any
    """The reply's, or what `after_call` made of it. Not yet masked."""


class Paged(Struct, frozen=True):
    admitted: AdmittedCall
    answered: Answered | None
    """None if a list ends because the service does not give this page."""
    step: Step
    cursor: Any = None
    """JSON that leads to the next page."""


@dataclass(frozen=True, slots=True)
class Page:
    """One reply of the upstream: selected and masked, but not yet trimmed."""

    data: Any
    attachments: tuple[Attachment, ...] = ()
    warnings: tuple[str, ...] = ()
    cursor: Any = None
    """Leads to the next page; None at the end."""
    incomplete: str | None = None
    """Why there is no next page, though the list may go on."""
    headers: Mapping[str, str] = field(default_factory=dict)
    etag: str | None = None
    size: int = 0
    """About how many bytes its reply was, for `off_loop_if_big`."""


class Fetched(Struct, frozen=True):
    admitted: AdmittedCall
    reply: Reply
    """As the backend gave it, for the overlay's expressions. It must not leave the server."""
    page: Page


class OwnCredentials(Protocol):
    """Upstream credentials that each caller supplies."""

    async def variables_for(self, validated: Validated) -> Mapping[str, str]: ...

    async def rejected(self, admitted: AdmittedCall, error: ToolError) -> None:
        """Hears that the upstream refused a call's credentials, and may raise another error."""
