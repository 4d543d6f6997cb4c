"""What REST and SOAP operations share."""

from ..base import Record


class WebBinding(Record, frozen=True, kw_only=True):
    security: tuple[tuple[str, ...], ...] | None = None
    """The sets of schemes that the operation accepts. An empty set makes credentials optional.

    With no sets the operation is public, and with None the spec does not say.
    """
    server: str | None = None
    """The operation's own address, where it differs from the spec's."""
    supplied: tuple[str, ...] = ()
    """The dotted paths of the arguments that take a session's token."""
