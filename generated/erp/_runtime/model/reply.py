"""What a backend makes of an upstream's answer."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..common.errors import ToolError
from .row_change import RowChange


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
class Unread:
    """A huge reply waits for its turn as bytes, and holds no slot meanwhile."""

    body: bytes
    read: "Callable[[bytes], Reply]"
    full_size: int = 0
    """Set once the body is compressed."""

    def compress(self) -> None:
        self.body, self.full_size = zlib.compress(self.body, 1), len(self.body)

    def reply(self) -> "Reply":
        body, self.body = self.body, b""
        if self.full_size:  # In one buffer: pieces that are joined would take twice the memory.
            body = zlib.decompress(body, bufsize=self.full_size)
        return self.read(body)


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
    json_text: str | None = None
    """The JSON that `data` was read from, for `merge`, which sends numbers back as they came."""
    etag: str | None = None
    """What the result shows beside `data`, for a later write's If-Match."""
    change: RowChange | None = None
    """What a write did to a table's row."""
    size: int = 0
    """About how many bytes `data` is. Where a backend leaves it out, a later step measures it."""
    unread: Unread | None = None
    """If set, this only stands for the real reply."""
    masked_name: str | None = None
    """What the reply called `data`, if that name is masked. Hooks and rules see no name."""

    def named(self, data: Any) -> Any:
        """As the masks must see it."""
        return {self.masked_name: data} if self.masked_name else data
