"""What a complex type holds: its elements, groups, wildcards and attributes, and their keys."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from ....diagnostics import unusable
from ....naming import UniqueNames
from ....runtime.common.soap.names import Node, child, children, local, qualified
from ....runtime.contract.backends.soap import (
    ANY_TYPE,
    TYPE_KEY,
    Field,
    Group,
    Particle,
    Type,
    Wildcard,
    leaves,
    may_be_empty,
)
from ..library import XSD_VERSIONS
from .simple import documentation
from .type_table import TypeTable

_MAX_STEPS = 500_000
_KEY_ROOM = 1000
_COMPOSITORS = ("sequence", "choice", "all")


def is_true(node: Node, attribute: str) -> bool:
    return node.get(attribute, "").strip() in ("true", "1")


class Particles:
    def __init__(self, types: TypeTable) -> None:
        self._types = types
        self._library = types.library
        self.notes: dict[Field, str] = {}
        """Each field's documentation."""
        self.defaults: dict[Field, str] = {}
        self._steps = 0
        self._sizes: dict[Node, int] = {}
        self._place = self._library.root
        self._substitutes: dict[Node | None, list[Node]] = defaultdict(list)
        for node in self._library.named("element").values():
            if head := node.get("substitutionGroup"):
                self._substitutes[self._library.find("element", node, head)].append(node)

    def read_content(self, node: Node, owner: str) -> list[Particle]:
        """The particles directly inside a type, a derivation or a compositor."""
        found: list[Particle] = []
        for inner in _particles_in(node):
            least, most = _occurrences(inner)
            found.append(self._repeated(self._particle(inner, owner), least, most, owner))
        return found

    def element(self, node: Node) -> Field:
        """The field for an element's declaration, global or local."""
        typed, seen = node, {node}
        while not typed.get("type") and child(typed, "complexType", "simpleType") is None:
            head = self._library.find("element", typed, typed.get("substitutionGroup", ""))
            if head is None or head in seen:
                break
            seen.add(typed := head)
        field = self._field(node, self._types.of(typed), "elementFormDefault")
        field.nillable = is_true(node, "nillable")
        return field

    def read_attributes(self, kind: Type, body: Node, base: Type, *, restricts: bool) -> None:
        found = {field.name: field for field in base.attributes}
        kind.open_attributes = base.open_attributes and not restricts
        for node in self._attribute_nodes(body):
            if local(node.tag) == "anyAttribute":
                kind.open_attributes = True
                continue
            field = self._attribute(node)
            field.least = int(node.get("use") == "required")
            found[field.name] = field
            if node.get("use") == "prohibited":
                del found[field.name]
        kind.attributes = list(found.values())

    def with_keys(self, kind: Type) -> Type:
        """Gives each field a key of its own. The branches of a choice share their like fields."""
        keys = UniqueNames([TYPE_KEY], _KEY_ROOM)
        if kind.content:
            content = self._keyed(kind.content, keys, {})
            assert isinstance(content, Group)
            kind.content = content
        kind.attributes = [self._keyed_as(field, keys, "_attribute") for field in kind.attributes]
        kind.text = kind.text and self._keyed_as(kind.text, keys, "_text")
        return kind

    def spend(self, steps: int, node: Node | None = None) -> None:
        """Counts work, since a short schema can expand beyond any memory."""
        self._steps += steps
        self._place = self._place if node is None else node
        if self._steps > _MAX_STEPS:
            message = "the schema's groups and base types expand to too many fields"
            location = self._library.locate(self._place)
            raise unusable("too-large", message, location, "remove what is not needed")

    def _particle(self, node: Node, owner: str) -> Particle:
        self.spend(1, node)
        name, reference = local(node.tag), node.get("ref")
        if name == "any":
            return self._wildcard(node)
        if name in _COMPOSITORS:
            members = self.read_content(node, owner)
            return Group(members, choice=name == "choice" and len(members) > 1)
        if name == "element" and not reference:
            return self.element(node)
        target = self._library.find(name, node, reference or "")
        if target is None:
            return self._undefined(node, reference or "")
        if name == "group" and target in self._types.in_progress:
            message = f"the group {reference} contains itself, so this reference is left out"
            location = self._library.locate(node)
            self._types.diagnostics.warn("circular-group", message, location, "remove it")
            return Group([])
        if name == "group":
            if (size := self._size(target)) > _MAX_STEPS:
                self.spend(size, node)  # Refuses it before any time goes into expanding it.
            with self._types.reading(target):
                return Group(self.read_content(target, owner))
        options = [target]
        for head in options:
            # An element has one head, so only the first can come round again.
            options += [other for other in self._substitutes[head] if other is not target]
        self.spend(len(options) // 10)
        fields = [self.element(option) for option in options if not is_true(option, "abstract")]
        if len(fields) > 1:
            return Group([*fields], choice=True)
        return self._used_at(node, fields[0] if fields else self.element(target))

    def _size(self, holder: Node) -> int:
        """How many particles a group or a compositor expands to."""
        if holder not in self._sizes:
            self._sizes[holder] = 0  # A group may contain itself.
            size = 0
            for node in _particles_in(holder):
                is_reference = local(node.tag) == "group"
                inner = (
                    self._library.find("group", node, node.get("ref", "")) if is_reference else node
                )
                size += 1 if inner is None else 1 + self._size(inner)
            self._sizes[holder] = size
        return self._sizes[holder]

    def _undefined(self, node: Node, reference: str) -> Particle:
        name = self._library.meaning(node, reference)
        # .NET's DataSet refers to xsd:schema, which no WSDL defines.
        if name not in {qualified(namespace, "schema") for namespace in XSD_VERSIONS}:
            self._types.undefined(local(node.tag), node, reference)
        if local(node.tag) == "group":
            return Wildcard()
        return Field(key=local(name), name=name, type=ANY_TYPE)

    def _wildcard(self, node: Node) -> Wildcard:
        allowed = node.get("namespace", "##any").split() or ["##any"]
        meanings = {"##targetNamespace": self._library.namespace(node), "##other": None}
        meanings |= {"##any": "", "##local": ""}
        return Wildcard(meanings.get(allowed[0], allowed[0]))

    def _repeated(self, part: Particle, least: int, most: int | None, owner: str) -> Particle:
        if (least, most) == (1, 1):
            return part
        inner = list(leaves(part))
        if isinstance(part, Group) and (most == 1 or not part.fields):
            return replace(part, optional=part.optional or not least)
        if isinstance(part, Group) and len(part.fields) == 1:
            # A group around one element only multiplies it.
            fields = [leaf for leaf in inner if isinstance(leaf, Field)]
            if len(fields) == 1:
                sole = self._repeated(fields[0], 0 if may_be_empty(part) else least, most, owner)
                return Group([sole, *(leaf for leaf in inner if leaf is not fields[0])])
        if isinstance(part, Field):
            field = self._copy(part)
            field.least, field.most = part.least * least, part.most and most and part.most * most
            return field
        if isinstance(part, Wildcard):
            return part
        # Separate lists would lose which elements belong together, and their order.
        rounds = self.with_keys(Type(kind="complex", content=Group([part])))
        type_id = self._types.add(f"{owner}.items", rounds)
        field = Field(
            key="items", type=type_id, least=0 if may_be_empty(part) else least, most=most
        )
        return Group([field, part.wildcard]) if part.wildcard else field

    def _attribute_nodes(self, body: Node) -> Iterator[Node]:
        for node in children(body, "attribute", "attributeGroup", "anyAttribute"):
            self.spend(1, node)
            if local(node.tag) != "attributeGroup":
                yield node
                continue
            group = self._library.find("attributeGroup", node, node.get("ref", ""))
            if group is None:
                self._types.undefined("attribute group", node, node.get("ref", ""))
                continue
            with self._types.reading(group):
                yield from self._attribute_nodes(group)

    def _attribute(self, node: Node) -> Field:
        reference = node.get("ref")
        declared = self._library.find("attribute", node, reference) if reference else node
        if declared is None:
            name = self._library.meaning(node, reference or "")
            return Field(key=local(name), name=name, type="xsd:string")
        type_id = self._types.of(declared)
        type_id = "xsd:string" if type_id == ANY_TYPE else type_id
        return self._used_at(node, self._field(declared, type_id, "attributeFormDefault"))

    def _field(self, node: Node, type_id: str, form_default: str) -> Field:
        scope, name = self._library.scope(node), node.get("name", "").strip()
        if not name:
            message = f"this <{local(node.tag)}> has neither a name nor a ref"
            raise unusable("bad-schema", message, self._library.locate(node), "give it one")
        form = node.get("form") or scope.get(form_default)
        is_qualified = node.getparent() is scope or form == "qualified"
        field = Field(
            key=name, name=self._library.name_of(node) if is_qualified else name, type=type_id
        )
        return self._used_at(node, field)

    def _used_at(self, node: Node, field: Field) -> Field:
        """Adds what a declaration, or a reference to it, says of the value."""
        field.fixed = node.get("fixed", field.fixed)
        if note := documentation(node):
            self.notes[field] = note
        if (default := node.get("default")) is not None:
            self.defaults[field] = default
        return field

    def _keyed(self, part: Particle, keys: UniqueNames, shared: dict[str, Field]) -> Particle:
        """`shared` holds the fields of the earlier branches of the choices around `part`."""
        self.spend(1 + len(shared) // 10)
        if isinstance(part, Wildcard):
            return part
        if isinstance(part, Field):
            twin = shared.get(part.key)
            if twin and (twin.name, twin.type, twin.most) == (part.name, part.type, part.most):
                del shared[part.key]
                return part
            return self._keyed_as(part, keys)
        members: list[Particle] = []
        earlier: dict[str, Field] = {}
        for member in part.members:
            keyed = self._keyed(member, keys, shared | earlier if part.choice else shared)
            if part.choice:
                earlier |= Group([keyed]).fields
            is_plain = isinstance(keyed, Group) and not (keyed.choice or keyed.optional)
            if isinstance(keyed, Group) and is_plain and not part.choice:
                members += keyed.members
            else:
                members.append(keyed)
        return replace(part, members=members)

    def _keyed_as(self, field: Field, keys: UniqueNames, suffix: str = "") -> Field:
        if field.key in keys.taken:
            self.spend(len(keys.taken) // 10)  # Thousands of namesakes make no usable tool.
            field = self._copy(field)
            field.key = keys.take(field.key + suffix)
        keys.taken.add(field.key)
        return field

    def _copy(self, field: Field) -> Field:
        copy = replace(field)
        for table in (self.notes, self.defaults):
            if field in table:
                table[copy] = table[field]
        return copy


def _particles_in(node: Node) -> list[Node]:
    found = children(node, "element", "any", "group", *_COMPOSITORS)
    return [inner for inner in found if _occurrences(inner)[1] != 0]


def _occurrences(node: Node) -> tuple[int, int | None]:
    least, most = (node.get(name, "1").strip() for name in ("minOccurs", "maxOccurs"))
    return (
        int(least) if least.isdecimal() and len(least) < 10 else 1,
        int(most) if most.isdecimal() and len(most) < 10 else None,
    )
