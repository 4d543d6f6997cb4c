"""The frozen model: what a spec offers, and the server that an overlay makes of it.

Schemas are JSON Schema 2020-12 and are shared between objects, so never change one in place.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .config import Overlay, SourceConfig, ToolConfig
from .diagnostics import Location
from .runtime.contract.backends.auth import Auth
from .runtime.contract.base import Policy, Record, Risk, Schema
from .runtime.contract.catalog import PolledJob
from .runtime.contract.details import ArgumentRule, Merge, ReplyRules
from .runtime.contract.limits import Budgets, Limits
from .runtime.contract.samples import Samples
from .runtime.contract.sources import SqlOptions


@dataclass(frozen=True)
class RiskGuess:
    risk: Risk
    reason: str
    """Completes "risk is write: ...", such as "the method is POST"."""
    raised_by_name: bool = False
    doubtful: bool = False
    """Nothing in the spec says what the operation does, so its author should state the risk."""
    carries_requests: bool = False
    """It is a batch, a GraphQL endpoint or the like, through which any request can be made."""


@dataclass(frozen=True)
class NamedArguments:
    names: Mapping[str, str]
    """The argument that is sent under each name."""
    others: str | None = None
    """The argument that holds any further names."""


@dataclass(frozen=True)
class RequestCode:
    """What a tool's function returns: `<kind>(*literals, **places)`, from contract/requests.py."""

    kind: str
    literals: tuple[str, ...] = ()
    places: Mapping[str, NamedArguments | str] | None = None
    """What each keyword takes, such as `query`. With None, one dictionary takes all arguments."""

    @property
    def parameters(self) -> set[str]:
        """The arguments that go in the path, the query, a header or a cookie."""
        places = ((self.places or {}).get(key) for key in ("path", "query", "headers", "cookies"))
        named = (place for place in places if isinstance(place, NamedArguments))
        return {argument for place in named for argument in place.names.values()}


@dataclass(frozen=True)
class DeclaredBody:
    """What a spec says of a body that the operation's arguments no longer show."""

    read_only: tuple[str, ...]
    is_closed: bool


@dataclass(frozen=True, kw_only=True)
class Operation:
    key: str
    """Unique in its spec: `METHOD /path`, a SOAP operation, `table.verb` or a query's name."""
    aliases: tuple[str, ...] = ()
    """Other keys by which an overlay may name it, such as its operationId."""
    name: str
    """What the tool's name is made from, in any script or letter case."""
    group: str
    """Its tag, service or table. Each group gets a module under tools/."""
    summary: str = ""
    description: str = ""
    guess: RiskGuess
    """From its method and name. Overlays rely on it, so it is the same in every version."""
    proposal: RiskGuess | None = None
    """Another risk that a closer reading gives, which `init` writes for a person to review."""
    schema: Schema
    """An object with `properties`, `required` and `additionalProperties: false`.

    Properties carry the spec's own names; the overlay stage aliases those that hosts reject.
    The only references are `{"$ref": "#/$defs/NAME"}`, into `Spec.definitions`.
    """
    request: RequestCode
    binding: Record | None = None
    """What the backend needs to place the arguments, as its `binding_type`."""
    reply_fields: tuple[str, ...] | None = None
    """Dotted paths of the reply's fields, list levels left out; None if the spec does not say."""
    reply_lists: tuple[str, ...] = ()
    """Those that are lists. An empty path is the reply itself."""
    reply_read_only: tuple[str, ...] = ()
    body: DeclaredBody | None = None
    """These two are read only for a source that uses `merge`."""
    tags: tuple[str, ...] = ()
    method: str | None = None
    path: str | None = None
    table: str | None = None
    opt_in: bool = False
    """Off until the overlay enables it by its exact key."""
    deprecated: bool = False


@dataclass(frozen=True)
class Skipped:
    """An operation or table that the spec holds and mcpgen cannot offer."""

    key: str
    reason: str
    location: Location | None = None


@dataclass(frozen=True, kw_only=True)
class Spec:
    title: str = ""
    description: str = ""
    operations: tuple[Operation, ...]
    skipped: tuple[Skipped, ...] = ()
    definitions: Mapping[str, Schema] = field(default_factory=dict)
    """Schemas that operations refer to. Names hold only letters, digits and `_.-`."""
    url: str | None = None
    """The address to use when the overlay gives none. It may hold `${VAR}`."""
    auth: Mapping[str, Auth] | None = None
    """The `auth` to use when the overlay gives none, naming variables."""
    settings: SqlOptions | None = None
    """What the backend needs for the source as a whole."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Files that the backend reads, by relative POSIX path. They arrive in `Source.folder`."""
    samples: Samples | None = None
    """What the mock makes its replies from."""
    inputs: tuple[Path, ...] = ()
    """Every file that was read."""
    requirements: tuple[str, ...] = ()
    """Packages that this source needs beyond its backend's, such as a database driver."""
    uses_overlay_folder: bool = False
    """Whether the running server resolves a path against the overlay's folder."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    source: str
    operation: Operation
    config: ToolConfig
    """Every overlay entry that matches the operation, merged."""
    purpose: str
    """What it does, in the overlay's words or else the spec's."""
    description: str
    """All that a model reads: the purpose, triggers, arguments and limits."""
    icon: str | None
    risk: Risk
    risk_reason: str
    is_raised: bool = False
    """A write that was guessed to be a read. Selectors and roles still take it for one."""
    policy: Policy
    withheld: str | None
    """Why the tool is neither listed nor callable; None if it is offered."""
    is_login: bool
    job: bool | PolledJob = False
    """True for a plain job; for an asynchronous upstream, how to poll it."""
    is_polled: bool = False
    """Whether another tool's job calls it, so that it needs code even if it is withheld."""
    schema: Schema
    """The full schema, under the names that a model sees."""
    listed_schema: Schema
    """The same, cut down to what every host accepts."""
    is_listed_whole: bool
    argument_rules: dict[str, ArgumentRule]
    """How a model's arguments become the spec's."""
    reply_rules: ReplyRules
    merge: Merge | None = None
    record_arguments: tuple[str, ...] = ()
    """Of an update that may clear what is left out, the spec's names for those of its record."""
    limits: Limits
    budgets: Budgets
    checklist: str
    """The required reading that its confirmation carries."""

    @property
    def doubt(self) -> str | None:
        """Why its risk needs a person's review; None if the overlay states it or it is plain."""
        guess, proposal = self.operation.guess, self.operation.proposal
        if self.config.risk:
            return None
        if proposal and proposal.risk != self.risk:
            return f"it may be {proposal.risk}, since {proposal.reason}"
        return self.risk_reason if proposal or guess.doubtful or guess.raised_by_name else None


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    config: SourceConfig
    spec: Spec
    budgets: Budgets


@dataclass(frozen=True, kw_only=True)
class Server:
    name: str
    prefix: str
    description: str
    icon: str | None
    overlay: Overlay
    overlay_folder: Path
    sources: tuple[Source, ...]
    tools: tuple[Tool, ...]
    inputs: tuple[Path, ...]
    texts: Mapping[str, str]
    """The text of each prompt and resource, by name."""
    searchable: bool
    """Whether hosts get a search tool in place of the tools themselves."""
    limits: Limits
    """Those of a tool that belongs to no source."""
    budgets: Budgets
    pins: Mapping[str, str]
    """The tool names that the next build must keep."""

    @property
    def offered(self) -> list[Tool]:
        return [tool for tool in self.tools if tool.withheld is None]
