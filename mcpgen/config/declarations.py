"""Follows an overlay's raw data through its types, before that data is validated."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from .base import Mark, Section


@dataclass(frozen=True)
class Declaration:
    """What the types say of one value. The items of a list or mapping share its marks."""

    annotation: Any
    marks: frozenset[Mark] = frozenset()

    @property
    def fields(self) -> dict[str, FieldInfo]:
        """By the overlay's key, those of every section that the value may be."""
        return {
            field.alias or name: field
            for option in _alternatives(self.annotation)
            if isinstance(option, type) and issubclass(option, Section)
            for name, field in option.model_fields.items()
        }

    def under(self, key: str) -> "Declaration":
        """A name that the user chose, such as a table's, is never taken for a key of a section."""
        if field := self.fields.get(key):
            marks = frozenset(each for each in field.metadata if isinstance(each, Mark))
            return Declaration(field.annotation, marks)
        mappings = (each for each in _alternatives(self.annotation) if get_origin(each) is dict)
        return Declaration(next((get_args(mapping)[1] for mapping in mappings), Any), self.marks)


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, list):
        yield from _alternatives(inner[0])
    elif origin in (Union, UnionType):
        for member in inner:
            yield from _alternatives(member)
    else:
        yield annotation
