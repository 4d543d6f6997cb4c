"""One call's way through the guards."""

import os
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..contract.requests import Arguments
from ..results.paging.walk import Walk
from .backend import Attachment, Call, Prepared, Reply
from .context import CallContext
from .tool import Tool


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: Arguments
    """As the model gave them."""
    context: CallContext
    request_id: str = field(default_factory=lambda: os.urandom(16).hex())
    started: float = field(default_factory=time.monotonic)
    quoted: list[Any] = field(default_factory=list)
    """Other forms of the arguments, whose masked values an error might quote."""
    before_sending: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Steps that run once every limit is passed, such as spending a confirmation."""
    inner_warnings: dict[str, list[str]] = field(default_factory=dict)
    """What an extra tool's own calls warned of, by call. Its code sees only their data."""
    tool: Tool = field(init=False)
    call: Call = field(init=False)
    prepared: Prepared = field(init=False)
    reply: Reply = field(init=False)
    """As the backend gave it, unmasked."""
    walk: Walk | None = None
    """Its place among an upstream's pages."""
    risk: str | None = None
    """None until the tool is known."""
    http_status: int | None = None
    consent: str | None = None
    """How a gated call was agreed to."""
    sending: float | None = None
    """When the call was handed to its backend."""

    def enter(self, tool: Tool) -> None:
        self.tool, self.name, self.risk = tool, tool.name, tool.risk

    def follow_up(self, tool: Tool, arguments: Arguments) -> "ToolCall":
        """A further request that belongs to this call, such as for the next page."""
        tool_call = ToolCall(
            tool.name, arguments, self.context, self.request_id, quoted=self.quoted
        )
        tool_call.enter(tool)
        return tool_call

    @property
    def may_have_changed_something(self) -> bool:
        return self.risk != "read" and self.sending is not None and self.call.sent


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
