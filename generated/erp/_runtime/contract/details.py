"""tools/*.json: what a server reads of a tool on its first call."""

from typing import Any, Generic, Literal, TypeVar

from msgspec import UNSET

from .base import Record, Schema

Binding = TypeVar("Binding")


class ArgumentRule(Record, frozen=True, kw_only=True):
    """How one of a model's arguments becomes the spec's. It is keyed by the spec's name."""

    name: str | None = None
    """What the model calls it."""
    hidden: bool = False
    default: Any = UNSET
    """Sent if the model gives none."""
    value: Any = UNSET
    """Always sent."""
    caller: str | None = None
    """Always sent, from the caller's identity."""
    type: str | None = None
    """What such a value must be converted to."""
    secret: bool = False
    fields: dict[str, "ArgumentRule"] = {}
    create: bool = False
    """Whether the rules of its fields apply even if it is absent."""


Rules = dict[str, ArgumentRule]


class PagingParameter(Record, frozen=True, kw_only=True):
    path: tuple[str, ...]
    text: bool
    number: bool = False
    maximum: int | None = None

    @property
    def name(self) -> str:
        return self.path[-1]


class Paging(Record, frozen=True, kw_only=True):
    style: Literal["page", "offset", "cursor"]
    position: PagingParameter
    size: PagingParameter | None = None
    first: int
    first_is_assumed: bool = False
    """Neither the overlay nor the spec says that pages count from 1."""
    guessed: bool = False
    items: str | None = None
    next: str | None = None
    total: str | None = None
    has_more: str | None = None


class ReplyRules(Record, frozen=True, kw_only=True):
    error_when: str | None = None
    error_message: str | None = None
    parse: bool = False
    select: str | None = None
    paging: Paging | bool = True
    """True follows the service's own links, and false nothing."""
    arguments: tuple[str, ...] = ()
    """Which of `result_fields` and `result_limit` the server takes for itself."""
    item_cap: int | None = None
    """A `max_items` that the overlay states, which `result_limit` cannot raise."""


class ReadArgument(Record, frozen=True, kw_only=True):
    """An argument of a merge's read, and the update's that fills it. Paths are the spec's."""

    path: tuple[str, ...]
    shown_path: tuple[str, ...]
    """As a model would give it; empty if the overlay hides it."""
    origin: tuple[str, ...]
    is_key: bool = False
    """Whether the caller must give it, even if the spec calls it optional."""
    text: bool = False


class Merge(Record, frozen=True, kw_only=True):
    """Dotted paths start at the record, which is the empty one, and leave out list levels."""

    read: str
    """The tool's name."""
    arguments: tuple[ReadArgument, ...]
    request_path: tuple[str, ...] = ()
    reply_path: tuple[str, ...] = ()
    fields: dict[str, tuple[str, ...]] = {}
    required: dict[str, tuple[str, ...]] = {}
    """These two hold what the update declares, for each object."""
    closed: tuple[str, ...] = ()
    """The objects that take no other fields."""
    unmerged: tuple[str, ...] = ()
    """The objects that have several forms, whose fields must not be mixed."""
    read_only: tuple[str, ...] = ()


class ToolDetails(Record, Generic[Binding], frozen=True, kw_only=True):
    schema: Schema | None = None
    """The whole schema, if the catalogue lists a shortened one."""
    definitions: str | None = None
    """The file that holds the schemas to which it refers."""
    parameters: dict[str, str] = {}
    """The function's name for each argument that it does not call as the spec does."""
    rules: Rules = {}
    binding: Binding | None = None
    """What the source's backend needs beside the request."""
    reply: ReplyRules = ReplyRules()
    merge: Merge | None = None
    purpose: str = ""
    """What a gated tool does, for the person who is asked."""
    record: tuple[str, ...] = ()
    """Of a gated whole-object update, the spec's names for the arguments that hold the record."""
    reply_fields: tuple[str, ...] | None = None
    """Dotted paths that the spec declares, for `diff`; None if it declares none.

    Levels are whole. Of a very large reply, the deeper ones are left out.
    """
