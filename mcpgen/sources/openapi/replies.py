"""What a spec says about an operation's successful reply."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...diagnostics import InputError
from ...model import DeclaredBody
from ...runtime.common.web.media import BINARY, JSON, bare, is_json, is_json_lines, is_text, is_xml
from ...runtime.contract.backends.rest import DeclaredReply
from .nodes import Node, Unusable
from .schemas.composition import branches_of, parts_of, properties_of, target_if_any
from .schemas.converter import is_read_only
from .schemas.enums import is_flags, labels_of

_MAX_DEPTH = 5
_ENOUGH_FIELDS = 150
_LEGEND_CHARS = 300
_PROMISES: tuple[Literal["JSON", "XML", "a file"], ...] = ("JSON", "XML", "a file")
_STRUCTURE = {"properties", "additionalProperties", "items"}
# These belong to the connection, to a browser or to a credential, not to the answer.
_UNSHOWN_HEADER = re.compile(
    r"content-(type|length|encoding|disposition|security-policy)|transfer-encoding|connection"
    r"|keep-alive|date|server|vary|cache-control|pragma|expires|strict-transport-security"
    r"|x-(frame-options|content-type-options|xss-protection|powered-by)|access-control-.*"
    r"|.*cookie.*|.*authenticat.*|.*session.*|.*jwt.*"
)


@dataclass(frozen=True)
class Described:
    accept: str | None = None
    fields: tuple[str, ...] | None = None
    declared: DeclaredReply = field(default_factory=DeclaredReply)
    legend: str = ""
    """What the numbers in its enums stand for."""
    lists: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()


class _Offer(NamedTuple):
    media_type: str
    schema: Node
    is_inherited: bool = False
    """Whether it is one of several that the whole spec `produces`, and so may not apply."""


class Replies:
    def __init__(self, *, for_merging: bool) -> None:
        """Only `merge` needs to know what is read-only, and finding out takes time."""
        self._for_merging = for_merging
        self._properties: dict[int, dict[str, list[Node]]] = {}
        self._lists: set[int] = set()
        self._meanings: dict[int, str] = {}

    def describe(self, operation: Node) -> Described:
        """A fault here costs no operation."""
        try:
            responses = _successes(operation)
            offers = [offer for response in responses for offer in _offers(operation, response)]
            fields, lists = self._fields([offer.schema for offer in offers])
            accept = _accept([offer.media_type for offer in offers])
            declared = _declared(offers, responses)
            read_only = _read_only(fields) if self._for_merging else ()
            legend = self._legend(fields)
            return Described(accept, tuple(fields) or None, declared, legend, lists, read_only)
        except (Unusable, InputError):
            return Described()

    def describe_body(self, schemas: list[Node]) -> DeclaredBody | None:
        """For a body that a reply fills in."""
        if not (self._for_merging and schemas):
            return None
        parts = parts_of(schemas, target_if_any)
        is_closed = any(part.value.get("additionalProperties") is False for part in parts)
        return DeclaredBody(_read_only(self._fields(schemas)[0]), is_closed)

    def _legend(self, fields: dict[str, list[Node]]) -> str:
        entries: dict[str, None] = {}
        room = _LEGEND_CHARS
        for path, nodes in fields.items():
            if id(nodes[0].value) not in self._meanings:
                self._meanings[id(nodes[0].value)] = _meanings(nodes[0])
            if meanings := self._meanings[id(nodes[0].value)]:
                entry = f"{path.rpartition('.')[2]}: {meanings}"
                if entry not in entries and len(entry) <= room:
                    entries[entry] = None
                    room -= len(entry)
        return f"In the result, {'; '.join(entries)}." if entries else ""

    def _fields(self, schemas: list[Node]) -> tuple[dict[str, list[Node]], tuple[str, ...]]:
        """Each path's schemas, and the paths that are lists.

        Whole levels, until there are enough: some specs' replies reach every other schema.
        """
        lists: dict[str, None] = {}
        paths: dict[str, list[Node]] = {}
        level = {"": schemas}
        for _ in range(_MAX_DEPTH):
            below: dict[str, list[Node]] = {}
            for prefix, nodes in level.items():
                for node in nodes:
                    properties = self._properties_of(node)
                    if id(properties) in self._lists:
                        lists[prefix[:-1]] = None
                    for name, found in properties.items():
                        below.setdefault(f"{prefix}{name}.", []).extend(found)
            paths.update((path[:-1], nodes) for path, nodes in below.items())
            if len(paths) > _ENOUGH_FIELDS:
                break
            level = {
                path: list({id(node.value): node for node in nodes}.values())
                for path, nodes in below.items()
            }
        return paths, tuple(lists)

    def _properties_of(self, schema: Node) -> dict[str, list[Node]]:
        """The properties of a schema, of its branches and of its items."""
        if schema.reference is not None and "properties" not in schema:
            schema = target_if_any(schema) or schema
        if id(schema.value) not in self._properties:
            parts: dict[int, Node] = {}
            pending = [schema]
            while pending:
                for part in parts_of([pending.pop()], target_if_any):
                    if id(part.value) not in parts:
                        parts[id(part.value)] = part
                        pending.extend(branches_of(part))
                        pending.extend([part["items"]] if "items" in part else [])
            properties = self._properties[id(schema.value)] = properties_of(parts.values())
            if any("items" in part for part in parts.values()):
                self._lists.add(id(properties))
        return self._properties[id(schema.value)]


def _read_only(fields: dict[str, list[Node]]) -> tuple[str, ...]:
    return tuple(path for path, nodes in fields.items() if is_read_only(nodes))


def _meanings(schema: Node) -> str:
    """Only of numbers, since a text speaks for itself."""
    nodes = [schema, *branches_of(schema), *([schema["items"]] if "items" in schema else [])]
    for part in parts_of(nodes, target_if_any):
        if part.value.get("type") != "string" and (labels := labels_of(part)):
            listed = ", ".join(f"{value} = {label}" for value, label in labels.items())
            return f"a sum of {listed}" if is_flags(part) else listed
    return ""


def _successes(operation: Node) -> list[Node]:
    responses = dict(operation["responses"].follow().entries())
    codes = [code for code in responses if code.startswith("2")]
    return [responses[code].follow() for code in codes or responses.keys() & {"default"}]


def _offers(operation: Node, response: Node) -> list[_Offer]:
    offers = [_Offer(name, media["schema"]) for name, media in response["content"].entries()]
    if "swagger" in operation.files.root:
        own = operation.texts("produces")
        produces = own or operation.files.root.texts("produces") or ["*/*"]
        offers += [
            _Offer(name, response["schema"], not own and len(produces) > 1) for name in produces
        ]
    return offers


def _declared(offers: list[_Offer], responses: list[Node]) -> DeclaredReply:
    kinds = {_kind(offer) for offer in offers}
    promises = None
    if kinds.isdisjoint(("page", "anything", "any file")):
        promises = next((name for name in _PROMISES if name in kinds), None)
    names = [name.lower() for response in responses for name in response["headers"].mapping]
    return DeclaredReply(
        promises=promises,
        page="page" in kinds,
        data=not kinds.isdisjoint(("JSON", "XML")),
        file=not kinds.isdisjoint(("a file", "any file")),
        headers=tuple(
            name
            for name in dict.fromkeys(names)
            if name.isascii() and "$" not in name and not _UNSHOWN_HEADER.fullmatch(name)
        ),
    )


def _kind(offer: _Offer) -> str:
    """One of `_PROMISES`, `page`, `text`, or `anything` or `any file`, which a page may be."""
    name = bare(offer.media_type)
    parts = parts_of([offer.schema], target_if_any)
    types = {kind.lower() for part in parts for kind in part.texts("type")}
    is_file = "file" in types or any(part.text("format") == "binary" for part in parts)
    is_data = not types.isdisjoint(("object", "array", "integer", "number", "boolean")) or any(
        not _STRUCTURE.isdisjoint(part.value) for part in parts
    )
    is_vague = "*" in name or "/" not in name or name == BINARY
    if "html" in name and not (offer.is_inherited and (is_data or is_file)):
        return "anything" if offer.is_inherited and not parts else "page"
    if is_file or not (is_data or is_text(name) or (is_vague and name != BINARY)):
        return "any file" if is_vague or is_text(name) else "a file"
    if "string" in types and not is_data:
        return "text" if name == "text/csv" else "anything"
    if is_xml(name):
        return "XML"
    if is_json(name) or is_json_lines(name) or (is_data and is_vague):
        return "JSON"
    return "anything" if is_vague else "text"


def media_range(media_type: str) -> str:
    """As `Accept` names it: with a version or a profile, but no charset. Empty if it is none."""
    name, *parameters = (part.strip() for part in media_type.split(";"))
    kept = [
        part for part in parameters if "=" in part and not re.match(r"(?i)(charset|q) *=", part)
    ]
    text = "; ".join([name.lower(), *kept])
    return text if text.isascii() and text.isprintable() and "/" in name else ""


def _accept(offered: list[str]) -> str | None:
    ranges: dict[str, str] = {}
    for text in filter(None, map(media_range, offered)):
        # Of several versions the first is asked for, unless the service needs none.
        if bare(text) not in ranges or ";" not in text:
            ranges[bare(text)] = text
    if JSON in ranges:
        return ranges[JSON]
    concrete = [text for name, text in ranges.items() if is_json(name) and "*" not in name]
    accept = ", ".join(concrete or ranges.values())
    return None if accept in ("", "*/*") else accept
