"""Subtypes, and the value of the discriminator that selects each."""

from functools import cached_property
from typing import NamedTuple

from ..nodes import Node
from .composition import parts_of, schema_name, target_if_any


class _Mapped(NamedTuple):
    target: Node
    values: list[str]


class Discriminators:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._named = root["components"]["schemas"] if "openapi" in root else root["definitions"]
        self._tags: dict[str, Node] = {}
        self._mappings: dict[int, dict[int, _Mapped]] = {}

    def subtypes(self, base: Node, parts: list[Node]) -> list[tuple[Node, Node]]:
        """The tag and schema of each type that may stand for `base`, itself last; or none."""
        owners = [part for part in parts if _property_name(part)]
        if not owners or any(key in base for key in ("oneOf", "anyOf")):
            return []
        owner = owners[-1]
        found = self._heirs.get(id(base.value), [])
        if owner.value is base.value:
            found = [mapped.target for mapped in self._mapping(owner).values()] + found
        others = {id(node.value): node for node in found if node.value is not base.value}
        if not others:
            return []
        return [(self.tag(owner, node), node) for node in (*others.values(), base)]

    def tag(self, owner: Node, subtype: Node) -> Node:
        """A schema that sets the owner's discriminator to the values that select `subtype`."""
        name, mapping = _property_name(owner), self._mapping(owner)
        values = mapping[id(subtype.value)].values if id(subtype.value) in mapping else []
        values = values or subtype.texts("x-discriminator-value")
        # Without a mapping, generators often leave out the values that the service really takes.
        keyword = "enum" if values or mapping else "examples"
        values = values or [schema_name(subtype)]
        tag = {
            "title": f"{name} {' or '.join(values)}",
            "properties": {name: {keyword: values}},
            "required": [name],
        }
        return self._tags.setdefault(repr(tag), owner.with_value(tag))

    def branch(self, owner: Node, branch: Node) -> list[Node]:
        """One branch of the owner's union, with its tag if it has one."""
        if _property_name(owner) and branch.reference and (target := target_if_any(branch)):
            return [self.tag(owner, target), branch]
        return [branch]

    def _mapping(self, owner: Node) -> dict[int, _Mapped]:
        """By the identity of each subtype's schema."""
        if id(owner.value) not in self._mappings:
            mapping: dict[int, _Mapped] = {}
            for value, target in self._read_mapping(owner):
                mapping.setdefault(id(target.value), _Mapped(target, [])).values.append(value)
            self._mappings[id(owner.value)] = mapping
        return self._mappings[id(owner.value)]

    def _read_mapping(self, owner: Node) -> list[tuple[str, Node]]:
        found = []
        for value, node in owner["discriminator"]["mapping"].entries():
            text = str(node.value)
            if text in self._named:
                found.append((value, self._named[text].follow()))
            elif "#" in text or text.endswith((".json", ".yaml", ".yml")):
                target = target_if_any(node.with_value({"$ref": text}))
                found.extend([(value, target)] if target else [])
        return found

    @cached_property
    def _heirs(self) -> dict[int, list[Node]]:
        heirs: dict[int, list[Node]] = {}
        for _, named in self._named.entries():
            schema = (target_if_any(named) if named.reference else None) or named
            if "allOf" in schema:
                for part in parts_of([schema], target_if_any):
                    heirs.setdefault(id(part.value), []).append(schema)
        return heirs


def _property_name(node: Node) -> str:
    if "discriminator" not in node:
        return ""
    return node["discriminator"].text("propertyName") or node.text("discriminator")
