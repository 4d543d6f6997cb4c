"""Finds the arguments that one schema allowed and another refuses, at any depth."""

from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...changes.change import is_identical
from ...runtime.common.schemas import Definitions, reachable
from .keywords import Loss, losses
from .shapes import Shape, parts_of, shapes_of, unions_in


@dataclass(frozen=True)
class _Pair:
    step: str
    """From the parent to this value: `.name`, or `[]` for items."""
    old: list[Any]
    new: list[Any]

    @cached_property
    def identity(self) -> Hashable:
        return tuple(map(id, self.old)), tuple(map(id, self.new))

    @cached_property
    def content(self) -> Hashable:
        """The same for all plain references to one type."""
        return tuple(map(_target, self.old)), tuple(map(_target, self.new))


def _target(schema: Any) -> Hashable:
    is_plain = isinstance(schema, dict) and schema.keys() - {"description"} == {"$ref"}
    return schema["$ref"] if is_plain else id(schema)


_Result = tuple[list[Loss], list[_Pair]]


class SchemaComparison:
    """Tools that share definitions should share one, since it compares each pair only once."""

    def __init__(self, old_definitions: Definitions, new_definitions: Definitions) -> None:
        self._old, self._new = old_definitions, new_definitions
        # Each pair is kept, so that the ids in its key stay its own.
        self._compared: dict[Hashable, tuple[_Pair, _Result]] = {}

    def _is_same(self, old: Any, new: Any) -> bool:
        return is_identical(old, new) and not reachable(old, self._affected)

    @cached_property
    def _affected(self) -> dict[str, Any]:
        """An empty schema for each definition that changed, or that leads to one that did."""
        names = [
            name for name in self._old if not is_identical(self._old[name], self._new.get(name))
        ]
        empty: dict[str, Any] = {name: {} for name in self._old}
        users: dict[str, list[str]] = {}
        for name in self._old if names else ():
            for used in reachable([self._old[name]], empty):
                users.setdefault(used, []).append(name)
        for name in names:
            names += users.pop(name, ())
        return {name: {} for name in names}

    def losses(self, old: Any, new: Any) -> Iterator[tuple[str, Loss]]:
        """Breadth first and each pair once: a cycle ends, and a loss gets its shortest path."""
        pending, seen, opened = deque([("", _Pair("", [old], [new]))]), set(), set()
        while pending:
            place, pair = pending.popleft()
            found, inner = self._compare(pair, look_ahead=True)
            for loss in found:
                path = place if loss.field is None else f"{place}.{loss.field}"
                yield path.removeprefix("."), loss
            for each in () if id(inner) in opened else inner:
                if each.identity not in seen:
                    seen.add(each.identity)
                    pending.append((place + each.step, each))
            opened.add(id(inner))

    def _compare(self, pair: _Pair, *, look_ahead: bool) -> _Result:
        """The losses at this level, and the values inside it that remain to be compared."""
        if (key := (pair.content, look_ahead)) not in self._compared:
            is_same = self._is_same(pair.old, pair.new)
            self._compared[key] = pair, ([], []) if is_same else self._differences(pair, look_ahead)
        return self._compared[key][1]

    def _differences(self, pair: _Pair, look_ahead: bool) -> _Result:
        old_parts, new_parts = parts_of(pair.old, self._old), parts_of(pair.new, self._new)
        # Each union multiplies the alternatives, so those that cannot have changed are left out.
        kept = list(unions_in(new_parts))
        same = [
            union
            for union in unions_in(old_parts)
            if any(is_identical(union, each) for each in kept) and "$ref" not in repr(union)
        ]
        olds, news = shapes_of(old_parts, self._old, same), shapes_of(new_parts, self._new, same)
        found: list[Loss] = []
        inner: list[_Pair] = []
        for old in olds:
            if old.values is not None:
                if gone := [v for v in old.values if not any(new.allows(v) for new in news)]:
                    found.append(Loss("narrowed", None, "values", gone))
                continue
            for kind in old.types:
                if kind == "integer" and "number" in old.types:
                    continue
                options = [new for new in news if kind in new.types]
                if not options or (kind == "null" and not any(n.allows(None) for n in options)):
                    found.append(Loss("narrowed", None, "type", _types(olds), _types(news)))
                    continue
                new = self._counterpart(old, options, kind, look_ahead)
                found += losses(old, new, kind)
                inner += _inner_pairs(old, new, kind)
        if look_ahead:
            inner = [each for each in inner if not self._is_same(each.old, each.new)]
        return found, inner

    def _counterpart(self, old: Shape, options: list[Shape], kind: str, look_ahead: bool) -> Shape:
        """The alternative that an old one became. A field that tells them apart counts most."""
        same = (new for new in options if len(options) == 1 or is_identical(new.parts, old.parts))
        if found := next(same, None):
            return found
        if not look_ahead:
            return min(options, key=lambda new: len(list(losses(old, new, kind))))

        def distance(new: Shape) -> tuple[int, int, int]:
            pairs = list(_inner_pairs(old, new, kind))
            inside = [loss for each in pairs for loss in self._compare(each, look_ahead=False)[0]]
            tags = sum(loss.rule == "values" for loss in inside)
            changed = sum(each.old != each.new for each in pairs)
            return tags, len(inside) + len(list(losses(old, new, kind))), changed

        return min(options, key=distance)


def _types(shapes: list[Shape]) -> str:
    names = dict.fromkeys(name for shape in shapes for name in shape.types)
    if "number" in names:
        del names["integer"]
    return "any" if len(names) == 6 else " or ".join(names) or "nothing"


def _inner_pairs(old: Shape, new: Shape, kind: str) -> Iterator[_Pair]:
    for union in new.unexpanded:
        if union in old.unexpanded:
            same = old.unexpanded[old.unexpanded.index(union)]
            yield from (_Pair("", [one], [other]) for one, other in zip(same, union, strict=True))
    if kind == "array":
        items = old.stated("items")
        yield _Pair("[]", items, new.stated("items"))
        for at, schemas in new.children("prefixItems").items():
            yield _Pair(f"[{at}]", old.children("prefixItems").get(at, items), schemas)
    elif kind == "object":
        for keyword in ("properties", "patternProperties"):
            had = old.children(keyword)
            for name, schemas in new.children(keyword).items():
                if name in had:
                    yield _Pair(f".{name}", had[name], schemas)
        others = [shape.stated("additionalProperties") for shape in (old, new)]
        if False not in others[1]:
            yield _Pair(".*", *others)
