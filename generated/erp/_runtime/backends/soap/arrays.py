"""SOAP-encoded arrays: their items' type, their dimensions and their gaps."""

import math
import re
from collections.abc import Callable
from typing import Any

from ...common.soap.names import ENCODING, Node, qualified

_ARRAY_TYPE, _POSITION, _OFFSET = (
    qualified(ENCODING["1.1"], name) for name in ("arrayType", "position", "offset")
)
_ITEM_TYPE, _ARRAY_SIZE = (qualified(ENCODING["1.2"], name) for name in ("itemType", "arraySize"))
_LIST_BYTES = 32


def is_array(node: Node) -> bool:
    return bool(node.get(_ARRAY_TYPE) or node.get(_ARRAY_SIZE))


def stated_item_type(node: Node) -> str | None:
    """With its prefix. None also for an array of arrays."""
    stated = node.get(_ITEM_TYPE) or node.get(_ARRAY_TYPE, "").rpartition("[")[0]
    return stated if stated and "[" not in stated else None


def dimensions(node: Node) -> list[int]:
    sizes = node.get(_ARRAY_SIZE) or node.get(_ARRAY_TYPE, "").rpartition("[")[2]
    return [int(size) for size in re.findall("[0-9]{1,9}", sizes)]


def arranged(
    node: Node, items: list[Any], warn: Callable[[str, str], None], expand: Callable[[int], None]
) -> list[Any]:
    """The values of the node's children. `expand` is told of the lists that are to be added."""
    if node.get(_OFFSET, "[0]") != "[0]" or any(item.get(_POSITION) for item in node):
        warn(node.tag, "is a sparse array, so each item is given with its position")
        offset = {"offset": node.get(_OFFSET)} if node.get(_OFFSET) else {}
        return [
            {"position": item.get(_POSITION), "value": value} | offset
            for item, value in zip(node, items, strict=True)
        ]
    sizes = dimensions(node)
    if sizes and math.prod(sizes) > len(items):
        warn(node.tag, f"has {len(items)} items, which is fewer than it announces")
    elif items and math.prod(sizes) == len(items):
        for width in reversed(sizes[1:]):
            expand(_LIST_BYTES * len(items) // width)
            items = [items[at : at + width] for at in range(0, len(items), width)]
    return items
