"""Database URLs as people write them. No message here repeats one, as it may hold a password."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import get_args
from urllib.parse import parse_qsl, quote, unquote

from ...contract.backends.sql import Dialect
from ..errors import ToolError
from ..field_names import is_secret
from ..variables import VARIABLE

DRIVERS: dict[Dialect, str] = {
    "postgres": "psycopg[binary]>=3.2,<4",
    "mysql": "PyMySQL>=1.2,<2",  # Before it, TLS could not be required.
    "oracle": "oracledb>=3",
    "tsql": "pymssql>=2.4.8,<3",  # Before it, one timeout held for all connections.
}
_SCHEMES: dict[str, Dialect] = {
    "postgresql": "postgres",
    "postgres": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
    "oracle": "oracle",
    "mssql": "tsql",
    "sqlserver": "tsql",
    "sqlite": "sqlite",
}
_SCHEME = re.compile(r"\s*([A-Za-z]+)(?:\+\w+)?://")
# Credentials end at the last `@`, unless that stands in the query.
_CREDENTIALS = re.compile(r"(?P<credentials>(?:(?!/[^/@?]*\?\w+=).)*)@", re.DOTALL)
_PLACE = re.compile(
    r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/?]*))(?::(?P<port>\d+))?"
    r"(?:/(?P<database>[^?]*))?(?:\?(?P<query>.*))?"
)


@dataclass(frozen=True, kw_only=True)
class Address:
    dialect: Dialect
    database: str | None
    """For SQLite, the file's path."""
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    host: str | None = None
    port: int | None = None
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @cached_property
    def passwords(self) -> frozenset[str]:
        """As the driver gets them, and as a URL spells them."""
        options = (value for name, value in self.options if is_secret(name))
        given = filter(None, (self.password, *options))
        return frozenset(form for each in given for form in (each, quote(each, safe="")))

    def scrubbed(self, message: str) -> str:
        """A driver's message on one line, without the passwords."""
        for password in sorted(self.passwords, key=len, reverse=True):
            message = message.replace(password, "***")
        return " ".join(message.split())


def url_dialect(url: str) -> Dialect | None:
    match = _SCHEME.match(url)
    return _SCHEMES.get(match[1].lower()) if match else None


def reachable_dialects(template: str) -> tuple[Dialect, ...]:
    """A variable that supplies the URL's scheme may name any database."""
    dialect = url_dialect(template)
    return (dialect,) if dialect else get_args(Dialect)


def resolve_address(template: str, own: Mapping[str, str], expand: Callable[[str], str]) -> Address:
    """Fills in variables, the caller's `own` first. One among the credentials is taken as it is."""
    if "${" not in template:
        return parse_address(template)
    credentials_end = VARIABLE.sub(lambda match: " " * len(match[0]), template).rfind("@")

    def fill(match: re.Match[str]) -> str:
        value = own.get(match[1]) or expand(match[0])
        return quote(value, safe="") if 0 < match.start() < credentials_end else value

    return parse_address(VARIABLE.sub(fill, template))


@lru_cache(maxsize=32)
def parse_address(url: str) -> Address:
    dialect = url_dialect(url)
    rest = url.strip().partition("://")[2]
    if dialect == "sqlite" and rest.startswith("/"):
        return Address(dialect=dialect, database=rest[1:].partition("?")[0])
    credentials = _CREDENTIALS.match(rest)
    place = _PLACE.fullmatch(rest, credentials.end() if credentials else 0)
    if dialect is None or dialect == "sqlite" or place is None:
        raise ToolError(
            "not_configured",
            "The database URL cannot be read. Ask the user for one such as sqlite:///file.db or "
            "postgresql://user:password@host:5432/database (or mysql://, oracle://, mssql://).",
        )
    user, _, password = (credentials["credentials"] if credentials else "").partition(":")
    return Address(
        dialect=dialect,
        database=unquote(place["database"] or "") or None,
        user=unquote(user) or None,
        password=unquote(password) or None,
        host=place["ipv6"] or unquote(place["host"]) or None,
        port=int(place["port"]) if place["port"] else None,
        options=tuple(parse_qsl(place["query"] or "")),
    )
