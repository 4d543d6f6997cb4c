"""XSD types as the contract's types. Only those that a message can reach are read."""

from collections import defaultdict

from msgspec.structs import replace

from ....diagnostics import Diagnostics
from ....runtime.common.soap.names import Node, child, children, local
from ....runtime.common.values import encode_json
from ....runtime.contract.backends.soap import ANY_TYPE, Field, Group, Type
from ....runtime.contract.base import Schema
from ..library import Library
from .datasets import find_dataset
from .particles import Particles, is_true
from .patterns import translate
from .simple import BUILT_IN, described, digit_limit, documentation, restricted
from .type_table import TypeTable

_MAX_UNION_BYTES = 100_000


class Types(TypeTable):
    def __init__(self, library: Library, diagnostics: Diagnostics) -> None:
        super().__init__(library, diagnostics)
        self.simple: dict[str, Schema] = {f"xsd:{name}": s for name, (_, s) in BUILT_IN.items()}
        """The JSON Schema of each simple type."""
        self.notes: dict[str, str] = {}
        """The documentation of each complex type."""
        self.particles = Particles(self)
        self._subtypes: dict[Node | None, list[Node]] = defaultdict(list)
        for node in library.named("type").values():
            self._register(node)
            derivation = _derivation(node)
            if derivation is not None and not self._built_in(
                derivation, derivation.get("base", "")
            ):
                base = library.find("type", derivation, derivation.get("base", ""))
                self._subtypes[base].append(node)

    def __getitem__(self, type_id: str) -> Type:
        if type_id not in self.all:
            node = self._nodes[type_id]
            assert node is not None
            with self.reading(node):
                read = self._simple if local(node.tag) == "simpleType" else self._complex
                kind = read(node, type_id)
            kind.name = self.library.name_of(node) if node.get("name") else None
            self.all[type_id] = kind
        return self.all[type_id]

    def finish(self) -> None:
        """Reads every type that was referred to."""
        self._read_pending()
        fields = (field for kind in self.all.values() for field in kind.fields.values())
        if any(field.type == ANY_TYPE for field in fields):
            # Any named type may stand where anyType does.
            self._pending.extend(map(self._register, self.library.named("type").values()))
            self._read_pending()

    def _read_pending(self) -> None:
        while self._pending:
            self[self._pending.popleft()]

    def _simple(self, node: Node, type_id: str) -> Type:
        rule = child(node, "restriction", "list", "union")
        kind, schema = Type(kind="string"), self.simple["xsd:string"]
        if rule is not None and local(rule.tag) == "restriction":
            kind, schema = self._restriction(self.of(rule, "base"), rule)
        elif rule is not None and local(rule.tag) == "list":
            kind = Type(kind="list", item=self.of(rule, "itemType"))
            schema = {"type": "array", "items": self._simple_schema(kind.item)}
        elif rule is not None:
            members = [self.named(rule, name) for name in rule.get("memberTypes", "").split()]
            members += map(self._wanted, children(rule, "simpleType"))
            options = [self._simple_schema(member) for member in dict.fromkeys(members)]
            # Unions of unions can double at each level.
            if options and len(encode_json(options)) <= _MAX_UNION_BYTES:
                schema = {"anyOf": options}
        self.simple[type_id] = described(schema, documentation(node))
        return kind

    def _simple_schema(self, type_id: str) -> Schema:
        is_simple = self[type_id].kind not in ("complex", "array", "any")
        return self.simple[type_id if is_simple else "xsd:string"]

    def _restriction(self, base_id: str, rule: Node) -> tuple[Type, Schema]:
        base = self[base_id if self[base_id].kind not in ("complex", "array") else "xsd:string"]
        schema = restricted(self._simple_schema(base_id), base.kind, rule)
        patterns = [facet.get("value", "") for facet in children(rule, "pattern")]
        kind = Type(kind="string" if base.kind == "any" else base.kind, item=base.item)
        if base.kind in ("integer", "decimal"):
            kind.total_digits = digit_limit(rule, "totalDigits", base.total_digits)
            kind.fraction_digits = digit_limit(rule, "fractionDigits", base.fraction_digits)
        if patterns and base.kind in ("integer", "decimal", "float") and "enum" not in schema:
            # The pattern is about spelling, such as leading zeros, which only a string keeps.
            schema["type"] = ["string", "integer" if base.kind == "integer" else "number"]
            kind.kind = "decimal"
        if patterns and "string" in schema.get("type", ()):
            try:
                pattern = translate(patterns)
            except ValueError as error:
                message = f"the pattern {' | '.join(patterns)} is not checked: {error}"
                fix = "give the parameter a `pattern` in the overlay"
                self.diagnostics.warn("dropped-pattern", message, self.library.locate(rule), fix)
            else:
                if "pattern" in schema:
                    schema["allOf"] = [*schema.get("allOf", []), {"pattern": schema["pattern"]}]
                schema["pattern"] = pattern
        return kind, schema

    def _complex(self, node: Node, type_id: str) -> Type:
        self.notes[type_id] = documentation(node)
        rule, wrapper = _derivation(node), child(node, "simpleContent", "complexContent")
        base_id = ANY_TYPE if rule is None else self.of(rule, "base")
        base, body = self[base_id], node if rule is None else rule
        if base.kind == "array":
            return self._array(body, base, type_id)
        restricts = local(body.tag) == "restriction"
        kind = Type(kind="complex", abstract=is_true(node, "abstract"))
        kind.dataset = find_dataset(node, self.library)
        self.particles.read_attributes(kind, body, base, restricts=restricts)
        if wrapper is not None and local(wrapper.tag) == "simpleContent":
            text_id = base.text.type if base.text else base_id
            if restricts:
                narrowed, schema = self._restriction(text_id, body)
                text_id = self.add(f"{type_id}.value", narrowed)
                self.simple[text_id] = schema
            kind.text = Field(key="value", type=text_id)
        else:
            inherited = [] if restricts or not base.content else [base.content]
            kind.content = Group([*inherited, *self.particles.read_content(body, type_id)])
            is_mixed = any(n is not None and is_true(n, "mixed") for n in (node, wrapper))
            if is_mixed:
                kind.text = Field(key="value", type="xsd:string", least=0)
            elif not restricts:
                kind.text = base.text
        kind.derived = [
            self._wanted(n) for n in self._descendants(node) if not is_true(n, "abstract")
        ]
        if kind.text and kind.text.least and not (kind.attributes or kind.derived or base.text):
            # With nothing beside its text, it is a plain value to a caller.
            self.simple[type_id] = described(
                self._simple_schema(kind.text.type), documentation(node)
            )
            return replace(self[kind.text.type])
        return self.particles.with_keys(kind)

    def _descendants(self, node: Node) -> list[Node]:
        found, seen = [node], {node}
        for parent in found:
            found += [subtype for subtype in self._subtypes[parent] if subtype not in seen]
            seen.update(self._subtypes[parent])
        self.particles.spend(len(found), node)
        return found[1:]

    def _array(self, body: Node, base: Type, type_id: str) -> Type:
        """A SOAP-encoded array, whose items are named as `xsd:int[]` or by an element."""
        for attribute in children(body, "attribute"):
            for name, value in attribute.items():
                if local(str(name)) in ("arrayType", "itemType"):
                    reference, *ranks = str(value).split("[")
                    kind = Type(kind="array", item=self.named(attribute, reference))
                    for rank in ranks[:-1]:
                        kind.dimensions = rank.count(",") + 1
                        kind = Type(kind="array", item=self.add(f"{type_id}.row", kind))
                    kind.dimensions = ranks[-1].count(",") + 1 if ranks else 1
                    return kind
        element = next(body.iter("{*}element"), None)
        return replace(base) if element is None else Type(kind="array", item=self.of(element))


def _derivation(node: Node) -> Node | None:
    return child(child(node, "simpleContent", "complexContent"), "extension", "restriction")
