"""An operation's messages as types: what the SOAP body and header hold, both ways."""

from ...runtime.common.soap.names import Node, child, children, local, qualified
from ...runtime.contract.backends.soap import ANY_TYPE, Field, Group, Message, Particle, Type
from .ports import Route
from .xsd.simple import documentation
from .xsd.types import Types


class Unsupported(Exception):
    """Why an operation is skipped."""


class Messages:
    def __init__(self, types: Types) -> None:
        self._types = types
        self._library = types.library
        self.of_parts: set[str] = set()
        """The types whose fields are a message's parts."""

    def read(self, route: Route, direction: str) -> Message | None:
        abstract, concrete = child(route.abstract, direction), child(route.concrete, direction)
        if abstract is None:
            return None
        bound = {} if concrete is None else _by_local_name(concrete)
        body = bound["body"][0] if "body" in bound else abstract
        headers = [self._header(node) for node in bound.get("header", [])]
        attached = {node.get("part") for node in bound.get("content", [])}
        if attached and direction == "input":
            raise Unsupported("its request has MIME attachments, which are not supported")
        parts = [
            part
            for part in self._parts(abstract)
            if part.get("name") in body.get("parts", part.get("name", "")).split()
            and part.get("name") not in attached
            and part not in headers
        ]
        encoded = body.get("use") == "encoded"
        name = f"{route.name}.{direction}"
        header_fields = [self._part(part, least=0) for part in dict.fromkeys(headers)]
        message = Message(type=ANY_TYPE, encoded=encoded)
        message.headers = self._holding(f"{name}.headers", header_fields) if headers else None
        soap_operation = child(route.concrete, "operation")
        style = (
            route.port.style
            if soap_operation is None
            else soap_operation.get("style", route.port.style)
        )
        if style == "rpc":
            message.rpc = True
            namespace = body.get("namespace") or self._library.namespace(route.port.port_type)
            message.wrapper = qualified(
                namespace, route.name + "Response" * (direction == "output")
            )
            fields = [self._part(part, nillable=encoded) for part in _in_call_order(parts, route)]
        else:
            fields = [self._part(part) for part in parts]
            kind = self._types[fields[0].type] if len(fields) == 1 else None
            if kind and kind.kind == "complex" and not kind.abstract:
                message.wrapper, message.type = fields[0].name, fields[0].type
                return message
        message.type = self._holding(name, fields)
        return message

    def faults(self, route: Route) -> str | None:
        messages = (self._message(fault) for fault in children(route.abstract, "fault"))
        parts = [part for m in messages if m is not None for part in children(m, "part")]
        fields = [self._part(part, least=0, strict=False) for part in dict.fromkeys(parts)]
        return self._holding(f"{route.name}.faults", fields) if fields else None

    def _message(self, node: Node) -> Node | None:
        return self._library.find("message", node, node.get("message", ""))

    def _parts(self, node: Node) -> list[Node]:
        message = self._message(node)
        if message is None:
            raise Unsupported(f"its message {node.get('message')} is not defined")
        return children(message, "part")

    def _header(self, node: Node) -> Node:
        for part in self._parts(node):
            if part.get("name") == node.get("part"):
                return part
        raise Unsupported(f"its header's part {node.get('part')} is not defined")

    def _part(
        self, part: Node, *, least: int = 1, nillable: bool = False, strict: bool = True
    ) -> Field:
        name, reference = part.get("name", "").strip(), part.get("element")
        element = self._library.find("element", part, reference) if reference else None
        if element is not None:
            field = self._types.particles.element(element)
        elif reference and strict and least:
            raise Unsupported(f"its element {reference} is not defined")
        elif reference:
            self._types.undefined("element", part, reference)
            meant = self._library.meaning(part, reference)
            field = Field(key=local(meant), name=meant, type=ANY_TYPE)
        else:
            field = Field(key=name, name=name, type=self._types.of(part), nillable=nillable)
        field.least = least
        if note := documentation(part):
            self._types.particles.notes[field] = note
        return field

    def _holding(self, name: str, fields: list[Field]) -> str:
        members: list[Particle] = [*fields]
        kind = self._types.particles.with_keys(Type(kind="complex", content=Group(members)))
        type_id = self._types.add(name, kind)
        self.of_parts.add(type_id)
        return type_id


def _by_local_name(node: Node) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for inner in node.iterdescendants("*"):
        found.setdefault(local(inner.tag), []).append(inner)
    return found


def _in_call_order(parts: list[Node], route: Route) -> list[Node]:
    """SOAP encoding orders parts as the method's signature does; literal, as the message does."""
    order = route.abstract.get("parameterOrder", "").split()
    is_encoded = any(body.get("use") == "encoded" for body in route.concrete.iter("{*}body"))
    if is_encoded and all(part.get("name") in order for part in parts):
        return sorted(parts, key=lambda part: order.index(part.get("name", "")))
    return parts
