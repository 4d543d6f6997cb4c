"""The overlay's `paging` for one tool, as the generator hands it to a server."""

from typing import Any, Literal

import msgspec

from ...common.errors import ToolError
from ...common.exact_numbers import parse_number
from ...common.paths import get_path, with_path
from ...contract.requests import Arguments


class Parameter(msgspec.Struct, frozen=True, kw_only=True):
    path: list[str]
    text: bool
    number: bool = False
    maximum: int | None = None

    @property
    def name(self) -> str:
        return self.path[-1]

    def count_in(self, arguments: Arguments) -> int | None:
        """A page number, offset or size, which a spec may declare as text."""
        value = get_path(arguments, self.path)
        if value in (None, ""):
            return None
        if (number := parse_number(str(value))) is None:
            message = f"{self.name} must be a number. Nothing was sent."
            raise ToolError("invalid_arguments", f"{message} Leave it out, and follow `more`.")
        return int(number)

    def set_in(self, arguments: Arguments, value: Any) -> Arguments:
        if self.text:
            value = str(value)
        elif self.number and isinstance(value, str):
            value = parse_number(value) or value
        return with_path(arguments, self.path, value)


class Options(msgspec.Struct, frozen=True, kw_only=True):
    style: Literal["page", "offset", "cursor"]
    position: Parameter
    size: Parameter | None = None
    first: int
    first_is_assumed: bool = False
    """Neither the overlay nor the spec says that pages count from 1."""
    guessed: bool = False
    offset_is_checked: bool = False
    """The service has shown this process that a guessed offset can be used."""
    items: str | None = None
    next: str | None = None
    total: str | None = None
    has_more: str | None = None
