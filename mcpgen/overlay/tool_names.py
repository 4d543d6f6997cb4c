"""Gives each operation a tool name that is valid, unique and the same as in the last build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..naming import UniqueNames, shorten, snake_case, tool_name_room
from ..runtime.contract.names import BUILTIN_NAMES, builtin_name


@dataclass(frozen=True)
class NameRequest:
    pin_key: str
    words: str
    stated: str | None


def pin_key(source: str, operation: str) -> str:
    return f"{source}: {operation}"


def reserved_names(prefix: str) -> set[str]:
    return {builtin_name(prefix, name) for name in BUILTIN_NAMES}


def assign_names(
    requests: Sequence[NameRequest], *, server: str, prefix: str, pins: Mapping[str, str]
) -> list[str]:
    """Stated names come first, then those published before, so that a newcomer takes the suffix."""
    room = tool_name_room(server)
    wanted = [
        builtin_name(prefix, snake_case(request.words) or "operation") for request in requests
    ]
    names = {at: request.stated for at, request in enumerate(requests) if request.stated}
    taken = reserved_names(prefix) | set(names.values())
    pinned = [pins.get(request.pin_key, "") for request in requests]
    for preferences in (pinned, [shorten(name, room) for name in wanted]):
        for at, name in enumerate(preferences):
            if at not in names and 0 < len(name) <= room and name not in taken:
                names[at] = name
                taken.add(name)
    free = UniqueNames(taken, room)
    return [names.get(at) or free.take(name) for at, name in enumerate(wanted)]
