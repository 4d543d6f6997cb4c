"""catalog.json: every operation, offered or not. A server lists its tools from this alone."""

from msgspec import field

from .base import Number, Policy, Record, Risk, Schema
from .limits import NO_BUDGETS, Budgets, Limits

CATALOG_FILE = "catalog.json"


class PollArgument(Record, frozen=True, kw_only=True):
    path: tuple[str, ...]
    expression: str = field(name="from")
    text: bool
    """Whether a whole number is sent as text."""


class PolledJob(Record, frozen=True, kw_only=True):
    poll: str
    """The tool that tells how the work stands."""
    arguments: tuple[PollArgument, ...]
    done_when: str
    failed_when: str | None = None
    every: Number
    timeout: Number


class ToolEntry(Record, frozen=True, kw_only=True):
    name: str
    source: str
    operation: str
    aliases: tuple[str, ...] = ()
    group: str = ""
    function: str | None = None
    """`module.function` under tools/. A withheld operation has none."""
    table: str | None = None
    describes_tables: bool = False
    always_listed: bool = False
    """Search mode lists it too: `free_query`, and what describes its tables."""
    risk: Risk
    enabled: bool
    withheld: str | None = None
    """Why it is not enabled."""
    policy: Policy
    roles: tuple[str, ...] | None = None
    """Those that may call it; None if the server has no roles."""
    limits: Limits
    budgets: Budgets = NO_BUDGETS
    scopes: tuple[str, ...] = ()
    checklist: str | None = None
    job: bool | PolledJob = False
    summarize: bool = False
    title: str | None = None
    icon: str | None = None
    use_when: tuple[str, ...] = ()
    avoid_when: tuple[str, ...] = ()
    description: str
    input_schema: Schema = field(name="inputSchema")


class SkippedOperation(Record, frozen=True, kw_only=True):
    source: str
    operation: str
    reason: str


class ToolCatalog(Record, kw_only=True, forbid_unknown_fields=False, frozen=True):
    """Older folders also hold copies of some settings, which are passed over."""

    format: int
    name: str
    tools: tuple[ToolEntry, ...]
    skipped: tuple[SkippedOperation, ...]
