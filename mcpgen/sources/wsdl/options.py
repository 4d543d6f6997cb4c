"""What the overlay says of a WSDL's operations, and what their policies ask that it does not."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from ...config.upstream import WsseAuth
from ...diagnostics import did_you_mean
from ...runtime.common.soap.added_headers import added_headers
from ...runtime.contract.backends.soap import Operation
from ..context import SourceContext
from .library import Library
from .ports import Port, Route


def apply_options(
    wires: dict[str, Operation], routes: dict[str, Route], context: SourceContext
) -> None:
    for wire in _matching("reply_headers", wires, context):
        wire.shows_reply_headers = True
    for wire in _matching("reply_files", wires, context):
        wire.returns_files = True
    stated, has_token, signs = (
        context.config.wsse_timestamp,
        _has_token(context),
        context.config.signs(),
    )
    for key, wire in wires.items():
        is_asked = signs or (has_token and routes[key].port.policy.timestamp)
        wire.timestamp = is_asked if stated is None else stated
    try:
        added_headers(context.config.soap_headers or "", "1.1", lambda name, text: text)
    except ValueError as error:
        message = f"soap_headers cannot be read: {error}"
        fix = 'give whole elements, such as <Tenant xmlns="urn:erp">${TENANT}</Tenant>'
        context.diagnostics.error("bad-value", message, context.locate("soap_headers"), fix)


def warn_of_policies(ports: list[Port], library: Library, context: SourceContext) -> None:
    may_send_token = _has_token(context) or context.config.soap_headers
    for port in dict.fromkeys(ports):
        location = library.locate(port.binding)
        needs = " and ".join(port.policy.unsupported)
        if port.policy.asks_only_for_signature:
            context.diagnostics.warn(
                "unsupported-policy",
                f"port {port.name} asks for {needs}; mcpgen can sign the body and timestamp, "
                "but signs no other header, encrypts nothing and verifies no reply",
                location,
                (
                    "ask the service's owner whether that is enough"
                    if context.config.signs()
                    else "if that is enough, give `auth: {type: wsse, cert: ..., key: ...}`"
                ),
            )
        elif needs:
            context.diagnostics.warn(
                "unsupported-policy",
                f"port {port.name} asks for {needs}, which mcpgen does not support",
                location,
                "ask the service's owner for a port that takes a password over HTTPS, "
                "and name it as `port:`",
            )
        elif port.policy.username_token and not may_send_token:
            context.diagnostics.warn(
                "missing-wsse",
                f"port {port.name} asks for a WS-Security user name and password",
                location,
                "give the source `auth: {type: wsse, username: ..., password: ...}`",
            )


def _has_token(context: SourceContext) -> bool:
    entries = context.config.auth_entries()
    return any(isinstance(each, WsseAuth) and each.username is not None for each in entries)


def _matching(
    option: str, wires: dict[str, Operation], context: SourceContext
) -> Iterator[Operation]:
    for pattern in getattr(context.config, option):
        keys = [key for key in wires if fnmatchcase(key, pattern)]
        if not keys:
            message = f"no operation matches {pattern!r}"
            fix = did_you_mean(pattern, wires, "remove it")
            report = context.diagnostics.warn if context.lenient else context.diagnostics.error
            report("unknown-operation", message, context.locate(option), fix)
        yield from (wires[key] for key in keys)
