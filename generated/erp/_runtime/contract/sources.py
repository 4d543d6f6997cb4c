"""Each source's entry in settings.json. Texts may hold `${VAR}`."""

from typing import Any

from .backends.auth import Auth
from .backends.sql import Dialect
from .base import Record
from .limits import BreakerSettings, Budgets


class _Source(Record, tag_field="backend", frozen=True, kw_only=True):
    url: str | None = None
    spec_url: str | None = None
    """The spec's own address, if the overlay gives none."""
    budgets: Budgets
    breaker: BreakerSettings


class Tls(Record, frozen=True, kw_only=True):
    ca: str | None = None
    cert: str | None = None
    key: str | None = None
    password: str | None = None
    verify: bool = True
    legacy: bool = False


class Csrf(Record, frozen=True, kw_only=True):
    fetch: str
    header: str


class _EarlierWebOptions(Record, frozen=True):
    """Where the first folders of format 1 keep the encoding. No build writes it."""

    reply_encoding: str | None = None


class WebSource(_Source, frozen=True, kw_only=True):
    auth: tuple[Auth, ...] | None = None
    """None leaves the choice to the spec's schemes."""
    spec_auth: dict[str, Auth] | None = None
    """The spec's security schemes, by name."""
    headers: dict[str, str] = {}
    csrf: Csrf | None = None
    tls: Tls | None = None
    proxy: str | None = None
    reply_encoding: str | None = None
    force_reply_encoding: str | None = None
    request_encoding: str | None = None
    spec: _EarlierWebOptions = _EarlierWebOptions()


class RestSource(WebSource, tag="http", frozen=True):
    pass


class SoapSource(WebSource, tag="soap", frozen=True, kw_only=True):
    soap_headers: str | None = None


class TableLimit(Record, frozen=True, kw_only=True):
    where: tuple[tuple[str, str, Any], ...] = ()
    """A column, an operator and an operand for each condition that a row must meet."""
    hide: tuple[str, ...] = ()


class RoleLimits(Record, frozen=True, kw_only=True):
    """What a role with `tables` reaches of one source."""

    tables: dict[str, TableLimit] = {}
    hidden_results: dict[str, tuple[str, ...]] = {}
    """By named query, the result columns that are made from hidden ones."""
    only_by_name: tuple[str, ...] = ()
    """The operations that would bypass these limits, which no glob grants."""
    never: tuple[str, ...] = ()
    """The operations that take a hidden column as their key."""
    listed: tuple[str, ...] = ()
    """The tables whose `list` tool the role grants."""


class SqlOptions(Record, frozen=True, kw_only=True):
    dialect: Dialect
    filters: dict[str, dict[str, Any]] = {}
    """By table and column, the overlay's `where`."""
    max_rows: int
    null_as_empty: bool = False
    max_examined_rows: int | None = None
    roles: dict[str, RoleLimits] = {}
    """Only the roles that have `tables`."""


class SqlSource(_Source, tag="sql", frozen=True, kw_only=True):
    spec: SqlOptions


SourceSettings = RestSource | SoapSource | SqlSource
