"""Values at a path in nested arguments."""

from collections.abc import Mapping, Sequence
from typing import Any


def get_path(arguments: Any, path: Sequence[str]) -> Any:
    for name in path:
        arguments = arguments.get(name) if isinstance(arguments, dict) else None
    return arguments


def with_path(
    arguments: Mapping[str, Any] | None, path: Sequence[str], value: Any
) -> dict[str, Any]:
    name, *rest = path
    arguments = arguments or {}
    return {**arguments, name: with_path(arguments.get(name), rest, value) if rest else value}
