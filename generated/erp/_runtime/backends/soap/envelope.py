"""A call as a SOAP envelope and its HTTP headers."""

import base64
import copy
import hashlib
import secrets
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lxml import etree

from ...common.soap.names import (
    ADDRESSING_2004,
    ENCODING,
    ENVELOPE,
    Node,
    child,
    namespace_of,
    qualified,
)
from ...contract.backends.soap import Contract, Operation
from ...contract.requests import Arguments
from .writer import Writer

_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss"
_WSSE = f"{_WSS}-wssecurity-secext-1.0.xsd"
_WSU = f"{_WSS}-wssecurity-utility-1.0.xsd"
_TIMESTAMP_LIFE = timedelta(minutes=5)
_INSTANT = "%Y-%m-%dT%H:%M:%SZ"


@dataclass(frozen=True, slots=True)
class UsernameToken:
    username: str
    password: str
    digest: bool


def build_envelope(contract: Contract, operation: Operation, arguments: Arguments) -> Node:
    message, soap = operation.input, ENVELOPE[operation.version]
    arguments = dict(arguments)
    headers = arguments.pop(operation.headers_key or "", None)
    arguments = (arguments.pop(operation.wildcard_key or "", None) or {}) | arguments
    writer = Writer(contract, operation.version, encoded=message.encoded)
    envelope = etree.Element(qualified(soap, "Envelope"), nsmap={"soap": soap})
    if headers and message.headers:
        header = writer.element(envelope, qualified(soap, "Header"))
        writer.fill(header, contract.types[message.headers], headers, operation.headers_key or "")
    body = writer.element(envelope, qualified(soap, "Body"))
    holder = writer.element(body, message.wrapper) if message.wrapper else body
    writer.fill(holder, contract.types[message.type], arguments, "")
    if message.encoded:
        for entry in body:
            entry.set(qualified(soap, "encodingStyle"), ENCODING[operation.version])
    writer.declare_prefixes(envelope)
    return envelope


def http_headers(operation: Operation, charset: str) -> dict[str, str]:
    if operation.version == "1.1":
        content_type = f"text/xml; charset={charset}"
        return {"Content-Type": content_type, "SOAPAction": f'"{operation.action}"'}
    action = f'; action="{operation.action}"' if operation.action else ""
    return {"Content-Type": f"application/soap+xml; charset={charset}{action}"}


def with_headers(
    envelope: Node, operation: Operation, url: str, added: list[Node], token: UsernameToken | None
) -> Node:
    """The envelope for one attempt: message ids, nonces and timestamps are new each time."""
    if not (operation.addressing or operation.timestamp or added or token):
        return envelope
    envelope, now = copy.deepcopy(envelope), datetime.now(UTC)
    header = _header(envelope)
    header.extend(added)
    if operation.addressing:
        _add_addressing(header, operation.addressing, operation.action, url)
    if operation.timestamp:
        stamp = _add(_security(header), _WSU, "Timestamp")
        _add(stamp, _WSU, "Created", now.strftime(_INSTANT))
        _add(stamp, _WSU, "Expires", (now + _TIMESTAMP_LIFE).strftime(_INSTANT))
    if token:
        _add_token(_security(header), token, now.strftime(_INSTANT))
    return envelope


def _add_addressing(header: Node, namespace: str, action: str, url: str) -> None:
    def entry(name: str) -> Node:
        return etree.SubElement(header, qualified(namespace, name), nsmap={"wsa": namespace})

    for name, text in {"Action": action, "MessageID": uuid.uuid4().urn, "To": url}.items():
        entry(name).text = text
    if namespace == ADDRESSING_2004:  # Only the later version has this as its default.
        _add(entry("ReplyTo"), namespace, "Address", f"{namespace}/role/anonymous")


def _security(header: Node) -> Node:
    """A message may have only one, and the overlay may have added it."""
    name = qualified(_WSSE, "Security")
    if (security := header.find(name)) is not None:
        return security
    attributes = {qualified(namespace_of(header.tag), "mustUnderstand"): "1"}
    return etree.SubElement(header, name, attributes, nsmap={"wsse": _WSSE, "wsu": _WSU})


def _add_token(security: Node, token: UsernameToken, created: str) -> None:
    nonce = secrets.token_bytes(16)
    password, form = token.password, "PasswordText"
    if token.digest:
        digest = hashlib.sha1(nonce + created.encode() + password.encode()).digest()
        password, form = base64.b64encode(digest).decode(), "PasswordDigest"
    entry = _add(security, _WSSE, "UsernameToken")
    _add(entry, _WSSE, "Username", token.username)
    _add(entry, _WSSE, "Password", password, Type=f"{_WSS}-username-token-profile-1.0#{form}")
    base64_type = f"{_WSS}-soap-message-security-1.0#Base64Binary"
    _add(entry, _WSSE, "Nonce", base64.b64encode(nonce).decode(), EncodingType=base64_type)
    _add(entry, _WSU, "Created", created)


def _header(envelope: Node) -> Node:
    header = child(envelope, "Header")
    if header is None:
        header = etree.SubElement(envelope, qualified(namespace_of(envelope.tag), "Header"))
        envelope.insert(0, header)
    return header


def _add(
    parent: Node, namespace: str, name: str, text: str | None = None, **attributes: str
) -> Node:
    node = etree.SubElement(parent, qualified(namespace, name), attributes)
    node.text = text
    return node
