"""How a REST request is written, and what its reply is. Its function says what goes where."""

from typing import Literal

from ..base import Record
from .web import WebBinding

Place = Literal["path", "query", "headers", "cookies"]
PLACES: dict[str, Place] = {
    "path": "path",
    "query": "query",
    "header": "headers",
    "cookie": "cookies",
}
"""The keyword of `Http` for each value of a parameter's `in`."""
BodyKind = Literal["json", "form", "multipart", "xml", "text", "binary"]


class Style(Record, frozen=True, kw_only=True):
    """How a value is written, in OpenAPI's terms."""

    style: str | None = None
    """None is `simple` in a path or header, and `form` elsewhere."""
    explode: bool
    allow_reserved: bool = False
    json: bool = False
    slashes: bool = False
    """Whether it may span several segments of the path."""


PLAIN = Style(explode=False)
EXPLODED = Style(explode=True)
USUAL_STYLES: dict[Place, Style] = {
    "path": PLAIN,
    "query": EXPLODED,
    "headers": PLAIN,
    "cookies": EXPLODED,
}


class FieldEncoding(Record, frozen=True, kw_only=True):
    """For one field of a form."""

    styled: Style | None = None
    media_type: str | None = None


class XmlShape(Record, frozen=True, kw_only=True):
    """It refers to other shapes by their index in `BodyFormat.xml`."""

    name: str | None = None
    namespace: str | None = None
    prefix: str | None = None
    attribute: bool = False
    wrapped: bool = False
    text: bool = False
    fields: tuple[tuple[str, int], ...] = ()
    """Pairs, because the order of elements matters."""
    items: int | None = None


class BodyFormat(Record, frozen=True, kw_only=True):
    kind: BodyKind
    media_type: str
    argument: str | None = None
    """The argument that is the whole body. With None, each field is an argument."""
    always: bool = False
    """Whether it is sent even with no field given."""
    needs: tuple[str, ...] = ()
    """The fields that must come with any other."""
    others: str | None = None
    """The argument that holds undeclared fields."""
    renamed: dict[str, str] = {}
    """The argument for each field whose own name was taken."""
    files: tuple[str, ...] = ()
    encodings: dict[str, FieldEncoding] = {}
    xml: tuple[XmlShape, ...] = ()
    """The root's shape is first."""

    def argument_for(self, field: str) -> str:
        return self.renamed.get(field, field)


class DeclaredReply(Record, frozen=True, kw_only=True):
    promises: Literal["JSON", "XML", "a file"] | None = None
    """What the reply is, if it cannot be an HTML page."""
    page: bool = False
    data: bool = False
    file: bool = False
    """These three say what the spec offers: an HTML page, JSON or XML, and a file."""
    headers: tuple[str, ...] = ()
    """In lower case."""


class RestBinding(WebBinding, frozen=True, kw_only=True):
    styles: dict[Place, dict[str, Style]] = {}
    """Those that are unusual in their place, by the name that is sent."""
    renamed: dict[Place, dict[str, str]] = {}
    """The argument for each parameter whose own name was taken."""
    query_string: BodyFormat | None = None
    """For a parameter that is the whole query."""
    body: BodyFormat | None = None
    accept: str | None = None
    reply: DeclaredReply | None = None
    gives_etag: bool = False
    """Whether the result has the reply's ETag, for a write's If-Match."""

    def style_of(self, place: Place, name: str) -> Style:
        return self.styles.get(place, {}).get(name, USUAL_STYLES[place])

    def argument_for(self, place: Place, name: str) -> str:
        return self.renamed.get(place, {}).get(name, name)
