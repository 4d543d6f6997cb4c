"""What the guards know of an incoming call, and what they answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..common.values import json_text
from .caller import Caller
from .reply import Attachment


class Answer(NamedTuple):
    """A user's answer, which a host brings along when it repeats a call."""

    ticket: str
    accepted: bool


class Interruption(Exception):
    """Ends a call so that the protocol layer can get something from the host. Not a failure."""


class Host:
    """The program that runs the model. This base stands for one that can be asked nothing."""

    can_confirm = False
    repeats_calls = False
    """Whether it answers a question by making the call again, with `answer` set."""
    answer: Answer | None = None

    async def confirm(self, question: str, ticket: str, timeout: float) -> bool:
        """Whether the user agreed in time. A host that repeats calls raises Interruption."""
        return False

    async def report_progress(self, done: float, total: float | None, message: str) -> None:
        pass


@dataclass(slots=True, kw_only=True)
class CallContext:
    caller: Caller
    host: Host = field(default_factory=Host)
    session: str | None = None
    trace_headers: Mapping[str, str] = field(default_factory=dict)
    """W3C trace context, to pass on to the upstream."""
    dry_run: bool = False
    confirmed_risk: str = "read"
    """Within an extra tool that the user confirmed: that tool's risk."""


class Result:
    """One JSON object, ready to leave the server."""

    __slots__ = ("attachments", "audited", "text", "value")

    def __init__(
        self, value: dict[str, Any], attachments: tuple[Attachment, ...] = (), text: str = ""
    ) -> None:
        """`text` is the value's JSON, if that is already at hand."""
        self.value = value
        self.text = text or json_text(value)
        self.attachments = attachments
        self.audited: tuple[str, str] | None = None
        """The status and summary for the audit line, where they are not those of a plain call."""

    @property
    def is_error(self) -> bool:
        return "error" in self.value
