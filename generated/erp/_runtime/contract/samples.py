"""samples.json: what the mock's replies are made from. A real call never reads it.

Replies share their shapes by name, so the file grows with the spec and not with their depth.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

from msgspec import Struct

from .base import Record

SAMPLES_FILE = "samples.json"
NAMED = "#"
"""Starts a shape that stands for one of `Samples.shapes`. Any other text is a kind of value."""


class Given(Struct, frozen=True, array_like=True, tag="given"):
    """The spec's own examples, or the members of an enumeration."""

    values: list[Any]


class Items(Struct, frozen=True, array_like=True, tag="list"):
    item: "Shape"


class Fields(Struct, frozen=True, array_like=True, tag="object"):
    fields: "dict[str, Shape]"


Shape: TypeAlias = str | Given | Items | Fields


class Sample(Record, frozen=True, kw_only=True):
    status: int = 200
    shape: Shape | None = None
    """None if the reply has no content, or the spec does not say what it holds."""
    is_file: bool = False


class Samples(Record, frozen=True, kw_only=True):
    operations: dict[str, Sample] = {}
    shapes: dict[str, Shape] = {}
    texts: dict[str, str] = {}
    """By folded name, an example of each argument with a pattern, which a later call must meet."""

    def only(self, keys: Iterable[str]) -> "Samples":
        """These operations, and the shapes that they reach."""
        operations = {key: self.operations[key] for key in keys if key in self.operations}
        shapes: dict[str, Shape] = {}
        pending = [sample.shape for sample in operations.values()]
        while pending:
            shape = pending.pop()
            if isinstance(shape, Items):
                pending.append(shape.item)
            elif isinstance(shape, Fields):
                pending.extend(shape.fields.values())
            elif isinstance(shape, str) and shape.startswith(NAMED) and shape[1:] not in shapes:
                shapes[shape[1:]] = self.shapes[shape[1:]]
                pending.append(shapes[shape[1:]])
        return Samples(operations=operations, shapes=dict(sorted(shapes.items())))
