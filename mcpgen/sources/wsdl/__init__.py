"""Reads WSDL 1.1 into operations, and the contract by which a server writes and reads XML."""

import msgspec

from ...diagnostics import Location, unusable
from ...documents.files import too_deep
from ...model import Skipped, Spec
from ...naming import variable_name
from ...runtime.common.values import nests_too_deep
from ...runtime.contract.backends.soap import CONTRACT_FILE, Contract, Operation
from ..context import SourceContext
from .library import Library
from .messages import Messages, Unsupported
from .operations import argument_schema, model_operation, operation_keys, wire_operation
from .options import apply_options, warn_of_policies
from .ports import Port, find_routes
from .samples import samples_of
from .xsd.schemas import Schemas
from .xsd.simple import documentation
from .xsd.types import Types


def load(context: SourceContext) -> Spec:
    try:
        return _load(context)
    except RecursionError:  # A chain of base types or groups, each of them shallow in the file.
        raise too_deep(Location(context.spec_path)) from None


def _load(context: SourceContext) -> Spec:
    library = Library(context)
    types = Types(library, context.diagnostics)
    messages = Messages(types)
    found, skipped = find_routes(library, context)
    routes = dict(zip(operation_keys(found), found, strict=True))
    wires: dict[str, Operation] = {}
    for key, route in routes.items():
        try:
            wires[key] = wire_operation(route, messages, types)
        except Unsupported as reason:
            skipped.append(Skipped(key, str(reason), library.locate(route.abstract)))
    if not wires:
        raise _nothing_callable(skipped, library.locate(library.root))
    types.finish()
    apply_options(wires, routes, context)
    warn_of_policies([routes[key].port for key in wires], library, context)
    addresses = list(dict.fromkeys(filter(None, (routes[key].port.address for key in wires))))
    if len(addresses) > 1:
        for key, wire in wires.items():
            wire.url = routes[key].port.address
    schemas = Schemas(types, encoded=all(wire.input.encoded for wire in wires.values()))
    operations = tuple(
        model_operation(
            key, routes[key], wire, types, argument_schema(wire, types, schemas, messages)
        )
        for key, wire in wires.items()
    )
    definitions = schemas.definitions()
    if nests_too_deep([definitions, *(operation.schema for operation in operations)]):
        raise too_deep(Location(context.spec_path))
    first = routes[next(iter(wires))].port
    is_single = len({operation.group for operation in operations}) == 1
    return Spec(
        title=_title(first) if is_single else library.root.get("name", first.group),
        description=documentation(first.service if is_single else None)
        or documentation(library.root),
        operations=operations,
        skipped=tuple(skipped),
        definitions=definitions,
        url=addresses[0] if addresses else f"${{{variable_name(context.name, 'url')}}}",
        files={CONTRACT_FILE: _contract_file(Contract(wires, types.all))},
        samples=samples_of(wires, types),
        inputs=tuple(library.files),
    )


def _title(port: Port) -> str:
    """SAP calls every service `service`."""
    return port.port_type.get("name", "") if port.group.lower() == "service" else port.group


def _contract_file(contract: Contract) -> bytes:
    """JSON with one operation or type to a line, so that a diff shows what changed."""
    encode = msgspec.json.encode
    sections = (
        b'"%s": {\n%s\n}' % (name, b",\n".join(encode(k) + b": " + encode(v) for k, v in entries))
        for name, entries in (
            (b"operations", contract.operations.items()),
            (b"types", sorted(contract.types.items())),
        )
    )
    return b"{%s}\n" % b", ".join(sections)


def _nothing_callable(skipped: list[Skipped], location: Location) -> Exception:
    message = "the WSDL has no operation that can be called over SOAP"
    if skipped:
        message += f" ({skipped[0].key}: {skipped[0].reason})"
    fix = "use the WSDL that holds the service's <binding>, usually at the service's ?wsdl address"
    return unusable("nothing-callable", message, location, fix)
