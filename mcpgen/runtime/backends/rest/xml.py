"""A value as an XML body, laid out as the spec's `xml` objects say."""

from collections.abc import Sequence
from typing import Any

from lxml import etree

from ...common.errors import ToolError
from ...contract.backends.rest import XmlShape
from .styles import text_of

_XSI = "http://www.w3.org/2001/XMLSchema-instance"


def xml_document(shapes: Sequence[XmlShape], value: Any, charset: str) -> str:
    """`shapes[0]` is the root's. A shape names those of its `fields` and `items` by index."""
    try:
        root = _Writer(shapes).element(None, shapes[0].name or "request", shapes[0], value)
    except ValueError as error:
        message = f"The body cannot be written as XML: {error}. Correct the arguments."
        raise ToolError("invalid_arguments", message) from None
    declaration = f"<?xml version='1.0' encoding='{charset}'?>"
    return f"{declaration}\n{etree.tostring(root, encoding='unicode')}"


class _Writer:
    def __init__(self, shapes: Sequence[XmlShape]) -> None:
        self._shapes = shapes

    def element(
        self, parent: etree._Element | None, name: str, shape: XmlShape, value: Any
    ) -> etree._Element:
        namespace, prefix = shape.namespace, shape.prefix
        namespaces: Any = {prefix: namespace} if namespace else {}
        if value is None:
            namespaces["xsi"] = _XSI
        if parent is None:
            element = etree.Element(etree.QName(namespace, name), nsmap=namespaces)
        else:
            tag = etree.QName(namespace or parent.nsmap.get(prefix), name)
            element = etree.SubElement(parent, tag, nsmap=namespaces)
        if value is None:
            element.set(f"{{{_XSI}}}nil", "true")
        elif isinstance(value, list):
            self._items(element, name, shape, value)
        elif isinstance(value, dict):
            known = {key: self._shapes[index] for key, index in shape.fields}
            for key in dict.fromkeys([*known, *value]):
                if key in value:
                    self._field(element, key, known.get(key, XmlShape()), value[key])
        else:
            element.text = text_of(value)
        return element

    def _field(self, parent: etree._Element, key: str, shape: XmlShape, value: Any) -> None:
        name = shape.name or key
        if shape.attribute:
            if value is not None:
                namespace = shape.namespace or parent.nsmap.get(shape.prefix or "")
                parent.set(etree.QName(namespace, name).text, text_of(value))
        elif shape.text:
            parent.text = text_of(value)
        elif isinstance(value, list) and not shape.wrapped:
            self._items(parent, key, shape, value)
        else:
            self.element(parent, name, shape, value)

    def _items(self, parent: etree._Element, name: str, shape: XmlShape, items: list[Any]) -> None:
        item_shape = XmlShape() if shape.items is None else self._shapes[shape.items]
        for item in items:
            self.element(parent, item_shape.name or name, item_shape, item)
