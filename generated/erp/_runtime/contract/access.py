"""Who may call over HTTP. The overlay's `access` documents each field."""

from typing import Any

from .base import Record


class StaticToken(Record, frozen=True, kw_only=True):
    token: str
    user: str
    roles: tuple[str, ...] = ()
    claims: dict[str, Any] = {}


class OAuth(Record, frozen=True, kw_only=True):
    issuer: str
    audience: tuple[str, ...] = ()
    jwks_url: str | None = None
    scopes: tuple[str, ...] = ()
    implied_scopes: dict[str, tuple[str, ...]] = {}
    user_claim: str
    roles_claim: str
    roles: dict[str, tuple[str, ...]] = {}
    client_id: str | None = None
    client_secret: str | None = None


class Approvers(Record, frozen=True, kw_only=True):
    users: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()


class Credential(Record, frozen=True, kw_only=True):
    label: str | None = None
    description: str = ""
    secret: bool


class Access(Record, frozen=True, kw_only=True):
    tokens: tuple[StaticToken, ...] = ()
    oauth: OAuth | None = None
    approvers: Approvers | None = None
    credentials: dict[str, Credential] = {}
    origins: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()

    @property
    def authenticates(self) -> bool:
        """Other keys, such as `origins`, make nobody sign in."""
        return bool(self.tokens or self.oauth)
