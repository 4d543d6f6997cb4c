"""A reply's elements as JSON. What does not fit its type is kept as it came, with a warning."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ...common.soap.datasets import read_dataset
from ...common.soap.names import (
    ENCODING,
    ENVELOPE,
    XML,
    XSD,
    XSI,
    XSI_NIL,
    XSI_TYPE,
    Node,
    local,
    namespace_of,
    own_text,
    qualified,
    resolve,
)
from ...common.soap.scalars import from_text
from ...common.values import MAX_NESTING
from ...common.web.xml import MOST_ATTRIBUTES, attributes_of, xml_to_json
from ...contract.backends.soap import (
    ANY_TYPE,
    ATTRIBUTE_MARK,
    TEXT_KEY,
    TYPE_KEY,
    Contract,
    Field,
    Group,
    Type,
    keys_of,
)
from . import arrays
from .references import References, link

_MIXED_KEY = "#content"
_MAX_WARNINGS = 10
# What a DataSet's empty cell counts for, against the limit on what a reply may expand to.
_NULL_BYTES = 2
_NO_PLAIN_VALUE = ("complex", "array")
_TOO_DEEP = f"it nests more than {MAX_NESTING} levels deep"
_BUILT_IN = {XSD, *ENCODING.values()}
_PROTOCOL_NAMESPACES = {XSI, *ENCODING.values(), *ENVELOPE.values()}
_SPACE = qualified(XML, "space")


class Reader:
    """Reads one envelope. Raises ValueError if its references expand past the limits."""

    def __init__(self, contract: Contract, envelope: Node, *, encoded: bool) -> None:
        self.warnings: dict[str, None] = {}
        self.binaries: list[str] = []
        """The values that were read as base64."""
        self._contract = contract
        self._types = contract.types
        self.references = References(envelope, self.warn, encoded=encoded)
        self._open: list[Node] = []
        self._indexes: dict[Type, dict[str, list[Field]]] = {}

    def value(self, node: Node, type_id: str) -> Any:
        name, kind = node.tag, self._types[type_id]
        if not len(node) and not node.keys() and kind.kind not in _NO_PLAIN_VALUE:
            return self._scalar(node, node.text or "", kind, name)
        target = self.references.target(node, kind)
        if target is not node and target in self._open:
            self.warn(name, "refers to an object that contains it, so it holds only a link")
            return {"@href": link(node)}
        if len(self._open) >= MAX_NESTING:
            raise ValueError(_TOO_DEEP)
        self._open.append(target)
        value = self._typed(target, type_id, name)
        self._open.pop()
        return value

    def fields(self, nodes: Iterable[Node], kind: Type, *, quiet: bool = False) -> dict[str, Any]:
        """Sibling elements as an object. With `quiet`, unexpected ones draw no warning."""
        found: dict[str, list[Any]] = {}
        extra: dict[str, list[Any]] = {}
        for node in nodes:
            if not self._place(node, kind, found):
                if not quiet and not kind.wildcard:
                    self.warn(node.tag, "is not in the service's description")
                key = sys.intern(local(node.tag))
                key = f"{{{namespace_of(node.tag)}}}{key}" if key in kind.fields else key
                if key in extra and key != next(reversed(extra)):
                    self.warn(key, "alternates with other elements, and their order is lost")
                extra.setdefault(key, []).append(self.value(node, ANY_TYPE))
        return self._finish(kind, found) | {key: _one(items) for key, items in extra.items()}

    def _typed(self, node: Node, type_id: str, name: str) -> Any:
        kind, label = self._actual_type(node, type_id)
        attributes = self._attributes(node, kind)
        count, text = len(node), own_text(node)
        is_nil = not count and not text and node.get(XSI_NIL, "").strip() in ("true", "1")
        if is_nil and not attributes:
            return None
        if kind.kind == "array" or arrays.is_array(node):
            if not text.strip():
                return self._array(node, kind)
            self.warn(name, "should be a list but holds text, so it is given as it came")
            return xml_to_json(node, self._note)
        if 0 < count <= 2 and not attributes:
            tables = read_dataset(list(node), self._cell, self._add_nulls)
            if tables is not None:
                return tables
        if kind.kind != "complex" and not count and not attributes:
            return self._scalar(node, text, kind, name)
        if kind.kind not in ("complex", "any"):
            self.warn(name, "has more than the plain value that the service's description gives")
        value: dict[str, Any] = {TYPE_KEY: label} if label else {}
        if attributes:
            value |= self._attribute_values(node, kind, attributes)
        if is_nil:
            return value | {kind.text.key if kind.text else TEXT_KEY: None}
        if kind.text and not count and (text or kind.text.least):
            value[kind.text.key] = self._scalar(node, text, self._types[kind.text.type], name)
        elif text and not text.isspace():
            if count and (kind.text or kind.kind != "complex"):
                return value | {_MIXED_KEY: xml_to_json(node, self._note)[_MIXED_KEY]}
            value[TEXT_KEY] = text
        return value | self.fields(node.iterchildren(), kind, quiet=kind.kind != "complex")

    def _cell(self, node: Node, type_id: str) -> Any:
        if node.get(_SPACE):  # .NET marks blank text so.
            del node.attrib[_SPACE]
        return self.value(node, type_id if type_id in self._types else ANY_TYPE)

    def _add_nulls(self, count: int) -> None:
        self.references.expand(count * _NULL_BYTES)

    def _actual_type(self, node: Node, type_id: str) -> tuple[Type, str | None]:
        """The type to read with, and its name if that tells the caller something."""
        declared, stated = self._types[type_id], node.get(XSI_TYPE)
        if not stated:
            return declared, None
        if declared.kind not in ("complex", "any"):
            return declared, None
        name = _resolve(node, stated)
        if namespace_of(name) in _BUILT_IN:
            built_in = self._types.get(f"xsd:{local(name)}") if declared.kind == "any" else None
            return built_in or declared, None
        actual = self._contract.type_named(name)
        if actual == type_id:
            return declared, None
        return self._types[actual or type_id], actual or local(name)

    def _attributes(self, node: Node, kind: Type) -> dict[str, str]:
        if not node.keys():
            return {}
        found = {
            name: text
            for name, text in attributes_of(node).items()
            if namespace_of(name) not in _PROTOCOL_NAMESPACES
        }
        if "id" in found and self.references.is_anchor(found["id"], kind):
            del found["id"]
        return found

    def _attribute_values(self, node: Node, kind: Type, texts: dict[str, str]) -> dict[str, Any]:
        declared = {field.name: field for field in kind.attributes}
        uses = None if texts.keys() <= declared.keys() else Counter(map(local, attributes_of(node)))
        values = {}
        for name, text in texts.items():
            if field := declared.get(name):
                values[field.key] = self._scalar(node, text, self._types[field.type], name)
            else:
                has_namesake = uses and uses[local(name)] > 1
                values[sys.intern(ATTRIBUTE_MARK + (name if has_namesake else local(name)))] = text
        return values

    def _scalar(self, node: Node, text: str, kind: Type, name: str) -> Any:
        if kind.kind == "list":
            return [self._scalar(node, word, self._types[kind.item], name) for word in text.split()]
        if kind.kind == "QName":
            prefix = text.strip().rpartition(":")[0]
            return _resolve(node, text) if (prefix or None) in node.nsmap else text
        try:
            value = from_text(text, kind.kind)
        except ValueError as wanted:
            self.warn(name, f"should be {wanted} but is not, so it is given as text")
            return text
        if kind.kind == "base64Binary":
            self.binaries.append(value)
        return value

    def _array(self, node: Node, kind: Type) -> list[Any]:
        if len(self._open) + len(arrays.dimensions(node)) > MAX_NESTING:
            raise ValueError(_TOO_DEEP)
        item_type = kind.item
        if item_type == ANY_TYPE and (stated := arrays.stated_item_type(node)):
            item_type = self._contract.type_named(_resolve(node, stated)) or ANY_TYPE
        items = [self.value(item, item_type) for item in node]
        return arrays.arranged(node, items, self.warn, self.references.expand)

    def _place(self, node: Node, kind: Type, found: dict[str, list[Any]]) -> bool:
        """Adds an element's value to those of its field, if it has one."""
        field = self._field_for(node, kind, found)
        if field is None:
            return False
        values = found.setdefault(field.key, [])
        if field.name:
            values.append(self.value(node, field.type))
            return True
        group = self._types[field.type]
        if not values or not self._continues(node, group, values[-1]):
            values.append({})
        return self._place(node, group, values[-1])

    def _field_for(self, node: Node, kind: Type, found: dict[str, list[Any]]) -> Field | None:
        index = self._index(kind)
        # Services often qualify elements otherwise than their schema says.
        fields = index.get(node.tag) or index.get(local(node.tag))
        if not fields or len(fields) == 1:
            return fields[0] if fields else None
        order = list(kind.elements)
        reached = max(map(order.index, found), default=0)
        ahead = (field for field in fields if order.index(field.key) >= reached)
        return next((f for f in ahead if f.repeats or f.key not in found), fields[-1])

    def _continues(self, node: Node, group: Type, item: dict[str, list[Any]]) -> bool:
        """Whether an element belongs to the current round of a repeating group."""
        field = self._field_for(node, group, item)
        assert field and group.content
        order = list(group.elements)
        earlier = order[: order.index(field.key) + field.repeats]
        return item.keys() <= set(earlier) and _compatible(group.content, {*item, field.key})

    def _finish(self, kind: Type, found: dict[str, list[Any]]) -> dict[str, Any]:
        value: dict[str, Any] = {}
        for key, values in found.items():
            field = kind.elements[key]
            if not field.name:
                values = [self._finish(self._types[field.type], item) for item in values]
            elif (
                len(values) == 2 and not field.repeats and kind.wildcard and values[0] == values[1]
            ):
                values.pop()  # Salesforce sends Id as the declared element and again under xsd:any.
            elif len(values) > 1 and not field.repeats:
                self.warn(field.name, "should appear once but is repeated, so it is a list")
            value[key] = values if field.repeats else _one(values)
        for key in kind.lists:
            value.setdefault(key, [])
        return value

    def _index(self, kind: Type) -> dict[str, list[Field]]:
        """The fields that an element may belong to, by its full and its local name."""
        if kind not in self._indexes:
            index = self._indexes[kind] = {}
            for field in kind.elements.values():
                names = [field.name] if field.name else self._index(self._types[field.type])
                for name in {*names, *map(local, names)}:
                    index.setdefault(name, []).append(field)
        return self._indexes[kind]

    def warn(self, name: str, problem: str) -> None:
        self._note(f"In the reply, {local(name)[:80]} {problem}.")

    def _note(self, warning: str) -> None:
        if len(self.warnings) < _MAX_WARNINGS:
            self.warnings[warning] = None


def _resolve(node: Node, prefixed: str) -> str:
    # lxml lists all the prefixes in force to find one.
    if len(prefixes := node.nsmap) > MOST_ATTRIBUTES:
        raise ValueError(f"it declares more than {MOST_ATTRIBUTES} namespaces at once")
    return resolve(node, prefixed, prefixes)


def _one(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def _compatible(group: Group, keys: set[str]) -> bool:
    """Whether no choice keeps these keys apart."""
    own = keys & group.fields.keys()
    if group.choice and not any(own <= set(keys_of(member)) for member in group.members):
        return False
    return all(_compatible(member, own) for member in group.members if isinstance(member, Group))
