"""A request for a tool, and what its audit line will say."""

import os
import time
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ..contract.base import Policy, Risk
from ..contract.requests import Arguments
from .backend import Call
from .context import CallContext
from .row_change import RowChange
from .tool import Tool


class Admission(msgspec.Struct, frozen=True):
    """The terms on which a call passed the consent step. Stored results and jobs keep them."""

    tool: str
    """The tool that the caller must still be allowed."""
    risk: Risk
    policy: Policy
    destination: str | None = None
    """Where a gated call's arguments went. The first records of this format have none."""


class Continuation(msgspec.Struct, frozen=True):
    """Makes a request part of a call that was admitted earlier: its next page, job or poll."""

    admission: Admission
    cursor: Any = None
    max_items: int | None = None
    """In place of the tool's own, for an export's larger pages."""


class Sending(msgspec.Struct, frozen=True):
    call: Call
    since: float


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: Arguments
    """As the model gave them."""
    context: CallContext
    continues: Continuation | None = None
    request_id: str = field(default_factory=lambda: os.urandom(16).hex())
    started: float = field(default_factory=time.monotonic)

    # The steps note the rest as they go, so that it is known even if a later one fails.
    tool: Tool | None = None
    roles: frozenset[str] = frozenset()
    """Those of the caller's roles that grant the tool."""
    reach: str = ""
    """Stands for the rows and columns that the caller's roles allow. Stored data keeps it."""
    quoted: list[Any] = field(default_factory=list)
    """Other forms of the arguments, whose masked values an error might quote."""
    consent: str | None = None
    """How a gated call was agreed to."""
    sending: Sending | None = None
    """Set when it is handed to its backend."""
    http_status: int | None = None
    change: RowChange | None = None
    inner_warnings: dict[str, list[str]] = field(default_factory=dict)
    """What an extra tool's own calls warned of, by call. Its code sees only their data."""

    def follow_up(
        self, name: str, arguments: Arguments, continues: Continuation | None = None
    ) -> "ToolCall":
        """A further request that is audited as part of this call."""
        return ToolCall(
            name, arguments, self.context, continues, self.request_id, quoted=self.quoted
        )

    @property
    def may_have_changed_something(self) -> bool:
        sending = self.sending
        return sending is not None and sending.call.risk != "read" and sending.call.sent
