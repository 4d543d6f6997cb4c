"""What a spec says of an operation's successful reply. The reader writes it; the backend reads."""

from typing import Literal

import msgspec


class DeclaredReply(msgspec.Struct, frozen=True, omit_defaults=True):
    promises: Literal["JSON", "XML", "a file"] | None = None
    """What the reply is, if it cannot be an HTML page."""
    page: bool = False
    data: bool = False
    file: bool = False
    """These three say what the spec offers: an HTML page, JSON or XML, and a file."""
    headers: tuple[str, ...] = ()
    """In lower case."""
