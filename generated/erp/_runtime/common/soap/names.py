"""XML namespaces, and names in the form `{namespace}local`."""

import contextlib
import re
from collections.abc import Mapping
from functools import lru_cache
from html import escape
from typing import TypeAlias

from lxml import etree

Node: TypeAlias = etree._Element

XML = "http://www.w3.org/XML/1998/namespace"
XSD = "http://www.w3.org/2001/XMLSchema"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
ENVELOPE = {
    "1.1": "http://schemas.xmlsoap.org/soap/envelope/",
    "1.2": "http://www.w3.org/2003/05/soap-envelope",
}
ENCODING = {
    "1.1": "http://schemas.xmlsoap.org/soap/encoding/",
    "1.2": "http://www.w3.org/2003/05/soap-encoding",
}
ADDRESSING = "http://www.w3.org/2005/08/addressing"
ADDRESSING_2004 = "http://schemas.xmlsoap.org/ws/2004/08/addressing"
XSI_NIL = f"{{{XSI}}}nil"
XSI_TYPE = f"{{{XSI}}}type"
XML_SPACE = " \t\r\n"
_ENCODED_PREFIX = "urn:x-encoded:"
_ENCODED = re.compile(f"{_ENCODED_PREFIX}([0-9a-f]+)")


def qualified(namespace: str | None, name: str) -> str:
    return f"{{{namespace}}}{name}" if namespace else name


def local(name: str) -> str:
    return name.rpartition("}")[2]


def namespace_of(name: str) -> str:
    return name.rpartition("}")[0][1:]


def resolve(node: Node, prefixed: str, prefixes: Mapping[str | None, str] | None = None) -> str:
    """What `prefix:name` means at a node. An undeclared prefix gives no namespace."""
    prefix, _, name = prefixed.strip().rpartition(":")
    return qualified(XML if prefix == "xml" else (prefixes or node.nsmap).get(prefix or None), name)


@lru_cache(maxsize=1024)
def as_uri(namespace: str) -> str:
    """lxml writes only namespaces that are URIs, but services also have `My Service`."""
    with contextlib.suppress(ValueError):
        etree.Element(qualified(namespace, "probe"))
        if _ENCODED_PREFIX not in namespace:
            return namespace
    return _ENCODED_PREFIX + namespace.encode().hex()


def to_document(root: Node, charset: str) -> str:
    """The text of a document whose root declares its `as_uri` namespaces, which are restored."""
    start, end, rest = etree.tostring(root, encoding="unicode").partition(">")
    opening = _ENCODED.sub(lambda match: escape(bytes.fromhex(match[1]).decode()), start)
    return f'<?xml version="1.0" encoding="{charset}"?>\n{opening}{end}{rest}'


def children(node: Node, *names: str) -> list[Node]:
    """The child elements with these local names, in any namespace; by default all."""
    return [inner for inner in node.iterchildren("*") if not names or local(inner.tag) in names]


def child(node: Node | None, *names: str) -> Node | None:
    inner = () if node is None else node.iterchildren("*")
    return next((each for each in inner if not names or local(each.tag) in names), None)


def own_text(node: Node) -> str:
    """The text directly inside an element, which comments and child elements may split."""
    if not len(node):
        return node.text or ""
    return "".join([node.text or "", *(inner.tail or "" for inner in node)])
