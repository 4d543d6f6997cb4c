"""Changes a made-up reply so that one of the overlay's conditions holds, or does not.

It knows fields, comparisons with a literal, `contains`, `!`, `&&` and `||`.
"""

from typing import Any

import jmespath

from ...common.paths import with_path
from ...results.expressions import is_true

_Node = dict[str, Any]


def with_outcome(data: Any, expression: str, wanted: bool) -> Any:
    return _settled(data, jmespath.compile(expression).parsed, wanted)


def with_value(data: Any, expression: str, value: Any) -> Any:
    """Unchanged unless the expression is a plain path."""
    return _set(data, jmespath.compile(expression).parsed, value)


def holds(data: Any, expression: str) -> bool | None:
    """None if the expression does not fit the data."""
    return _outcome(data, jmespath.compile(expression).parsed)


def _outcome(data: Any, node: Any) -> bool | None:
    try:
        return is_true(_found(data, node))
    except (jmespath.exceptions.JMESPathError, TypeError):
        return None


def _found(data: Any, node: Any) -> Any:
    return jmespath.parser.ParsedResult("", node).search(data)


def _settled(data: Any, node: Any, wanted: bool) -> Any:
    if _outcome(data, node) is wanted:
        return data
    kind, children = node["type"], node["children"]
    if kind == "not_expression":
        return _settled(data, children[0], not wanted)
    if kind in ("and_expression", "or_expression"):
        needs_both = wanted == (kind == "and_expression")
        for child in children if needs_both else children[::-1]:
            if _outcome(data, node) is not wanted:
                data = _settled(data, child, wanted)
        return data
    # Whichever field it reads, one of its own literals or a neighbour of one settles it.
    candidates: list[Any] = [*_near_literals(node), wanted, None, []]
    for field in _fields(node):
        for value in candidates:
            if _outcome(changed := _set(data, field, value), node) is wanted:
                return changed
    return data


def _fields(node: _Node) -> list[_Node]:
    if _path(node):
        return [node]
    return [
        field for child in node["children"] if isinstance(child, dict) for field in _fields(child)
    ]


def _near_literals(node: _Node) -> list[Any]:
    if node["type"] != "literal":
        children = (child for child in node["children"] if isinstance(child, dict))
        return [value for child in children for value in _near_literals(child)]
    value = node["value"]
    if type(value) in (int, float):
        return [value, value - 1 if value > 0 else value + 1, value + 1, value - 1]
    if isinstance(value, bool):
        return [value, not value]
    return [*value] if isinstance(value, list) else [value, *(["ok"] if value else [])]


def _path(node: _Node) -> list[str]:
    if node["type"] == "field":
        return [node["value"]]
    parts = [_path(child) for child in node["children"]] if node["type"] == "subexpression" else []
    return [name for part in parts for name in part] if all(parts) else []


def _set(data: Any, node: Any, value: Any) -> Any:
    path, holder = _path(node), data
    for name in path:
        if not isinstance(holder, dict | None):
            return data
        holder = (holder or {}).get(name)
    return with_path(data, path, value) if path else data
