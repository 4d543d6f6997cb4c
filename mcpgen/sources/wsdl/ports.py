"""Which SOAP ports a WSDL offers, and the one through which each operation is called."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...diagnostics import did_you_mean, unusable
from ...model import Skipped
from ...runtime.common.soap.names import Node, child, children, namespace_of
from ..context import SourceContext
from .library import WSDL, Library
from .policies import Policy, read_policy

_VERSIONS: dict[str, Literal["1.1", "1.2"]] = {f"{WSDL}soap": "1.1", f"{WSDL}soap12": "1.2"}
# Braces mark a placeholder, and would let a spec's text name a variable.
_USABLE_ADDRESS = re.compile(r"(?i)https?://(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?([/?][^{}]*)?")


@dataclass(frozen=True, kw_only=True)
class Port:
    service: Node | None
    name: str
    binding: Node
    port_type: Node
    version: Literal["1.1", "1.2"]
    style: str
    address: str | None
    policy: Policy

    @property
    def group(self) -> str:
        return (self.port_type if self.service is None else self.service).get("name", "")


@dataclass(frozen=True)
class Route:
    """One operation of a port type, with the port and the binding's entry that carry it."""

    port: Port
    abstract: Node
    concrete: Node

    @property
    def name(self) -> str:
        return self.abstract.get("name", "").strip()


def find_routes(library: Library, context: SourceContext) -> tuple[list[Route], list[Skipped]]:
    reasons: dict[Node | None, str] = {}
    ports = _selected(list(_ports(library, reasons)), context)
    routes: list[Route] = []
    seen: set[tuple[Node, str | None]] = set()
    by_preference = sorted(
        ports, key=lambda port: (not port.address, bool(port.policy.unsupported), port.version)
    )
    for port in by_preference:
        for abstract, concrete in _pairs(port):
            # Only another service at another address makes it another operation.
            if not seen & (marks := {(abstract, port.group), (abstract, port.address)}):
                routes.append(Route(port, abstract, concrete))
            seen |= marks
    # A binding that no service uses counts only where nothing else carries its operations.
    served = {route.abstract for route in routes if route.port.service is not None}
    kept = [r for r in routes if r.port.service is not None or r.abstract not in served]
    if context.config.service or context.config.port:
        return kept, []
    offered = {route.abstract for route in kept}
    names = {route.name for route in kept}
    skipped = {
        operation.get("name", ""): Skipped(
            operation.get("name", ""),
            reasons.get(port_type, "no SOAP binding carries it"),
            library.locate(operation),
        )
        for port_type in library.named("portType").values()
        for operation in children(port_type, "operation")
        # ASP.NET repeats each operation in port types for plain GET and POST.
        if operation not in offered and operation.get("name") not in names
    }
    return kept, list(skipped.values())


def _ports(library: Library, reasons: dict[Node | None, str]) -> Iterator[Port]:
    """The SOAP-over-HTTP ports. `reasons` learns why a port type's other ports cannot be used."""
    entries: list[tuple[Node | None, Node, Node | None]] = [
        (service, port, library.find("binding", port, port.get("binding", "")))
        for service in library.named("service").values()
        for port in children(service, "port")
    ]
    used = {binding for _, _, binding in entries}
    entries += [
        (None, node, node) for node in library.named("binding").values() if node not in used
    ]
    for service, port, binding in entries:
        if binding is None:
            continue
        port_type = library.find("portType", binding, binding.get("type", ""))
        soap = child(binding, "binding")
        version = None if soap is None else _VERSIONS.get(namespace_of(soap.tag).rstrip("/"))
        if soap is None or port_type is None or version is None:
            continue
        transport = soap.get("transport", "http").strip()
        if not transport.rstrip("/").lower().endswith(("http", "https")):
            reasons[port_type] = f"its SOAP binding uses {transport}, not HTTP"
            continue
        address = child(port, "address")
        location = "" if address is None else address.get("location", "").strip()
        yield Port(
            service=service,
            name=port.get("name", ""),
            binding=binding,
            port_type=port_type,
            version=version,
            style=soap.get("style", "document"),
            address=location if _USABLE_ADDRESS.fullmatch(location) else None,
            policy=read_policy(library, port, binding),
        )


def _selected(ports: list[Port], context: SourceContext) -> list[Port]:
    for key, attribute in (("service", "group"), ("port", "name")):
        wanted: list[str] = getattr(context.config, key)
        known = list(dict.fromkeys(getattr(port, attribute) for port in ports))
        for name in wanted:
            if name not in known:
                fix = did_you_mean(name, known, f"use one of: {', '.join(known)}")
                message = f"the WSDL has no SOAP {key} {name!r}"
                raise unusable(f"unknown-{key}", message, context.locate(key), fix)
        ports = [port for port in ports if not wanted or getattr(port, attribute) in wanted]
    return ports


def _pairs(port: Port) -> Iterator[tuple[Node, Node]]:
    """Overloaded operations are told apart by their input's name, or else by their order."""
    entries: dict[str | None, list[Node]] = {}
    for concrete in children(port.binding, "operation"):
        entries.setdefault(concrete.get("name"), []).append(concrete)
    turns: Counter[str | None] = Counter()
    for abstract in children(port.port_type, "operation"):
        name = abstract.get("name")
        if candidates := entries.get(name):
            alike = [node for node in candidates if _input_name(node) == _input_name(abstract)]
            in_turn = candidates[min(turns[name], len(candidates) - 1)]
            yield abstract, alike[0] if len(alike) == 1 else in_turn
        turns[name] += 1


def _input_name(operation: Node) -> str | None:
    message = child(operation, "input")
    return None if message is None else message.get("name")
