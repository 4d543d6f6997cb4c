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


class _EarlierWebOptions(Record, frozen=True):
    """Where the first folders of format 1 keep the encoding. No build writes it."""

    reply_encoding: str | None = None


class WebSource(_Source, frozen=True, kw_only=True):
    auth: tuple[Auth, ...] | None = None
    """None leaves the choice to the spec's schemes."""
    spec_auth: dict[str, Auth] | None = None
    """The spec's security schemes, by name."""
    headers: dict[str, str] = {}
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


class SqlOptions(Record, frozen=True, kw_only=True):
    dialect: Dialect
    filters: dict[str, dict[str, Any]] = {}
    """By table and column, the overlay's `where`."""
    max_rows: int
    null_as_empty: bool = False


class SqlSource(_Source, tag="sql", frozen=True, kw_only=True):
    spec: SqlOptions


SourceSettings = RestSource | SoapSource | SqlSource
