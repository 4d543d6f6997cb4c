"""The parts of a review. A value is one line of text, in which nothing is invisible."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

RowStatus = Literal["found", "absent", "unread"]


class PresentRow(NamedTuple):
    """Empty for a call that is no update or delete of a table."""

    status: RowStatus | None = None
    values: dict[str, Any] | None = None


class Field(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    """A path such as `lines[0].sku`."""
    meaning: str = ""
    """From the overlay or the spec."""
    value: str | None = None
    """What the call sends. None for a column that it does not name."""
    present: str | None = None
    """What the table's row held when the review was made."""


class Review(Struct, frozen=True, kw_only=True, omit_defaults=True):
    action: str = ""
    """What the operation does, in the overlay's words."""
    fields: tuple[Field, ...] = ()
    row: RowStatus | None = None
    """For a table's update or delete. `unread`: the caller may not read it, or the read failed."""
    left_out: tuple[str, ...] = ()
    """Fields that a whole-object update does not give, and the service may therefore clear."""
    keeps_the_rest: bool = False
    """The server reads the record first, so fields that are not given keep their values."""
    details: dict[str, Any] = {}
    """The raw request."""
    is_masked: bool = False
    """Whether the overlay's masks apply. Secrets are always hidden."""
