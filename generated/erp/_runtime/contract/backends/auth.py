"""Credentials for a REST or SOAP service. The overlay's `auth` documents each field."""

from typing import Any, Literal

from msgspec import field

from ..base import Number, Record

KeyPlace = Literal["header", "query", "cookie"]


class _Auth(Record, tag_field="type", frozen=True):
    pass


class BearerAuth(_Auth, tag="bearer", frozen=True, kw_only=True):
    token: str


class BasicAuth(_Auth, tag="basic", frozen=True, kw_only=True):
    username: str
    password: str


class ApiKeyAuth(_Auth, tag="api_key", frozen=True, kw_only=True):
    name: str
    place: KeyPlace = field(name="in")
    value: str
    scheme: str | None = None
    """A word that the spec wants before the key, such as Token."""


class OAuth2Auth(_Auth, tag="oauth2", frozen=True, kw_only=True):
    token_url: str
    client_id: str
    client_secret: str
    scopes: tuple[str, ...] = ()
    client_auth: Literal["basic", "body"] = "basic"
    params: dict[str, str] = {}


class WsseAuth(_Auth, tag="wsse", frozen=True, kw_only=True):
    username: str | None = None
    password: str | None = None
    digest: bool = False
    cert: str | None = None
    key: str | None = None
    key_password: str | None = None
    algorithm: Literal["rsa-sha256", "rsa-sha1"] = "rsa-sha256"


class NtlmAuth(_Auth, tag="ntlm", frozen=True, kw_only=True):
    username: str
    password: str


class FormAuth(_Auth, tag="form", frozen=True, kw_only=True):
    page: str
    fields: dict[str, str]


class SessionAuth(_Auth, tag="session", frozen=True, kw_only=True):
    login: str
    arguments: dict[str, Any] = {}
    token: str | None = None
    token_header: str | None = None
    token_cookie: str | None = None
    cookies: bool = False
    place: Literal["header", "cookie", "query", "argument"] = field(name="in", default="header")
    name: str | None = None
    prefix: str | None = None
    max_age: Number | None = None
    expired_when: str | None = None
    resend_writes: bool = False
    url_from: str | None = None
    withhold: tuple[str, ...] = ()


Auth = (
    BearerAuth | BasicAuth | ApiKeyAuth | OAuth2Auth | WsseAuth | NtlmAuth | FormAuth | SessionAuth
)
