"""The parts of Postman's files that are read. Most may be text, an object or null."""

from typing import Any

from msgspec import Struct

Description = str | dict[str, Any] | None


class Entry(Struct):
    """A header, a parameter, a form field or a variable."""

    key: str | None = None
    id: str | None = None
    value: Any = None
    type: str | None = None
    disabled: bool | None = None
    enabled: bool | None = None
    description: Description = None

    @property
    def name(self) -> str:
        return self.key or self.id or ""

    @property
    def text(self) -> str:
        return "" if self.value is None else str(self.value)

    @property
    def is_on(self) -> bool:
        return not self.disabled and self.enabled is not False


class Url(Struct):
    raw: str | None = None
    protocol: str | None = None
    host: str | list[str] | None = None
    port: str | int | None = None
    path: str | list[str | Entry | None] | None = None
    query: list[Entry] | None = None
    variable: list[Entry] | None = None


class Payload(Struct):
    mode: str | None = None
    raw: str | None = None
    urlencoded: list[Entry] | str | None = None
    formdata: list[Entry] | None = None
    options: dict[str, Any] | None = None


class Request(Struct):
    method: str | None = None
    url: Url | str | None = None
    header: list[Entry] | str | None = None
    body: Payload | str | None = None
    auth: dict[str, Any] | None = None
    description: Description = None


class Response(Struct, rename="camel"):
    code: int | None = None
    header: list[Entry | str] | str | None = None
    body: str | None = None
    original_request: Request | str | None = None


class Item(Struct):
    """A request or a folder."""

    name: str | None = None
    description: Description = None
    item: list["Item"] | None = None
    request: Request | str | None = None
    response: list[Response] | None = None
    auth: dict[str, Any] | None = None
    variable: list[Entry] | None = None


class Info(Struct):
    name: str | None = None


class Collection(Struct):
    item: list[Item]
    info: Info | None = None
    auth: dict[str, Any] | None = None
    variable: list[Entry] | None = None


class Environment(Struct):
    values: list[Entry]
