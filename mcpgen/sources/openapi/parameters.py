"""Path, query, header and cookie parameters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec

from ...config.tools import HEADER_NAME, MANAGED_HEADERS
from ...runtime.common.web.media import is_json
from ...runtime.contract.backends.rest import Style
from ...runtime.contract.base import Schema
from .nodes import Node, Unusable
from .schemas.converter import Schemas
from .schemas.keywords import annotations, with_fitted_samples

# In the order in which they get to keep a name that two of them share.
_PLACES = ("path", "query", "querystring", "header", "cookie", "formdata", "body")
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_STYLES = {"matrix", "label", "deepObject", "cookie", *_COLLECTION_STYLES.values()}
_LEAST = {"array": "minItems", "object": "minProperties"}
# The connection's own, which are sent as it needs them.
_AUTOMATIC_HEADERS = {"accept-encoding", "connection", "content-length", "transfer-encoding"}


@dataclass(frozen=True)
class Unsent:
    """Something that the spec asks for, and that no call sends."""

    name: str
    reason: str
    node: Node
    fix: str


@dataclass(frozen=True)
class Parameter:
    name: str
    place: str
    node: Node
    spans_segments: bool = False
    """Whether it is a catch-all, as in `{*path}`."""
    is_extra: bool = False
    """Whether OpenAPI leaves open that it applies. It is optional, and takes no other's name."""

    @property
    def is_managed(self) -> bool:
        return self.place == "header" and self.name.lower() in MANAGED_HEADERS

    @property
    def is_automatic(self) -> bool:
        return self.place == "header" and self.name.lower() in _AUTOMATIC_HEADERS

    @property
    def stated_value(self) -> str:
        """The one value that the spec gives it, if any."""
        for node in (self.node["schema"], self.node):
            choices = node.texts("enum")
            only = choices[0] if len(choices) == 1 else ""
            if value := node.text("const") or only or node.text("default"):
                return value
        return ""

    @property
    def identity(self) -> tuple[str, str]:
        return self.place, self.name.lower() if self.place == "header" else self.name

    @property
    def required(self) -> bool:
        return self.place == "path" or (bool(self.node.flag("required")) and not self.is_extra)

    def schema(self, schemas: Schemas) -> Schema:
        node = self.node
        media = next((media for _, media in node["content"].entries()), node)
        # Swagger 2.0 writes the schema's keywords on the parameter.
        schema = schemas.convert(node if media["schema"].value is None else media["schema"])
        resolved = schemas.resolve(schema)
        if self.place == "path" and (least := _LEAST.get(str(resolved.get("type")))):
            schema = schema | {least: resolved.get(least) or 1}  # A path segment is never empty.
        return with_fitted_samples(schema | annotations(node), resolved)

    @property
    def style(self) -> Style:
        if "content" in self.node:
            style = Style(explode=False, json=any(map(is_json, self.node["content"].mapping)))
        else:
            style = style_of(self.node, self.place)
        return msgspec.structs.replace(style, slashes=self.spans_segments)


def style_of(node: Node, place: str) -> Style:
    style, explode = node.text("style"), node.flag("explode")
    if "collectionFormat" in node or ("swagger" in node.files.root and "schema" not in node):
        collection = node.text("collectionFormat")
        style, explode = _COLLECTION_STYLES.get(collection, ""), collection == "multi"
    if explode is None:
        explode = place not in ("path", "header") and style in ("", "form", "cookie")
    return Style(
        style=style if style in _STYLES else None,
        explode=explode,
        allow_reserved=bool(node.flag("allowReserved")),
    )


def parameters_of(owners: list[Node], unsent: list[Unsent]) -> list[Parameter]:
    """Those of a path and then of its operation, whose own override them."""
    found: dict[tuple[str, str], Parameter] = {}
    for owner in owners:
        listed = owner["parameters"].follow()
        if listed.value and not isinstance(listed.value, list):
            names = listed.text("name") or ", ".join(listed.mapping) or "a parameter"
            unsent.append(Unsent(names, "`parameters` is not a list", listed, "make it a list"))
        own: dict[tuple[str, str], Parameter] = {}
        for written in listed.elements():
            node = written.follow()
            if node is not written and "description" in written:
                node = node.with_value(node.mapping | {"description": written.text("description")})
            parameter = _parameter(node)
            if not _is_named(parameter, unsent):
                continue
            twin = own.get(parameter.identity)
            if twin and parameter.place == "body" and twin.node.value != node.value:
                unsent.append(second_body(twin))
            own[parameter.identity] = parameter
        found |= own
    for parameter in found.values():
        _check(parameter)
    return sorted(found.values(), key=lambda parameter: _PLACES.index(parameter.place))


def extra_parameters(
    owners: list[Node], own: list[Parameter], unsent: list[Unsent]
) -> Iterator[Parameter]:
    """Those on the other side of a path's `$ref`, which may only add optional arguments."""
    try:
        listed = parameters_of(owners, unsent)
    except Unusable as fault:
        unsent.append(Unsent("its path's parameters", str(fault), fault.node, "correct it"))
        return
    taken = {parameter.identity for parameter in own}
    for parameter in listed:
        if parameter.identity in taken:
            continue
        if parameter.place == "path":
            yield as_text(parameter)
        elif parameter.place in ("query", "header", "cookie"):
            yield replace(parameter, is_extra=True)
        else:
            reason = "a `$ref` parts it from the operation"
            unsent.append(Unsent(parameter.name, reason, parameter.node, "move it there"))


def as_text(parameter: Parameter) -> Parameter:
    """With only its description."""
    node = parameter.node
    described = {key: node.mapping[key] for key in node.mapping.keys() & {"description"}}
    return replace(parameter, node=node.with_value({"type": "string", **described}))


def second_body(parameter: Parameter) -> Unsent:
    reason = "a request has one body, and the spec gives it another"
    fix = "make it a field of that body, or say where it is `in`"
    return Unsent(parameter.name or "a body", reason, parameter.node, fix)


def _parameter(node: Node) -> Parameter:
    place = node.text("in").lower() or "query"
    return Parameter(node.text("name"), "formdata" if place == "form" else place, node)


def _is_named(parameter: Parameter, unsent: list[Unsent]) -> bool:
    node = parameter.node
    if parameter.name or parameter.place in ("body", "querystring"):
        return True
    is_text = isinstance(node.value, str)
    # Editors export their empty last row, which says nothing.
    if is_text or node.text("description") or node["schema"].reference:
        name = node.value if is_text else "a parameter"
        unsent.append(Unsent(name, "it has no `name`", node, "give it a `name` and an `in`"))
    return False


def _check(parameter: Parameter) -> None:
    name, place = parameter.name, parameter.place
    if place not in _PLACES:
        raise Unusable(f"the parameter {name!r} is in {place!r}, which is no place", parameter.node)
    if place in ("header", "cookie") and not HEADER_NAME.fullmatch(name):
        raise Unusable(f"HTTP allows no {place} named {name!r}", parameter.node)
