"""Which page of a service's list a call asks for, and what follows it."""

from typing import Any

from msgspec import Struct

from ..common.errors import ToolError
from ..common.exact_numbers import parse_number
from ..common.paths import get_path, with_path
from ..contract.details import Paging, PagingParameter
from ..contract.requests import Arguments
from .cursor import Cursor


class PageRequest(Struct, frozen=True, kw_only=True):
    arguments: Arguments
    """With the page's position and size."""
    options: Paging | None
    cursor: Cursor | None
    """None for the page that the caller asked for."""
    follows_links: bool
    max_items: int
    assumes_first: bool = False
    """Whether that page was taken to be number 1, without evidence."""
    doubts_first: bool = False
    """Whether the service's answers have left that open."""

    @property
    def position(self) -> int:
        return (self.options and count_in(self.options.position, self.arguments)) or 0

    @property
    def asked_size(self) -> int | None:
        size = self.options.size if self.options else None
        return count_in(size, self.arguments) if size else None


class Step(Struct, frozen=True):
    """From one page to the next, if there is one."""

    cursor: Cursor | None = None
    incomplete: str | None = None
    """Why the walk stops, though the list may go on."""
    keeps_items: bool = True
    warning: str | None = None


def count_in(parameter: PagingParameter, arguments: Arguments) -> int | None:
    """A page number, offset or size, which a spec may declare as text."""
    value = get_path(arguments, parameter.path)
    if value in (None, ""):
        return None
    if (number := parse_number(str(value))) is None:
        message = f"{parameter.name} must be a number. Nothing was sent."
        raise ToolError("invalid_arguments", f"{message} Leave it out, and follow `more`.")
    return int(number)


def set_in(parameter: PagingParameter, arguments: Arguments, value: Any) -> Arguments:
    if parameter.text:
        value = str(value)
    elif parameter.number and isinstance(value, str):
        value = parse_number(value) or value
    return with_path(arguments, parameter.path, value)
