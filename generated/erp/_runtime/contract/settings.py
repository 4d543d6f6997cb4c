"""settings.json: the rules for a whole server. The overlay's keys document the fields."""

from typing import Literal

from .access import Access
from .base import Number, Policy, Record, Risk
from .limits import Budgets, Limits
from .sources import SourceSettings, SqlSource

SETTINGS_FILE = "settings.json"


class Policies(Record, frozen=True, kw_only=True):
    write: Policy
    danger: Policy
    fallback: Literal["token", "host", "deny"]
    confirm_timeout: Number
    approval_timeout: Number

    def for_risk(self, risk: Risk) -> Policy:
        return "allow" if risk == "read" else self.write if risk == "write" else self.danger


class CustomPattern(Record, frozen=True):
    regex: str


class Mask(Record, frozen=True, kw_only=True):
    fields: tuple[str, ...] = ()
    patterns: tuple[str | CustomPattern, ...] = ()
    reveal: tuple[str, ...] = ()


class Role(Record, frozen=True, kw_only=True):
    tools: tuple[str, ...]
    risks: tuple[Risk, ...]


class AuditSettings(Record, frozen=True, kw_only=True):
    file: str
    max_megabytes: Number
    keep: int


class JobSettings(Record, frozen=True, kw_only=True):
    timeout: Number
    max_wait: Number
    ttl: Number
    lease: Number
    per_caller: int
    workers: int


class ExportSettings(Record, frozen=True, kw_only=True):
    folder: str | None = None
    ttl: Number
    max_megabytes: Number
    page_size: int | None = None
    reports: bool = False


class Prompt(Record, frozen=True, kw_only=True):
    title: str | None = None
    description: str | None = None
    arguments: dict[str, str] = {}
    text: str


class Resource(Record, frozen=True, kw_only=True):
    title: str | None = None
    description: str | None = None
    media_type: str
    text: str


class Settings(Record, frozen=True, kw_only=True):
    format: int
    name: str
    title: str | None = None
    icon: str | None = None
    description: str
    prefix: str
    listing: Literal["all", "search"]
    describe: bool
    """Whether the server has `describe_tool`."""
    tool_limits: Limits
    """For tools that belong to no source."""
    budgets: Budgets
    policy: Policies
    mask: Mask
    roles: dict[str, Role]
    access: Access | None
    audit: AuditSettings
    result_ttl: Number
    state: str
    sources: dict[str, SourceSettings]
    jobs: JobSettings | None = None
    exports: ExportSettings | None = None
    overlay_folder: str | None = None
    """From the server's folder, if any setting holds a relative path."""
    variables: dict[str, str | None]
    """Each that the server reads, with its default."""
    prompts: dict[str, Prompt]
    resources: dict[str, Resource]

    @property
    def has_resources(self) -> bool:
        """Each table of a database is a resource too."""
        has_tables = any(isinstance(source, SqlSource) for source in self.sources.values())
        return bool(self.resources) or has_tables
