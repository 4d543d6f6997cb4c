"""What the WS-Policy of a port asks of a client."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...runtime.common.soap.names import (
    ADDRESSING,
    ADDRESSING_2004,
    Node,
    children,
    local,
    namespace_of,
)
from .library import Library

_UNSUPPORTED = {
    assertion: need
    for need, assertions in {
        "signed or encrypted messages": "SymmetricBinding AsymmetricBinding",
        "a WS-SecureConversation session": "SecureConversationToken SecurityContextToken",
        "a signature made with a certificate or key": "X509Token KeyValueToken RsaToken",
        "a token from a security token service": "IssuedToken SamlToken RelToken",
        "a negotiated security token": "SpnegoContextToken SslContextToken KerberosToken",
        "Windows authentication": "NegotiateAuthentication NtlmAuthentication",
        "HTTP Digest authentication": "DigestAuthentication",
        "WS-ReliableMessaging": "RMAssertion",
        "a distributed transaction": "ATAssertion",
        "replies to an address of the client's": "CompositeDuplex NonAnonymousResponses",
        ".NET's binary encoding": "BinaryEncoding",
    }.items()
    for assertion in assertions.split()
}
_Assertions = dict[str, str]
"""The namespace of each, by local name."""


@dataclass(frozen=True)
class Policy:
    addressing: str | None
    """The WS-Addressing namespace, if it is required."""
    timestamp: bool
    username_token: bool
    unsupported: tuple[str, ...]
    """In words, what it requires and mcpgen cannot do."""
    asks_only_for_signature: bool
    """Whether signing with a certificate may meet all of `unsupported`."""


def read_policy(library: Library, port: Node, binding: Node) -> Policy:
    found: _Assertions = {}
    seen: dict[Node, _Assertions] = {}
    for subject in (port, binding, *binding.iter("{*}operation", "{*}input")):
        for node in _attached(library, subject):
            found |= _required(library, node, seen)
    namespace = found.get("UsingAddressing") or found.get("Addressing")
    beyond = found.keys() & _UNSUPPORTED.keys()
    return Policy(
        addressing=namespace and (ADDRESSING_2004 if "/2004/08/" in namespace else ADDRESSING),
        timestamp="IncludeTimestamp" in found,
        username_token="UsernameToken" in found,
        unsupported=_unsupported(found),
        asks_only_for_signature=bool(beyond) and beyond <= {"AsymmetricBinding", "X509Token"},
    )


def _attached(library: Library, subject: Node) -> Iterator[Node]:
    yield from children(subject, "Policy", "PolicyReference", "UsingAddressing")
    for address in _attribute(subject, "PolicyURIs").split():
        if (policy := library.policies.get(address.removeprefix("#"))) is not None:
            yield policy


def _required(library: Library, node: Node, seen: dict[Node, _Assertions]) -> _Assertions:
    """Among alternatives, the first that asks least of what mcpgen cannot do."""
    if node in seen or _attribute(node, "Optional") in ("true", "1"):
        return seen.get(node, {})
    seen[node] = {}  # Policies may refer to each other in a circle.
    name, inner = local(node.tag), children(node)
    if name == "PolicyReference":
        target = library.policies.get(node.get("URI", "").removeprefix("#"))
        inner = [] if target is None else [target]
    parts = [_required(library, each, seen) for each in inner]
    if name == "ExactlyOne" and parts:
        parts = [min(parts, key=lambda part: len(_unsupported(part)))]
    seen[node] = {name: namespace_of(node.tag)} | {k: v for part in parts for k, v in part.items()}
    return seen[node]


def _unsupported(found: _Assertions) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_UNSUPPORTED[name] for name in found if name in _UNSUPPORTED))


def _attribute(node: Node, name: str) -> str:
    return next((str(value) for key, value in node.items() if local(str(key)) == name), "")
