"""What an overlay can say about one tool."""

import re
from typing import Annotated, Any, Literal, Self

from limits import parse_many
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from ..runtime.contract.base import Policy, Risk
from .base import JmesPath, LiteralValue, Mark, Section, Texts
from .jobs import PolledJob

HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
# These say where a request goes and how it is framed, which no argument may decide.
MANAGED_HEADERS = {
    *("accept", "accept-encoding", "connection", "content-length", "content-type", "expect"),
    *("host", "proxy-authorization", "te", "trailer", "transfer-encoding", "upgrade"),
}


def _check_rate(rate: str) -> str:
    try:
        if all(item.amount > 0 for item in parse_many(rate)):
            return rate
    except ValueError:
        pass
    raise ValueError("a rate looks like 600/minute, 10/second or 5000/day")


Rate = Annotated[str, AfterValidator(_check_rate)]


class Limits(Section):
    timeout: Literal["fast", "standard", "long"] | PositiveFloat | None = None
    """fast (2 s), standard (10 s, the default), long (60 s) or a number of seconds."""
    retries: int | None = Field(None, ge=0, le=10)
    """How often a failed read is tried again; 1 by default. A write never is."""
    max_items: PositiveInt | None = None
    """The most list items in one result; 20 by default."""
    max_chars: int | None = Field(None, ge=1000)
    """The most characters in one result; 7500 by default."""
    concurrency: PositiveInt | None = None
    """How many calls may run at once; 4 for a source by default."""
    rate: Rate | None = None
    """How many calls may start in a period; 600/minute for a source by default."""
    rate_per_caller: Rate | None = None
    """The same, for each caller alone."""
    queue: int | None = Field(None, ge=0)
    """How many calls may wait for a slot; 64 by default."""


class ParamConfig(Section):
    add: Literal["query", "header", "cookie"] | None = None
    """Where to send a parameter that an OpenAPI spec omits."""
    name: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,64}$")
    """The name that a model sees. The spec's name is still sent."""
    description: str | None = None
    """What it means and what it looks like."""
    example: LiteralValue = None
    """A value to show the model."""
    pattern: str | None = None
    """A regular expression that the value must match."""
    enum: list[Any] | None = Field(None, min_length=1)
    """The only values allowed."""
    required: bool | None = None
    """Whether a model must give it, whatever the spec says."""
    hidden: bool = False
    """Keeps the parameter from the model."""
    default: LiteralValue = None
    """Sent when the model omits the parameter."""
    value: LiteralValue = None
    """Always sent, and hidden from the model. It may hold ${VAR}."""
    caller: str | None = Field(default=None, pattern=r"^(user|claims\..+)$")
    """Always sent, from the caller's identity: `user`, or a claim such as `claims.tenant`."""


class Paging(Section):
    """How the upstream pages. Name exactly one of page, offset and cursor.

    `next`, `total` and `has_more` can also read a header, as in `headers."X-Total"`.
    """

    page: str | None = None
    """The parameter that takes a page number."""
    offset: str | None = None
    """The parameter that takes the number of items to skip."""
    cursor: str | None = None
    """The parameter that takes the cursor found at `next`."""
    size: str | None = None
    """The parameter that takes the page size."""
    first: int | None = None
    """The first offset (0 by default) or page number (by default, the service is asked)."""
    items: JmesPath | None = None
    """Where the list stands in the reply; by default one named like `items`, or the longest."""
    next: JmesPath | None = None
    """Where the reply holds the next cursor, or an address with that cursor in its query."""
    total: JmesPath | None = None
    """Where the number of all items stands in the reply."""
    has_more: JmesPath | None = None
    """An expression over the reply that is true while pages remain."""
    guessed: bool = False
    """Marks an entry that `init` proposed. The service's own next-page links win over it."""

    @model_validator(mode="after")
    def _one_style(self) -> Self:
        if sum(map(bool, (self.page, self.offset, self.cursor))) != 1:
            raise ValueError("paging needs exactly one of page, offset and cursor")
        if self.cursor and not self.next:
            raise ValueError("paging by cursor needs `next`: where the reply holds the cursor")
        return self


class Merge(Section):
    """For a read whose arguments or reply do not mirror the update's."""

    read: str
    """The operation of the same source that reads the record."""
    arguments: dict[str, str] | None = None
    """For each parameter of the read, the update's that fills it; by default its namesake."""
    record: str | None = None
    """The dotted path of the record in the reply; by default where the spec shows its fields."""


class ReplyOptions(Section):
    error_when: JmesPath | None = None
    """An expression over a successful reply that is true when it reports a failure."""
    error_message: JmesPath | None = None
    """Where such a reply holds its message."""


class ToolConfig(ReplyOptions):
    name: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]+$")
    """The tool's whole name. No prefix is added."""
    title: str | None = None
    """A name for people, shown by hosts."""
    icon: Annotated[str | None, Mark.PATH] = None
    """An https or data URL, or an image file."""
    description: str | None = None
    """What the tool does. It replaces the spec's text."""
    use_when: Texts = []
    """Situations in which a model should choose this tool."""
    avoid_when: Texts = []
    """Situations in which it should not."""
    enabled: bool | None = None
    """False withholds the tool. True turns on a SQL write."""
    risk: Risk | None = None
    """Replaces the inferred risk."""
    policy: Policy | None = None
    """Replaces the server's policy for this tool's risk."""
    require: Texts = []
    """Prompts or resources whose text comes with the confirmation, before anything runs."""
    scopes: Texts = []
    """OAuth scopes that a caller's token must hold."""
    limits: Limits = Limits()
    """The tool's own limits and budgets."""
    params: Annotated[dict[str, ParamConfig], Mark.TYPED_BY_SPEC] = {}
    """Keyed by the spec's name. A dotted path reaches a nested field."""
    parse: bool = False
    """Turns each string in the reply that holds a whole JSON or XML document into data."""
    select: JmesPath | None = None
    """The part of the reply to return."""
    paging: Annotated[Literal[False] | Paging | None, Mark.REPLACED_WHOLE] = None
    """How `more` follows the upstream's pages; by default, by its links. False follows none."""
    merge: Annotated[str | Merge | None, Mark.REPLACED_WHOLE] = None
    """The read whose reply fills in what a caller leaves out of a whole-object update."""
    job: bool | PolledJob = False
    """Answers at once with a job. A section describes an upstream that is asynchronous itself."""
    summarize: bool = False
    """Has the host's model condense a result that is too large, where the host allows it."""

    @model_validator(mode="after")
    def _added_can_be_sent(self) -> Self:
        for name, param in self.params.items():
            if param.add in ("header", "cookie") and not HEADER_NAME.fullmatch(name):
                raise ValueError(f"no {param.add} can be named {name!r}")
            if param.add == "header" and name.lower() in MANAGED_HEADERS:
                raise ValueError(f"no argument may set {name}; use the source's `headers`")
        return self
