"""The SOAP headers that an overlay adds to every request."""

from collections.abc import Callable

from ..web.xml import parse_xml
from .names import ENVELOPE, Node, children, local, own_text

Fill = Callable[[str, str], str]
"""Expands a text, given the name of the element or attribute that holds it."""


def added_headers(xml: str, version: str, fill: Fill) -> list[Node]:
    """Values are filled in after parsing, so they cannot become markup. Raises ValueError."""
    holder = parse_xml(f'<Header xmlns:soap="{ENVELOPE[version]}">{xml}</Header>'.encode())
    if own_text(holder).strip():
        raise ValueError("it has text outside any element")
    for node in holder.iter("*"):
        for name, value in node.items():
            node.set(name, fill(local(str(name)), str(value)))
        node.text = node.text and fill(local(node.tag), node.text)
        node.tail = node.tail and fill("", node.tail)
    return children(holder)
