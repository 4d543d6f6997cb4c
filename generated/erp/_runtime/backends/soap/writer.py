"""Arguments as XML elements, in the order and the namespaces that their types ask for."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from lxml import etree

from ...common.soap.names import (
    ENCODING,
    ENVELOPE,
    XML,
    XSD,
    XSI,
    XSI_NIL,
    XSI_TYPE,
    Node,
    as_uri,
    local,
    namespace_of,
    qualified,
)
from ...common.soap.scalars import to_text
from ...contract.backends.soap import (
    ANY_TYPE,
    ATTRIBUTE_MARK,
    TEXT_KEY,
    TYPE_KEY,
    Contract,
    Field,
    Group,
    Particle,
    Type,
    Wildcard,
    keys_of,
    may_be_empty,
    needed_keys,
)
from .refusals import invalid, join, naming

_CUSTOMARY_PREFIXES = {
    XSD: "xsd",
    XSI: "xsi",
    **dict.fromkeys(ENVELOPE.values(), "soap"),
    **dict.fromkeys(ENCODING.values(), "enc"),
}
_SCALAR_TYPES = {bool: "boolean", int: "long", float: "double", Decimal: "decimal", str: "string"}


class Writer:
    """Writes one envelope. `path` is always the argument in hand, for messages."""

    def __init__(self, contract: Contract, version: str, *, encoded: bool) -> None:
        self._types = contract.types
        self._version = version
        self.encoded = encoded
        self._prefixes = {ENVELOPE[version]: "soap"}

    def element(self, parent: Node, name: str) -> Node:
        return etree.SubElement(parent, self._declared(name))

    def declare_prefixes(self, envelope: Node) -> None:
        """Moves every namespace declaration to the root, where xsi:type values find theirs."""
        declared = {prefix: as_uri(namespace) for namespace, prefix in self._prefixes.items()}
        etree.cleanup_namespaces(envelope, top_nsmap=declared, keep_ns_prefixes=list(declared))

    def fill(self, node: Node, kind: Type, value: Any, path: str) -> None:
        """Puts an object's text, attributes and elements into `node`."""
        if not isinstance(value, Mapping):
            raise invalid(path, "must be an object")
        given = {
            key: item
            for key, item in value.items()
            if key in kind.fields and _is_given(kind.fields[key], item)
        }
        extra = {key: item for key, item in value.items() if key not in kind.fields}
        extra.pop(TYPE_KEY, None)
        for field in [*kind.attributes, *([kind.text] if kind.text else [])]:
            item = given.get(field.key, field.fixed if field.least else None)
            if item is not None:
                self._put(node, field.name, self._types[field.type], item, join(path, field.key))
        if kind.open_attributes:
            for key in [key for key in extra if key.startswith(ATTRIBUTE_MARK)]:
                self._put(node, key[1:], self._types[ANY_TYPE], extra.pop(key), join(path, key))
        if kind.content:
            self._particle(node, kind.content, given, extra, path)
        if extra:
            raise invalid(join(path, next(iter(extra))), "is not a field that can go here")

    def _particle(
        self, node: Node, part: Particle, given: dict[str, Any], extra: dict[str, Any], path: str
    ) -> None:
        if isinstance(part, Field):
            self._field(node, part, given, join(path, part.key))
        elif isinstance(part, Wildcard):
            self._open_content(node, extra, part.namespace or "", path)
            extra.clear()
        elif not part.optional or given.keys() & part.fields.keys() or (extra and part.wildcard):
            for member in [_branch(part, given, extra, path)] if part.choice else part.members:
                self._particle(node, member, given, extra, path)

    def _field(self, node: Node, field: Field, given: dict[str, Any], path: str) -> None:
        if field.key not in given:
            if field.fixed is not None and field.least:
                self.element(node, field.name).text = field.fixed
            return
        value = given[field.key]
        if field.repeats and isinstance(value, list):
            items = [(item, f"{path}[{index}]") for index, item in enumerate(value)]
        else:
            items = [(value, path)]
        for item, item_path in items:
            if field.name:
                self._value(self.element(node, field.name), field.type, item, item_path)
            else:
                self.fill(node, self._types[field.type], item, item_path)

    def _value(self, node: Node, type_id: str, value: Any, path: str) -> None:
        if value is None:
            self._set(node, XSI_NIL, "true")
            return
        actual = self._actual_type(type_id, value, path)
        kind = self._types[actual]
        if kind.name and kind.kind != "any" and (self.encoded or actual != type_id):
            self._set(node, XSI_TYPE, self._prefixed(kind.name))
        if kind.dataset and not _is_written_out(value):
            from .dataset_arguments import dataset_content

            content = dataset_content(kind.dataset, value, self._types, path)
            self._open_content(node, content, "", path)
        elif kind.kind == "complex":
            self.fill(node, kind, value, path)
        elif kind.kind == "array" or (kind.kind == "any" and isinstance(value, list)):
            self._array(node, kind, value, path)
        elif kind.kind == "any" and isinstance(value, Mapping):
            self._open_content(node, value, "", path)
        else:
            self._put(node, "", kind, value, path)

    def _actual_type(self, type_id: str, value: Any, path: str) -> str:
        kind = self._types[type_id]
        if kind.kind == "any" and type(value) in _SCALAR_TYPES:
            is_huge = isinstance(value, int) and abs(value) >= 2**63
            return f"xsd:{'integer' if is_huge else _SCALAR_TYPES[type(value)]}"
        wanted = value.get(TYPE_KEY, type_id) if isinstance(value, Mapping) else type_id
        known = self._types if kind.kind == "any" else kind.derived
        if wanted != type_id and not (isinstance(wanted, str) and wanted in known):
            raise invalid(join(path, TYPE_KEY), "names no type that can go here")
        return str(wanted)

    def _array(self, node: Node, kind: Type, value: Any, path: str) -> None:
        """A SOAP-encoded array. One with several dimensions is written row after row."""
        items = [value]
        sizes: list[str] = []
        for _ in range(kind.dimensions):
            if not all(isinstance(row, list) and len(row) == len(items[0]) for row in items):
                raise invalid(path, "must be a list" + (" of equally long lists" * bool(sizes)))
            sizes.append(str(len(items[0]) if items else 0))
            items = [item for row in items for item in row]
        encoding = ENCODING[self._version]
        innermost, ranks = self._types[kind.item], ""
        while innermost.kind == "array" and not innermost.name:
            innermost, ranks = self._types[innermost.item], f"{ranks}[]"
        item_type = self._prefixed(innermost.name or qualified(XSD, "anyType"))
        if self.encoded and node.get(XSI_TYPE) is None:
            self._set(node, XSI_TYPE, self._prefixed(qualified(encoding, "Array")))
        if self._version == "1.1":
            size = ",".join(sizes)
            self._set(node, qualified(encoding, "arrayType"), f"{item_type}{ranks}[{size}]")
        else:
            if not ranks:
                self._set(node, qualified(encoding, "itemType"), item_type)
            self._set(node, qualified(encoding, "arraySize"), " ".join(sizes))
        for index, item in enumerate(items):
            self._value(self.element(node, "item"), kind.item, item, f"{path}[{index}]")

    def _open_content(
        self, node: Node, value: Mapping[str, Any], namespace: str, path: str
    ) -> None:
        """Content that no type describes. A key inherits its namespace unless it names one."""
        for key, content in value.items():
            key_path = join(path, key)
            if key == TEXT_KEY or key.startswith(ATTRIBUTE_MARK):
                name = "" if key == TEXT_KEY else key[1:]
                self._put(node, name, self._types[ANY_TYPE], content, key_path)
                continue
            name = key if key.startswith("{") else qualified(namespace, key)
            for item in content if isinstance(content, list) else [content]:
                with naming(key_path):
                    inner = self.element(node, name)
                if isinstance(item, Mapping) and TYPE_KEY not in item:
                    self._open_content(inner, item, namespace_of(name), key_path)
                elif item is None or self.encoded or isinstance(item, Mapping):
                    self._value(inner, ANY_TYPE, item, key_path)
                else:
                    self._put(inner, "", self._types[ANY_TYPE], item, key_path)

    def _put(self, node: Node, attribute: str, kind: Type, value: Any, path: str) -> None:
        """Writes a simple value as an attribute or, without one's name, as the node's text."""
        with naming(path):
            if kind.kind == "list" and isinstance(value, list):
                words = [to_text(item, self._types[kind.item]) for item in value]
                if any(len(word.split()) != 1 for word in words):
                    raise ValueError("must hold no item that is empty or has a space")
                text = " ".join(words)
            else:
                text = to_text(value, kind)
            if kind.kind == "QName":
                text = self._prefixed(etree.QName(text).text)
            if attribute:
                self._set(node, attribute, text)
            else:
                node.text = text

    def _set(self, node: Node, attribute: str, text: str) -> None:
        node.set(self._declared(attribute), text)

    def _declared(self, name: str) -> str:
        self._prefixed(name)
        return qualified(as_uri(namespace_of(name)), local(name))

    def _prefixed(self, name: str) -> str:
        namespace = namespace_of(name)
        if not namespace or namespace == XML:
            return f"xml:{local(name)}" if namespace else name
        if namespace not in self._prefixes:
            prefix = _CUSTOMARY_PREFIXES.get(namespace)
            if prefix is None or prefix in self._prefixes.values():
                prefix = f"n{sum(used[0] == 'n' for used in self._prefixes.values()) + 1}"
            self._prefixes[namespace] = prefix
        return f"{self._prefixes[namespace]}:{local(name)}"


def _branch(choice: Group, given: dict[str, Any], extra: dict[str, Any], path: str) -> Particle:
    """The member of a choice that the arguments pick."""
    picked = [key for key in choice.fields if key in given]
    if not picked and extra and choice.wildcard:
        return choice.wildcard
    holding = [member for member in choice.members if set(picked) <= set(keys_of(member))]
    for member in holding:
        if given.keys() >= set(needed_keys(member)) and (picked or may_be_empty(member)):
            return member
    branches = " | ".join(" + ".join(keys_of(member)) for member in choice.members)
    found = " and ".join(picked) or "none"
    raise invalid(path, f"must have exactly one of {branches}, but got {found}")


def _is_written_out(dataset: Any) -> bool:
    """Whether the caller gave the XML itself. .NET skips rows outside the DiffGram's namespace."""
    return isinstance(dataset, Mapping) and any(key.startswith("{") for key in dataset)


def _is_given(field: Field, value: Any) -> bool:
    if field.repeats:
        return value is not None and value != []
    return value is not None or field.nillable
