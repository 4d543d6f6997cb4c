"""A service's address from the settings, and the credentials that it may hold."""

from dataclasses import dataclass
from urllib.parse import unquote

from yarl import URL

from ...common.errors import ToolError
from ...common.field_names import mentions_credential
from .secrets import Secrets


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    """Percent-encoded, and without credentials."""
    authorization: str | None
    secret_query: tuple[str, ...]
    """Encoded `name=value` pairs."""


def parse_address(text: str, what: str, secrets: Secrets) -> Address:
    try:
        url = URL(text.strip())
        if url.scheme not in ("http", "https") or not url.host or " " in url.host:
            raise ValueError
    except ValueError:
        # The text may hold a password, so it is not repeated.
        raise ToolError(
            "not_configured",
            f"{what} is not a valid http:// or https:// address. Ask the user to correct it; "
            "special characters in a password must be percent-encoded.",
        ) from None
    authorization = None
    if url.user or url.password:
        secrets.register(url.raw_password or "")
        authorization = secrets.basic(url.user or "", url.password or "")
    public, secret = [], []
    for pair in filter(None, url.raw_query_string.split("&")):
        name, _, value = pair.partition("=")
        if value and mentions_credential(unquote(name)):
            secrets.register(unquote(secrets.register(value)))
            secret.append(pair)
        else:
            public.append(pair)
    base = str(url.with_user(None).with_fragment(None)).partition("?")[0]
    return Address(f"{base}?{'&'.join(public)}" if public else base, authorization, tuple(secret))


def with_pair(url: str, pair: str) -> str:
    """The URL with an encoded `name=value` in its query, in place of any of that name."""
    base, _, query = url.partition("?")
    name = pair.partition("=")[0]
    kept = [other for other in query.split("&") if other and other.partition("=")[0] != name]
    return f"{base}?{'&'.join([*kept, pair])}"
