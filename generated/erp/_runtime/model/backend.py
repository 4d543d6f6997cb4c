"""The contract between the guards and a backend."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from ..contract.requests import Arguments
from .caller import Caller
from .reply import Reply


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
    roles: frozenset[str] = frozenset()
    """Those of the caller's roles that grant the tool. Empty if the server has no roles."""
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
    leaving: Callable[["Call"], Awaitable[None]] | None = None
    """A web backend awaits this once it has its credentials, just before the request leaves."""
    completed: Callable[[Any, "Call"], Any] | None = None
    """Fills a merged update's request in. A backend applies it whenever it prepares one."""
    call_tool: Callable[..., Awaitable[Any]] | None = None
    """Lets an extra tool call another, as the same caller and under that tool's guards."""
    sent: bool = False
    """The backend sets this just before the upstream could act on the request."""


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
        """For a probe and its logins, asked for by running `check` or saving credentials."""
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

    async def check(self, probe: Admitted[None] | None = None) -> str:
        """Reaches the upstream without changing anything, and says what it found.

        `probe` carries a caller's own credentials, to be tried in place of the server's.
        """

    async def close(self) -> None: ...
