"""Each operation's successful reply, as the shape from which the mock makes one."""

import contextlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ....diagnostics import InputError
from ....model import Operation
from ....runtime.common.values import json_safe, parse_json
from ....runtime.common.web.media import bare, is_json
from ....runtime.contract.backends.rest import RestBinding
from ....runtime.contract.samples import NAMED, Fields, Given, Items, Sample, Samples, Shape
from ..nodes import Node, Unusable
from .composition import branches_of, parts_of, properties_of, schema_name, target_if_any
from .examples import kept_example, names_credential

_MOST_CHOICES = 3
_COMPOSED = {"$ref", "allOf", "oneOf", "anyOf"}
_FORMATS = {"date", "date-time", "time", "duration", "uuid", "email", "uri", "byte", "decimal"}
_TYPES: dict[str, type | tuple[type, ...]] = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
}


def samples_of(root: Node, operations: Iterable[Operation]) -> Samples:
    shapes, samples = _Shapes(), {}
    for operation in operations:
        # A fault here costs no operation: the mock says that it has no sample.
        with contextlib.suppress(Unusable, InputError):
            samples[operation.key] = _sample(root, operation, shapes)
    return Samples(operations=samples, shapes=shapes.all_named())


def _sample(root: Node, operation: Operation, shapes: "_Shapes") -> Sample:
    path = operation.path or ""
    methods = dict(root["paths"].follow()[path].follow().entries())
    node = next((n for key, n in methods.items() if key.upper() == operation.method), root[""])
    responses = node.follow()["responses"].follow()
    code = min((code for code in responses.mapping if code.startswith("2")), default="default")
    response, status = responses[code].follow(), int(code) if code.isdecimal() else 200
    declared = operation.binding.reply if isinstance(operation.binding, RestBinding) else None
    if declared and declared.file and not declared.data:
        return Sample(status=status, is_file=True)
    offers = dict(response["content"].entries())
    media = offers[max(offers, key=lambda name: is_json(bare(name)))] if offers else response
    shape = shapes.of(media["schema"], names_credential(_last_word(path)), is_whole=True)
    example = _whole_example(media, is_swagger=not offers)
    if isinstance(example, dict | list) and example:
        return Sample(status=status, shape=Given([kept_example(example)]))
    return Sample(status=status, shape=shape if media["schema"].mapping else None)


def _last_word(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def _whole_example(media: Node, *, is_swagger: bool) -> Any:
    listed = [
        each if is_swagger else each.follow()["value"] for _, each in media["examples"].entries()
    ]
    for node in (media["example"], *listed):
        with contextlib.suppress(Unusable, ValueError):
            value = node.follow().value
            if value is not None:
                return parse_json(value) if isinstance(value, str) else value
    return None


class _Shapes:
    """A schema that others may lead to gets a name and waits its turn, so cycles end."""

    def __init__(self) -> None:
        self._names: dict[tuple[int, bool], str] = {}
        self._uses: Counter[str] = Counter()
        self._pending: list[tuple[str, Node, bool]] = []

    def of(self, node: Node, is_credential: bool, *, is_whole: bool = False) -> Shape:
        if "properties" not in node and len(members := node["allOf"].elements()) == 1:
            return self.of(members[0], is_credential, is_whole=is_whole)
        if is_whole and "$ref" not in node:
            return self._read(node, is_credential and not _is_structure(node))
        if _COMPOSED.isdisjoint(node.mapping):
            return self._read(node, is_credential)
        if node.reference and "properties" not in node and (target := target_if_any(node)):
            node = target
            if not _is_structure(node):
                is_credential |= names_credential(schema_name(node))
            elif is_whole:
                is_credential = False
        key = (id(node.value), is_credential)
        if key not in self._names:
            name = json_safe(schema_name(node))
            self._uses[name] += 1
            self._names[key] = f"{name} {self._uses[name]}"
            self._pending.append((self._names[key], node, is_credential))
        return NAMED + self._names[key]

    def all_named(self) -> dict[str, Shape]:
        named: dict[str, Shape] = {}
        while self._pending:
            name, node, is_credential = self._pending.pop()
            named[name] = "text"
            with contextlib.suppress(InputError):
                named[name] = self._read(node, is_credential)
        return named

    def _read(self, node: Node, is_credential: bool) -> Shape:
        parts = _with_first_branches(node)
        stated = {key: value for part in parts for key, value in part.value.items()}
        types = (name for part in parts for name in part.texts("type") if name in _TYPES)
        implied = "object" if "properties" in stated else "array" if "items" in stated else ""
        kind = next(types, implied)
        is_credential |= stated.get("format") == "password"
        # What extends a schema has more fields than that one's example.
        own = node.mapping if kind == "object" else stated
        if values := _given(own, kind, is_credential):
            return Given(values)
        if kind == "object":
            return Fields(
                {
                    json_safe(name): self.of(nodes[-1], is_credential or names_credential(name))
                    for name, nodes in properties_of(parts).items()
                    if not nodes[-1].flag("writeOnly")
                }
            )
        if kind == "array":
            items = [part["items"] for part in parts if part["items"].mapping]
            return Items(self.of(items[-1], is_credential) if items else "text")
        if kind in ("", "string"):
            return str(stated["format"]) if str(stated.get("format")) in _FORMATS else "text"
        return kind


def _is_structure(node: Node) -> bool:
    return "properties" in node or "allOf" in node


def _with_first_branches(node: Node) -> list[Node]:
    """The schema's parts, with the first alternative of each choice that is not null."""
    if _COMPOSED.isdisjoint(node.mapping):
        return [node] if node.mapping else []
    parts = parts_of([node], target_if_any)
    seen = {id(part.value) for part in parts}
    for part in parts:  # It grows meanwhile.
        chosen = [each for each in branches_of(part) if each.text("type") != "null"][:1]
        added = [each for each in parts_of(chosen, target_if_any) if id(each.value) not in seen]
        seen.update(id(each.value) for each in added)
        parts += added
    return parts


def _given(stated: dict[str, Any], kind: str, is_credential: bool) -> list[Any]:
    fixed = [stated["const"]] if "const" in stated else stated.get("enum")
    found = [] if is_credential else [[stated.get("example")], stated.get("examples")]
    for values in (*found, fixed, *([] if is_credential else [[stated.get("default")]])):
        if isinstance(values, list):
            fitting = [
                kept_example(value)
                for value in values[:_MOST_CHOICES]
                if value not in (None, "", [], {}) and isinstance(value, _TYPES.get(kind, object))
            ]
            if fitting:
                return fitting
    return []
