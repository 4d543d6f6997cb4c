"""Addresses as an overlay holds them: each credential is a variable."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_plus

from yarl import URL

from ...diagnostics import unusable
from ...naming import variable_name
from ...runtime.common.errors import ToolError
from ...runtime.common.field_names import may_be_credential, mentions_credential
from ...runtime.common.sql.address import Address, parse_address, url_dialect
from ...runtime.common.variables import VARIABLE
from ...sources.kinds.base import SourceKind
from ..path_secrets import path_secrets, with_replaced
from ..web import web_address

_JAVA_SESSION = re.compile(r"(?i);jsessionid=[^/;]*")
_SHORTEST_CODE = 20


def variable(*parts: str) -> str:
    return f"${{{variable_name(*parts)}}}"


def overridable(name: str, url: str) -> str:
    """Variables do not nest, so an address that holds one cannot be another's default."""
    if VARIABLE.search(url):
        return url
    return f"${{{variable_name(name, 'url')}:-{url.replace('}', '%7D')}}}"


def database_address(url: str) -> Address:
    try:
        return parse_address(url)
    except ToolError:
        fix = "write one such as postgresql://user@host:5432/database or sqlite:///file.db"
        raise unusable("bad-url", "the database URL cannot be read", fix=fix) from None


def database_url(name: str, scheme: str, address: Address) -> str:
    login = quote(address.user or "", safe="")
    login += f":{variable(name, 'password')}" if address.password else ""
    host = address.host or ""
    host = f"[{host}]" if ":" in host else quote(host, safe="")
    place = f"{host}:{address.port}" if address.port else host
    url = f"{scheme}://{login}{'@' if login else ''}{place}/{quote(address.database or '')}"
    return overridable(name, url + _query(name, list(address.options)))


def stated_url(name: str, kind: SourceKind, url: str, from_overlay: Callable[[Path], str]) -> str:
    """What `--url` gave."""
    if VARIABLE.search(url):
        return url
    if not kind.is_web and url_dialect(url) == "sqlite":
        file = Path(database_address(url).database or "")
        return overridable(name, url if file.is_absolute() else f"sqlite:///{from_overlay(file)}")
    if not kind.is_web:
        return database_url(name, url.partition(":")[0], database_address(url))
    address = web_address(url)
    if address.password or address.user:
        fix = "leave them out, and give the source `auth` in the overlay"
        raise unusable("bad-url", "--url holds a user name or password", fix=fix)
    query = _query(name, list(address.query.items()))
    return overridable(name, f"{address.with_query(None)}{query}")


def is_secret_parameter(name: str, value: str) -> bool:
    """Of a spec's URL, where a wrong guess costs only a variable. Azure calls its key `code`."""
    is_long_code = name.lower() == "code" and len(value) >= _SHORTEST_CODE
    is_session = name.lower() == "sid" or name.lower().endswith("sessid")
    return bool(value) and (mentions_credential(name) or is_session or is_long_code)


def spec_url(name: str, url: URL) -> str:
    """The query keeps its spelling, since `?wsdl=` is not `?wsdl` to every service."""

    def stated(pair: str) -> str:
        written, _, value = pair.partition("=")
        key = unquote_plus(written)
        is_secret = is_secret_parameter(key, value)
        return f"{written}={variable(name, 'origin', key)}" if is_secret else pair

    query = "&".join(map(stated, url.raw_query_string.split("&")))
    address = with_path_variables(name, url.with_user(None).with_query(None), url)
    return f"{address}{'?' if query else ''}{query}"


def with_path_variables(name: str, url: URL, spec: URL) -> str:
    """With a variable for each secret that the path of the spec's URL holds."""

    def stated(index: int) -> str:
        return variable(name, f"path_{index + 1}_token" if index else "path_token")

    secrets = path_secrets(URL(_JAVA_SESSION.sub("", str(spec)), encoded=True))
    return with_replaced(_JAVA_SESSION.sub("", str(url)), secrets, stated)


def stated_origin(url: str, **options: Any) -> str | dict[str, Any]:
    given = {key: value for key, value in options.items() if value}
    return {"url": url, **given} if given else url


def _query(name: str, options: list[tuple[str, str]]) -> str:
    pairs = [
        f"{quote(key)}=" + (variable(name, key) if may_be_credential(key) else quote(value))
        for key, value in options
    ]
    return f"?{'&'.join(pairs)}" if pairs else ""
