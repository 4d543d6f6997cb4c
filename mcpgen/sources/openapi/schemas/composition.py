"""The parts that `$ref` and `allOf` join into one schema."""

from collections.abc import Callable, Iterable

from ..nodes import Node, Unusable


def parts_of(nodes: Iterable[Node], follow: Callable[[Node], Node | None]) -> list[Node]:
    """Every schema that applies with these, each once, a base before what extends it."""
    parts: list[Node] = []
    seen: set[int] = set()
    pending = [(node, False) for node in nodes][::-1]
    while pending:
        node, is_expanded = pending.pop()
        if is_expanded:
            parts.append(node)
        elif isinstance(node.value, dict) and id(node.value) not in seen:
            seen.add(id(node.value))
            pending.append((node, True))
            if "allOf" in node.value:
                pending.extend((member, False) for member in node["allOf"].elements()[::-1])
            if node.reference is not None and (target := follow(node)):
                pending.append((target, False))
    return parts


def target_if_any(node: Node) -> Node | None:
    try:
        return node.files.target(node)
    except Unusable:
        return None


def properties_of(parts: Iterable[Node]) -> dict[str, list[Node]]:
    """Each property, with every schema that the parts give it."""
    properties: dict[str, list[Node]] = {}
    for part in parts:
        if "properties" in part.value:
            for name, node in part["properties"].entries():
                properties.setdefault(name, []).append(node)
    return properties


def branches_of(part: Node) -> list[Node]:
    return [node for key in ("oneOf", "anyOf") if key in part for node in part[key].elements()]


def schema_name(node: Node) -> str:
    """What the spec calls a schema that a reference points at."""
    return str(node.keys[-1]) if node.keys else node.document.path.stem
