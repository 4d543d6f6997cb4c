"""What a WSDL says about the wire, with imports, groups and inheritance already resolved."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

CONTRACT_FILE = "contract.json"
ANY_TYPE = "xsd:anyType"

# Keys that arguments and results have beside the WSDL's own names.
TYPE_KEY = "xsi_type"
TEXT_KEY = "#text"
ATTRIBUTE_MARK = "@"

Kind = Literal[
    "complex", "array", "list", "any", "string", "token", "boolean", "integer", "decimal",
    "float", "date", "dateTime", "time", "duration", "base64Binary", "QName",
]  # fmt: skip


class Field(Struct, tag="field", tag_field="is", omit_defaults=True, kw_only=True, eq=False):
    """An element, an attribute or an element's text."""

    key: str
    """Its name in JSON."""
    name: str = ""
    """Its name in XML. An element without one stands for a repeating group of elements."""
    type: str
    least: int = 1
    most: int | None = 1
    nillable: bool = False
    fixed: str | None = None

    @property
    def repeats(self) -> bool:
        return self.most != 1


class Wildcard(Struct, tag="any", tag_field="is", omit_defaults=True, eq=False):
    namespace: str | None = ""
    """For the keys that name none; None if each key must name its own."""


class Group(Struct, tag="group", tag_field="is", omit_defaults=True, eq=False, dict=True):
    members: "list[Field | Wildcard | Group]"
    choice: bool = False
    optional: bool = False

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {leaf.key: leaf for leaf in leaves(self) if isinstance(leaf, Field)}

    @cached_property
    def wildcard(self) -> Wildcard | None:
        return next((leaf for leaf in leaves(self) if isinstance(leaf, Wildcard)), None)


Particle = Field | Wildcard | Group


def leaves(particle: Particle) -> Iterator[Field | Wildcard]:
    if isinstance(particle, Group):
        for member in particle.members:
            yield from leaves(member)
    else:
        yield particle


def keys_of(particle: Particle) -> list[str]:
    return list(dict.fromkeys(leaf.key for leaf in leaves(particle) if isinstance(leaf, Field)))


def needed_keys(particle: Particle) -> list[str]:
    """The keys that a caller must give whichever choices they make."""
    if isinstance(particle, Field):
        return [particle.key] if particle.least and particle.fixed is None else []
    if isinstance(particle, Wildcard) or particle.choice or particle.optional:
        return []
    return [key for member in particle.members for key in needed_keys(member)]


def may_be_empty(particle: Particle) -> bool:
    if not isinstance(particle, Group):
        return not needed_keys(particle)
    enough = any if particle.choice else all
    return particle.optional or enough(map(may_be_empty, particle.members))


def _list_keys(particle: Particle) -> Iterator[str]:
    if isinstance(particle, Field) and particle.repeats:
        yield particle.key
    elif isinstance(particle, Group) and not particle.choice:
        for member in particle.members:
            yield from _list_keys(member)


Tables = dict[str, dict[str, str]]
"""Each table's columns, with their types."""


class DataSet(Struct, omit_defaults=True, kw_only=True):
    """.NET's. Only a typed one has a name, a namespace and tables in the WSDL."""

    name: str = "NewDataSet"
    namespace: str = ""
    tables: Tables = {}
    is_table: bool = False


class Type(Struct, omit_defaults=True, kw_only=True, eq=False, dict=True):
    kind: Kind
    name: str | None = None
    """What xsi:type calls it; None if it is anonymous."""
    item: str = ANY_TYPE
    """The type of an array's or a list's items."""
    dimensions: int = 1
    total_digits: int | None = None
    fraction_digits: int | None = None
    content: Group | None = None
    attributes: list[Field] = []
    text: Field | None = None
    open_attributes: bool = False
    abstract: bool = False
    derived: list[str] = []
    """The concrete types that may stand in its place."""
    dataset: DataSet | None = None

    @cached_property
    def elements(self) -> dict[str, Field]:
        return self.content.fields if self.content else {}

    @cached_property
    def fields(self) -> dict[str, Field]:
        own = [*([self.text] if self.text else []), *self.attributes]
        return self.elements | {field.key: field for field in own}

    @cached_property
    def lists(self) -> list[str]:
        """The repeating elements, outside choices, whose absence means an empty list."""
        return list(_list_keys(self.content)) if self.content else []

    @property
    def wildcard(self) -> Wildcard | None:
        return self.content.wildcard if self.content else None


class Message(Struct, omit_defaults=True, kw_only=True):
    wrapper: str | None = None
    """The element that holds the type's fields; None if they stand directly in the body."""
    type: str
    headers: str | None = None
    """A type with one element for each SOAP header."""
    rpc: bool = False
    encoded: bool = False


class Operation(Struct, omit_defaults=True, kw_only=True):
    version: Literal["1.1", "1.2"]
    action: str = ""
    url: str | None = None
    """Set where the WSDL's ports have different addresses."""
    input: Message
    output: Message | None = None
    faults: str | None = None
    """A type with one element for each declared fault."""
    headers_key: str | None = None
    """The argument that holds the SOAP headers."""
    wildcard_key: str | None = None
    """The argument that holds what the input's type leaves open."""
    shows_reply_headers: bool = False
    returns_files: bool = False
    addressing: str | None = None
    """The WS-Addressing namespace, if the service's policy requires it."""
    timestamp: bool = False
    """Whether requests carry a WS-Security Timestamp."""


class Contract(Struct, dict=True):
    operations: dict[str, Operation]
    types: dict[str, Type]

    @cached_property
    def _ids(self) -> dict[str, str]:
        named = {kind.name: key for key, kind in self.types.items() if kind.name}
        return {name.rpartition("}")[2]: key for name, key in named.items()} | named

    def type_named(self, name: str) -> str | None:
        """The type that an xsi:type means. Services often get its namespace wrong."""
        return self._ids.get(name) or self._ids.get(name.rpartition("}")[2])


def result_path(types: dict[str, Type], message: Message) -> list[Field]:
    """The wrappers around a reply's value: a sole part, then the sole list inside that."""
    outer = _sole_element(types[message.type])
    if outer is None:
        return []
    inner = None if outer.repeats else _sole_element(types[outer.type])
    return [outer, inner] if inner and inner.repeats else [outer]


def _sole_element(kind: Type) -> Field | None:
    if len(kind.fields) != 1 or kind.wildcard or kind.derived:
        return None
    return next(iter(kind.elements.values()), None)
