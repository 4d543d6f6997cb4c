"""What a write did to one row, for the audit file."""

from typing import Any

from msgspec import Struct

Row = dict[str, Any]


class RowChange(Struct, frozen=True):
    """Rows hold the caller's visible columns as JSON data, not yet masked."""

    key: Row
    before: Row | None
    """None for a new row."""
    after: Row | None
    """None for a deleted row."""
