"""The names, namespaces and order with which a body is written as XML."""

from msgspec.structs import replace

from ...runtime.contract.backends.rest import XmlShape
from .nodes import Node
from .schemas.composition import branches_of, parts_of, properties_of, schema_name, target_if_any


def xml_layout(schema: Node) -> tuple[XmlShape, ...]:
    """One shape for each schema, the root first. They refer to each other by index."""
    queue = [[schema]]
    indexes: dict[tuple[int, ...], int] = {}

    def index(nodes: list[Node]) -> int:
        key = tuple(dict.fromkeys(id(node.value) for node in nodes))
        if key not in indexes:
            indexes[key] = len(queue)
            queue.append(nodes)
        return indexes[key]

    shapes = []
    for nodes in queue:
        parts = parts_of(nodes, target_if_any)
        shape = _hints(parts)
        parts += parts_of([node for part in parts for node in branches_of(part)], target_if_any)
        fields = tuple((name, index(found)) for name, found in properties_of(parts).items())
        items = [part["items"] for part in parts if "items" in part]
        shapes.append(replace(shape, fields=fields, items=index(items) if items else None))
    root, *others = shapes
    target = target_if_any(schema) if schema.reference is not None else None
    return replace(root, name=root.name or (schema_name(target) if target else "request")), *others


def _hints(parts: list[Node]) -> XmlShape:
    shape = XmlShape()
    for xml in (part["xml"] for part in parts if "xml" in part):
        node_type = xml.text("nodeType")
        shape = XmlShape(
            name=xml.text("name") or shape.name,
            namespace=xml.text("namespace") or shape.namespace,
            prefix=xml.text("prefix") or shape.prefix,
            attribute=xml.flag("attribute") or node_type == "attribute" or shape.attribute,
            wrapped=xml.flag("wrapped") or node_type == "element" or shape.wrapped,
            text=xml.flag("x-text") or node_type in ("text", "cdata") or shape.text,
        )
    return shape
