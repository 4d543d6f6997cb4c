"""The contract between the guards and a backend."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from ..common.errors import ToolError
from ..contract.requests import Arguments
from ..contract.sources import SourceSettings
from ..system.environment import Environment


@dataclass(frozen=True, slots=True)
class Caller:
    user: str
    roles: frozenset[str] = frozenset()
    scopes: frozenset[str] | None = None
    """None unless the caller came with an OAuth token."""
    claims: Mapping[str, Any] = field(default_factory=dict)

    def attribute(self, path: str) -> Any:
        """`user`, or `claims.` and a claim's name, which may be a dotted path."""
        if path == "user":
            return self.user
        name = path.removeprefix("claims.")
        value = self.claims.get(name)
        if value is None:
            value = self.claims
            for key in name.split("."):
                value = value.get(key) if isinstance(value, Mapping) else None
        if value is None or value == "":
            message = f"This tool needs the caller's {path}, and this caller has none."
            raise ToolError("forbidden", f"{message} Tell the user; do not try again.")
        return value


@dataclass(frozen=True, slots=True)
class NextLink:
    """A link to the next page, for a backend to apply to the operation's own address."""

    query: str
    held: tuple[tuple[str, ...], ...]
    """The paths of arguments that keep their own values, or stay unsent, whatever it says."""


@dataclass(slots=True, kw_only=True)
class Call:
    """One call on its way to an upstream."""

    tool: str
    risk: str
    caller: Caller
    arguments: Arguments
    operation: str = ""
    """Its key in the spec."""
    max_items: int
    cursor: Any = None
    """An earlier `Reply.cursor`, when the caller follows `more`."""
    next_link: NextLink | None = None
    deadline: float = 0.0
    """On the event loop's clock. Set once the call is confirmed."""
    headers: dict[str, str] = field(default_factory=dict)
    """Headers that the guards add to a web request, such as trace context."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The caller's own credentials. They take the place of variables with the same names."""
    before_send: Callable[[Any], Awaitable[None]] | None = None
    """Lets hooks.py see and change the finished web request, credentials included."""
    call_tool: Callable[..., Awaitable[Any]] | None = None
    """Lets an extra tool call another, as the same caller and under that tool's guards."""
    sent: bool = False
    """The backend sets this just before the upstream could act on the request."""


@dataclass(frozen=True, slots=True)
class Attachment:
    media_type: str
    content: bytes
    name: str | None = None


@dataclass(frozen=True, slots=True)
class ReplyFile:
    """A reply that is declared as a file, and that the guards can also read as data."""

    attachment: Attachment
    text: str
    read_as: bytes
    """`Reply.data` as JSON, before any hook could change it."""
    shown: Any
    """What takes the place of that data when the file is passed on; None keeps the data."""
    losses: tuple[str, ...] = ()
    """Those of the reply's warnings that concern reading it as data, and not the file."""


@dataclass(slots=True)
class Reply:
    data: Any
    """JSON data only: see `values.json_safe` and `values.parse_json`."""
    status: int | None = None
    """The HTTP status, if there is one."""
    headers: Mapping[str, str] = field(default_factory=dict)
    attachments: tuple[Attachment, ...] = ()
    warnings: tuple[str, ...] = ()
    """What the model should know about `data`, such as a snapshot that was cut short."""
    cursor: Any = None
    """JSON from which the backend can fetch the items after these; None at the end."""
    url: str | None = None
    """The request's address, from a backend that can follow a `NextLink`."""
    shown_headers: Mapping[str, str] = field(default_factory=dict)
    """The headers that the result shows beside `data`."""
    file: ReplyFile | None = None
    failure: ToolError | None = None
    """Why this is no success. A later step raises it, so a session can read the reply first."""
    incomplete: str | None = None
    """The one among `warnings` that says rows are left out."""


@dataclass(frozen=True, kw_only=True)
class Source:
    """One entry under `sources`, as the running server sees it."""

    name: str
    settings: SourceSettings
    folder: Path
    """Holds the spec reader's `Spec.files`."""
    overlay_folder: Path
    """What relative paths in the settings start from."""
    state_folder: Path
    """For files that the server makes. It may not exist yet."""
    environment: Environment
    concurrency: int
    masks_field: Callable[[str], bool]
    """Whether results hide the value of a field with this name."""
    request_for: Callable[[str, Arguments], tuple[Any, Any]]
    """The request and binding for an operation's key, withheld or not, such as a login."""


class Prepared(Protocol):
    def preview(self) -> dict[str, Any]:
        """What will be sent, without credentials: for dry runs and confirmations."""


P = TypeVar("P", covariant=True)


@dataclass(frozen=True, slots=True)
class Admitted(Generic[P]):
    """A prepared call that may be sent. For a tool, only the consent step makes one."""

    prepared: P
    call: Call

    def carrying(self, prepared: Any, call: Call) -> "Admitted[Any]":
        """Another request that this call needs, such as a login."""
        return Admitted(prepared, call)

    @staticmethod
    def for_check() -> "Admitted[None]":
        """For the `check` command, whose user asked for its probe and logins by running it."""
        call = Call(tool="", risk="read", caller=Caller(""), arguments={}, max_items=1)
        return Admitted(None, call)


class Backend(Protocol):
    binding_type: Any
    """What a tool's `binding` is decoded as."""
    linger: float
    """Seconds past the deadline for which `send` keeps its slot before it is cancelled.

    Hanging up does not stop a web service's work, whereas a database query can be stopped.
    """

    async def prepare(self, request: Any, binding: Any, call: Call) -> Prepared:
        """Builds the request without contacting the upstream, and without needing credentials."""

    async def send(self, admitted: Admitted[Any]) -> Reply:
        """Makes one attempt. If cancelled, it stops its work and ends only once that has ended."""

    async def check(self) -> str:
        """Reaches the upstream without changing anything, and says what it found."""

    async def close(self) -> None: ...
