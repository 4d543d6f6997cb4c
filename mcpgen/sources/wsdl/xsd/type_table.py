"""Gives each XSD type an id, and queues those that are referred to for reading."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager

from ....diagnostics import Diagnostics, unusable
from ....runtime.common.soap.names import ENCODING, XSD, Node, child, local, namespace_of, qualified
from ....runtime.contract.backends.soap import ANY_TYPE, Type
from ..library import XSD_VERSIONS, Library
from .simple import BUILT_IN

_ARRAY = "enc:Array"
_OTHER_NAMES = {"base64": "base64Binary", "timeInstant": "dateTime", "ur-type": "anyType"}


class TypeTable:
    def __init__(self, library: Library, diagnostics: Diagnostics) -> None:
        self.library = library
        self.diagnostics = diagnostics
        self.all = {
            f"xsd:{name}": Type(kind=kind, name=qualified(XSD, name))
            for name, (kind, _) in BUILT_IN.items()
        }
        self.all[_ARRAY] = Type(kind="array")
        self._ids: dict[Node, str] = {}
        self._nodes: dict[str, Node | None] = {}
        self._repeats: Counter[str] = Counter()
        self._pending: deque[str] = deque()
        self.in_progress: set[Node] = set()

    def add(self, name: str, kind: Type) -> str:
        """Registers a type that the schema does not spell out."""
        type_id = self._new_id(name, None)
        self.all[type_id] = kind
        return type_id

    def of(self, node: Node, attribute: str = "type") -> str:
        """The type that a node names in an attribute, or holds inline."""
        inline = child(node, "complexType", "simpleType")
        if reference := node.get(attribute):
            return self.named(node, reference)
        return ANY_TYPE if inline is None else self._wanted(inline)

    def named(self, node: Node, reference: str) -> str:
        if built_in := self._built_in(node, reference):
            return built_in
        found = self.library.find("type", node, reference)
        if found is not None:
            return self._wanted(found)
        if (name := reference.strip().rpartition(":")[2]) in BUILT_IN:
            return f"xsd:{name}"
        self.undefined("type", node, reference)
        return ANY_TYPE

    def undefined(self, part: str, node: Node, reference: str) -> None:
        self.diagnostics.warn(
            "undefined-type",
            f"the {part} {reference} is not defined, so its content is passed on unchecked",
            self.library.locate(node),
            "if it is in another schema, name that file under the source's `imports:`",
        )

    @contextmanager
    def reading(self, node: Node) -> Iterator[None]:
        if node in self.in_progress:
            message = f"{node.get('name', 'this definition')} is defined in terms of itself"
            fix = "correct its base or its group references"
            raise unusable("circular-definition", message, self.library.locate(node), fix)
        self.in_progress.add(node)
        yield
        self.in_progress.remove(node)

    def _wanted(self, node: Node) -> str:
        self._pending.append(self._register(node))
        return self._ids[node]

    def _register(self, node: Node) -> str:
        if node not in self._ids:
            owners = [node, *node.iterancestors("{*}element", "{*}attribute", "{*}complexType")]
            name = ".".join(filter(None, (owner.get("name") for owner in reversed(owners))))
            self._ids[node] = self._new_id(name.strip() or "value", node)
        return self._ids[node]

    def _new_id(self, name: str, node: Node | None) -> str:
        type_id = name
        while type_id in self._nodes or type_id in self.all:
            self._repeats[name] += 1
            type_id = f"{name}_{self._repeats[name] + 1}"
        self._nodes[type_id] = node
        return type_id

    def _built_in(self, node: Node, reference: str) -> str | None:
        meant = self.library.meaning(node, reference)
        name = _OTHER_NAMES.get(local(meant), local(meant))
        if namespace_of(meant) in ENCODING.values() and name in ("Array", "Struct"):
            return _ARRAY if name == "Array" else ANY_TYPE
        is_standard = namespace_of(meant) in (*XSD_VERSIONS, *ENCODING.values())
        return f"xsd:{name}" if is_standard and name in BUILT_IN else None
