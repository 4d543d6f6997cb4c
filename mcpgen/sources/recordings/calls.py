"""A recording as calls, whatever file it came from. Its values stay in memory."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from ...runtime.common.values import nests_too_deep
from ...runtime.common.web.media import FORM, bare

Pairs = list[tuple[str, str]]
FieldPath = tuple[str | int, ...]
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Body:
    media_type: str = ""
    text: str = field(default="", repr=False)
    parts: Pairs = field(default_factory=list, repr=False)
    """A form's fields, where the file lists them one by one."""
    files: tuple[str, ...] = ()
    """The names of the fields that hold a file."""

    @cached_property
    def data(self) -> Any:
        """Its JSON object or array, or None. Old services label JSON as anything."""
        if not self.text.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
            return None
        try:
            data = json.loads(self.text.removeprefix("\ufeff"), strict=False)
        except (ValueError, RecursionError):
            return None
        return None if nests_too_deep(data) else data

    @cached_property
    def fields(self) -> Pairs:
        if self.data is not None:
            return []
        is_form = bare(self.media_type) == FORM and "=" in self.text
        return query_pairs(self.text) if is_form else self.parts


class Credential(NamedTuple):
    kind: str
    """`basic`, `bearer`, or where a key goes: `header`, `query` or `cookie`."""
    name: str = ""
    prefix: str = ""
    """The word before an `Authorization` value, such as `Token`."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Call:
    method: str
    origin: str
    """Scheme and host, or a collection's variable that has no value."""
    path: str
    """Percent-encoded. `{{name}}` marks what the file itself calls a parameter."""
    query: Pairs
    headers: Pairs = field(default_factory=list)
    body: Body | None = None
    status: int | None = None
    """None where the file holds no reply, and 0 where none came."""
    reply: Body | None = None
    credentials: tuple[Credential, ...] = ()
    """Those that stand apart from the headers and the query."""
    resource_type: str = ""
    """What the browser loaded it as, such as `script`."""
    title: str = ""
    description: str = ""
    folder: str = ""
    notes: dict[str, str] = field(default_factory=dict)
    """Descriptions of its parameters."""

    def header(self, name: str) -> str:
        return header_value(self.headers, name)

    @property
    def fields(self) -> Pairs:
        return self.body.fields if self.body else []

    @property
    def sent(self) -> Any:
        return self.body.data if self.body else None

    @property
    def received(self) -> Any:
        return self.reply.data if self.reply else None


@dataclass(frozen=True, repr=False)
class Recording:
    calls: list[Call]
    title: str = ""
    secrets: list[str] = field(default_factory=list)
    """User names, passwords and keys that stand outside the calls."""
    variables: Pairs = field(default_factory=list)
    is_curated: bool = False
    """Whether a person chose each call, so that none is a page's by-product."""


class Address(NamedTuple):
    origin: str
    path: str
    query: Pairs
    login: list[str]


def split_address(url: str) -> Address:
    """Raises ValueError if it is none."""
    parts = urlsplit(url.strip())
    host = parts.netloc.rpartition("@")[2].lower()
    # An unescaped `/` or `#` in a password leaves its start where the port should be.
    if not set("${%") & set(host):
        _ = parts.port
    origin = f"{parts.scheme}://{host.removesuffix(_DEFAULT_PORTS.get(parts.scheme, ''))}"
    login = [each for each in (parts.username, parts.password) if each]
    return Address(origin, parts.path or "/", query_pairs(parts.query), login)


def query_pairs(text: str) -> Pairs:
    return parse_qsl(text, keep_blank_values=True)


def header_value(headers: Pairs, name: str) -> str:
    return next((value for key, value in headers if key.lower() == name), "")


def leaves(data: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(value, (*path, key))
    else:
        yield path, data


def named_texts(data: Any) -> Iterator[tuple[str, str]]:
    """Each text in JSON data, with the name of the nearest field."""
    for path, value in leaves(data):
        if isinstance(value, str):
            yield next((key for key in reversed(path) if isinstance(key, str)), ""), value
