"""The names, namespaces and order with which a body is written as XML."""

from typing import Any

from .nodes import Node
from .schemas.composition import branches_of, parts_of, properties_of, schema_name, target_if_any


def xml_layout(schema: Node) -> list[dict[str, Any]]:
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
        if properties := properties_of(parts):
            # Pairs, because the order of elements matters.
            shape["fields"] = [[name, index(found)] for name, found in properties.items()]
        if items := [part["items"] for part in parts if "items" in part]:
            shape["items"] = index(items)
        shapes.append(shape)
    target = target_if_any(schema) if schema.reference is not None else None
    shapes[0].setdefault("name", schema_name(target) if target else "request")
    return shapes


def _hints(parts: list[Node]) -> dict[str, Any]:
    hints: dict[str, Any] = {}
    for xml in (part["xml"] for part in parts if "xml" in part):
        hints |= {key: xml.text(key) for key in ("name", "namespace", "prefix") if xml.text(key)}
        node_type = xml.text("nodeType")
        if xml.flag("attribute") or node_type == "attribute":
            hints["attribute"] = True
        if xml.flag("wrapped") or node_type == "element":
            hints["wrapped"] = True
        if xml.flag("x-text") or node_type in ("text", "cdata"):
            hints["text"] = True
    return hints
