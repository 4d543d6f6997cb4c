"""Reads the `state` URL. No message quotes it, since it may hold a password."""

import re
from typing import Any
from urllib.parse import quote, urlsplit

from redis.asyncio.connection import parse_url

from ...common.errors import ToolError

_CREDENTIALS = re.compile(r"^(rediss?://)(.*)@", re.DOTALL | re.IGNORECASE)


def bad_url(cause: str) -> ToolError:
    forms = "redis://USER:PASSWORD@HOST:6379/0, rediss://... for TLS, or unix:///PATH"
    return ToolError("not_configured", f"The `state` URL {cause}. Write it as {forms}.")


def connection_options(url: str) -> dict[str, Any]:
    # People paste passwords with "/", "#" or "@", whose tail would be taken for the host.
    url = _CREDENTIALS.sub(lambda found: f"{found[1]}{quote(found[2], safe='%:')}@", url.strip())
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("redis", "rediss", "unix"):
            raise bad_url("is no Redis URL")
        options = dict(parse_url(url))
    except ValueError:
        raise bad_url("has a host, port or option that cannot be read") from None
    if not options.keys() & {"host", "path"}:
        raise bad_url("names no host")
    # redis-py would use database 0 without a word.
    if parts.scheme != "unix" and not re.fullmatch(r"/?\d*/?", parts.path):
        raise bad_url("names a database that is no number")
    return options


def place_of(options: dict[str, Any]) -> str:
    return str(options.get("path") or f"{options['host']}:{options.get('port', 6379)}")
