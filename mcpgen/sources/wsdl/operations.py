"""Routes as operations: once for the model that tools are made of, once for the contract."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from ...model import Operation, RequestCode
from ...naming import UniqueNames, unique
from ...runtime.common.soap.names import Node, child, children, local
from ...runtime.contract.backends import soap as contract
from ...runtime.contract.backends.soap import TYPE_KEY, Type, result_path
from ...runtime.contract.backends.web import WebBinding
from ...runtime.contract.base import Schema
from ..risk import soap_risk
from .library import Library
from .messages import Messages, Unsupported
from .ports import Route
from .xsd.schemas import Schemas
from .xsd.simple import documentation
from .xsd.types import Types

_KEY_ROOM = 1000
_MAX_REPLY_FIELDS = 2000


def operation_keys(routes: list[Route]) -> list[str]:
    """`name`, or where that repeats `Service.name` or `Port.name`; overloads then get `_2`."""
    owners = {(route.name, route.port.group, route.port.port_type) for route in routes}
    by_name = Counter(name for name, _, _ in owners)
    by_service = Counter((name, group) for name, group, _ in owners)
    wanted = []
    for route in routes:
        is_alone = by_service[route.name, route.port.group] == 1
        owner = route.port.group if is_alone else route.port.name
        wanted.append(route.name if by_name[route.name] == 1 else f"{owner}.{route.name}")
    keys: dict[str, None] = {}
    free = UniqueNames(wanted, _KEY_ROOM)
    for key in wanted:
        keys[free.take(key) if key in keys else key] = None
    return list(keys)


def wire_operation(route: Route, messages: Messages, types: Types) -> contract.Operation:
    directions = [local(node.tag) for node in children(route.abstract, "input", "output")]
    request = messages.read(route, "input") if directions[:1] == ["input"] else None
    if request is None:
        raise Unsupported("the service starts this exchange, so it cannot be called")
    kind = types[request.type]
    return contract.Operation(
        version=route.port.version,
        action=_action(route, types.library),
        input=request,
        output=messages.read(route, "output"),
        faults=messages.faults(route),
        headers_key=unique("soap_headers", kind.fields) if request.headers else None,
        wildcard_key=unique("any", kind.fields) if kind.wildcard else None,
        addressing=route.port.policy.addressing,
    )


def model_operation(
    key: str, route: Route, wire: contract.Operation, types: Types, schema: Schema
) -> Operation:
    aliases = (f"{route.port.group}.{route.name}", f"{route.port.name}.{route.name}")
    reply_fields, reply_lists = _reply_paths(wire, types)
    return Operation(
        key=key,
        aliases=tuple(dict.fromkeys(aliases)) if key == route.name else (),
        name=key,
        group=route.port.group,
        description=documentation(route.abstract)
        or documentation(route.concrete)
        or types.notes.get(wire.input.type, ""),
        guess=soap_risk(route.name),
        schema=schema,
        request=RequestCode("Soap", (key,)),
        binding=WebBinding(),
        reply_fields=reply_fields,
        reply_lists=reply_lists,
        tags=(route.port.group,),
    )


def argument_schema(
    wire: contract.Operation, types: Types, schemas: Schemas, messages: Messages
) -> Schema:
    kind = types[wire.input.type]
    schema = schemas.object(kind, parts=wire.input.type in messages.of_parts)
    if wire.wildcard_key:
        closed = {"type": "object", "additionalProperties": False}
        note = {"description": "Further elements, keyed by name or as {namespace}name."}
        schema["properties"][wire.wildcard_key] = closed | schemas.open_content(kind) | note
    if wire.headers_key and wire.input.headers:
        headers = schemas.object(types[wire.input.headers])
        del headers["required"]
        schema["properties"][wire.headers_key] = headers | {"description": "SOAP headers."}
    return schema


def _action(route: Route, library: Library) -> str:
    soap, request = child(route.concrete, "operation"), child(route.abstract, "input")
    action = "" if soap is None else soap.get("soapAction", "").strip().strip('"')
    if route.port.policy.addressing and request is not None:
        stated = (str(value) for name, value in request.items() if local(str(name)) == "Action")
        action = next(stated, "") or action or _default_action(route, request, library)
    # It goes between quotes in an HTTP header. .NET compares non-ASCII actions as written.
    return "".join(quote(c) if c in '"\\' or not c.isprintable() else c for c in action)


def _default_action(route: Route, request: Node, library: Library) -> str:
    """As in WS-Addressing Metadata 4.4.4, with WSDL's default name for the input."""
    namespace = library.namespace(route.port.port_type)
    has_reply = child(route.abstract, "output") is not None
    name = request.get("name") or route.name + "Request" * has_reply
    steps = (namespace.removesuffix("/"), route.port.port_type.get("name", ""), name)
    return (":" if namespace.lower().startswith("urn:") else "/").join(steps)


def _reply_paths(
    wire: contract.Operation, types: Types
) -> tuple[tuple[str, ...] | None, tuple[str, ...]]:
    """The reply's fields, and those that are lists."""
    if wire.output is None or wire.shows_reply_headers:
        return None, ()
    wrappers = result_path(types.all, wire.output)
    result = types[wrappers[-1].type if wrappers else wire.output.type]
    is_list = {"": result.kind == "array" or bool(wrappers and wrappers[-1].repeats)}
    for count, found in enumerate(_paths(result, types, "", ())):
        if found is None or count > _MAX_REPLY_FIELDS:
            return None, ()
        is_list.setdefault(*found)
    return tuple(filter(None, is_list)), tuple(path for path in is_list if is_list[path])


def _paths(
    kind: Type, types: Types, prefix: str, above: tuple[Type, ...]
) -> Iterator[tuple[str, bool] | None]:
    """Dotted paths under a type, and whether each is a list. None stands for open content."""
    if kind in above:
        return
    above = (*above, kind)
    if kind.kind == "any" or kind.wildcard or len(above) > 30:
        yield None
    elif kind.kind == "array":
        yield from _paths(types[kind.item], types, prefix, above)
    for key, field in kind.fields.items():
        yield prefix + key, field.repeats or types[field.type].kind == "array"
        yield from _paths(types[field.type], types, f"{prefix}{key}.", above)
    for subtype in kind.derived:
        yield prefix + TYPE_KEY, False
        yield from _paths(types[subtype], types, prefix, above)
