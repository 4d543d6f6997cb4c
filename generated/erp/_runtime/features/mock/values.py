"""Made-up values. The same field and row always get the same one."""

import re
from datetime import date, timedelta
from typing import Any

from ...common.web.paging_names import folded
from ...contract.samples import NAMED, Fields, Given, Items, Samples, Shape

_FIRST_DAY = date(2025, 1, 1)
_ITEMS = 3
_DEEPEST = 8
_MOST_VALUES = 600
_LAST_NUMBER = re.compile(r"[0-9]{1,9}$")


def made_up(kind: str, name: str, number: int) -> Any:
    """`number` counts from 1."""
    word, day = folded(name), (_FIRST_DAY + timedelta(number - 1)).isoformat()
    if kind == "text":
        hints = {"email": "email", "url": "uri", "uuid": "uuid", "guid": "uuid"}
        kind = next((found for end, found in hints.items() if word.endswith(end)), kind)
    by_kind = {
        "integer": number,
        "number": number * 10 + 0.5,
        "decimal": f"{number * 10}.50",
        "boolean": number % 2 == 1,
        "date": day,
        "date-time": f"{day}T09:00:00Z",
        "time": f"{(8 + number) % 24:02}:00:00",
        "duration": f"P{number}D",
        "uuid": f"00000000-0000-4000-8000-{number:012}",
        "email": f"user{number}@example.com",
        "uri": f"https://example.com/{number}",
        "byte": "bW9jaw==",
    }
    return by_kind.get(kind, f"{name.lstrip('@#') or 'text'}-{number}")


class _TooLarge(Exception):
    pass


def value_of(shape: Shape, samples: Samples) -> Any:
    """As deep as it can be while it stays small: some replies reach every other schema."""
    for levels in range(_DEEPEST, 2, -1):
        try:
            return _Expansion(samples, levels, _MOST_VALUES).value(shape, "", 1, ())
        except _TooLarge:
            continue
    return _Expansion(samples, 2, None).value(shape, "", 1, ())


class _Expansion:
    def __init__(self, samples: Samples, levels: int, room: int | None) -> None:
        self._samples, self._levels, self._room = samples, levels, room
        self._depth = self._open_lists = 0

    def value(self, shape: Shape, name: str, number: int, within: tuple[str, ...]) -> Any:
        """None for an object that holds itself, or lies too deep."""
        if isinstance(shape, str) and shape.startswith(NAMED):
            if shape in within:
                return None
            return self.value(self._samples.shapes[shape[1:]], name, number, (*within, shape))
        if self._room is not None:
            self._room -= 1
            if self._room < 0:
                raise _TooLarge
        if shape == "text" and (example := self._samples.texts.get(folded(name))):
            return _counted_on(example, number)
        if isinstance(shape, str):
            return made_up(shape, name, number)
        if isinstance(shape, Given):
            return _given(shape.values, name, number)
        if isinstance(shape, Items):
            numbers = [number] if self._open_lists else range(1, _ITEMS + 1)
            self._open_lists += 1
            items = [self.value(shape.item, name, each, within) for each in numbers]
            self._open_lists -= 1
            return [item for item in items if item is not None]
        return self._object(shape, number, within) if self._depth < self._levels else None

    def _object(self, shape: Fields, number: int, within: tuple[str, ...]) -> dict[str, Any]:
        self._depth += 1
        fields = {key: self.value(each, key, number, within) for key, each in shape.fields.items()}
        self._depth -= 1
        return {key: value for key, value in fields.items() if value is not None}


def _given(values: list[Any], name: str, number: int) -> Any:
    """A list's items do not share the one example of their id."""
    value = values[(number - 1) % len(values)]
    return _counted_on(value, number) if len(values) == 1 and folded(name) == "id" else value


def _counted_on(value: Any, number: int) -> Any:
    if isinstance(value, str):
        return _LAST_NUMBER.sub(lambda end: f"{int(end[0]) + number - 1:0{len(end[0])}}", value)
    return value + number - 1 if type(value) is int else value
