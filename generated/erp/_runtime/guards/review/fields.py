"""Lays a call's arguments out as fields, each with its meaning from the tool's schema."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ...common.field_names import MASK
from ...common.schemas import ENUM_LABELS, Definitions, branches
from ...contract.details import ArgumentRule, Rules
from ...contract.requests import Arguments
from ...model.tool import Tool
from .structure import Field
from .values import one_line, readable, readable_name

_MAX_MEANING_CHARS = 120
_NO_RULE = ArgumentRule()


class _Shape:
    """What the schemas of one value say of it, whichever of their branches applies."""

    def __init__(self, schemas: list[Any], definitions: Definitions) -> None:
        self._branches = branches(schemas, definitions)
        self._definitions = definitions

    def says(self, keyword: str) -> Any:
        return next((each[keyword] for each in self._branches if each.get(keyword)), None)

    @cached_property
    def meaning(self) -> str:
        return one_line(
            str(self.says("description") or self.says("title") or ""), _MAX_MEANING_CHARS
        )

    @cached_property
    def fields(self) -> dict[str, "_Shape"]:
        schemas: dict[str, list[Any]] = {}
        for branch in self._branches:
            for name, schema in branch.get("properties", {}).items():
                schemas.setdefault(name, []).append(schema)
        return {name: _Shape(each, self._definitions) for name, each in schemas.items()}

    @cached_property
    def item(self) -> "_Shape":
        return _Shape([branch.get("items") for branch in self._branches], self._definitions)


_UNDECLARED = _Shape([], {})


def as_the_model_names(value: Any, rules: Rules) -> Any:
    """From arguments under the spec's names. A fixed secret is hidden, however short it is."""
    if isinstance(value, list) and rules:
        return [as_the_model_names(item, rules) for item in value]
    if not isinstance(value, dict) or not rules:
        return value
    renamed = {}
    for name, item in value.items():
        rule = rules.get(name, _NO_RULE)
        renamed[rule.name or name] = MASK if rule.secret else as_the_model_names(item, rule.fields)
    return renamed


def fields_of(tool: Tool, arguments: Arguments, row: Mapping[str, Any] | None) -> Iterator[Field]:
    """`arguments` have the model's names. `row` has the table's, which are the spec's."""
    shape = _shape_of(tool)
    if row is None:
        yield from _object_fields("", arguments, shape)
        return
    present = as_the_model_names(row, tool.details.rules)
    for name in {**arguments, **present}:
        part = shape.fields.get(name, _UNDECLARED)
        yield Field(
            name=readable_name(name),
            meaning=part.meaning,
            value=_labelled(arguments[name], part) if name in arguments else None,
            present=_labelled(present[name], part) if name in present else None,
        )


def left_out(tool: Tool, arguments: Arguments) -> Iterator[str]:
    """The fields of a whole-object update's record that `arguments` do not give."""
    shape, rules = _shape_of(tool), tool.details.rules
    for name in tool.details.record:
        yield from _missing("", name, arguments, shape, rules.get(name, _NO_RULE))


def _shape_of(tool: Tool) -> _Shape:
    return _Shape([tool.implementation.schema], tool.implementation.definitions)


def _object_fields(prefix: str, given: Mapping[str, Any], shape: _Shape) -> Iterator[Field]:
    # Declared fields first, so that made-up ones cannot push them out of view.
    for name in sorted(given, key=lambda name: name not in shape.fields):
        part = shape.fields.get(name, _UNDECLARED)
        yield from _fields(prefix + readable_name(name), given[name], part, part.meaning)


def _fields(path: str, value: Any, shape: _Shape, meaning: str) -> Iterator[Field]:
    if isinstance(value, dict) and value:
        yield from _object_fields(f"{path}.", value, shape)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for index, item in enumerate(value):
            yield from _fields(f"{path}[{index}]", item, shape.item, meaning)
    else:
        yield Field(name=path, meaning=meaning, value=_labelled(value, shape))


def _labelled(value: Any, shape: _Shape) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_labelled(item, shape.item) for item in value)}]"
    text, labels = readable(value), shape.says(ENUM_LABELS) or {}
    label = labels.get(value if isinstance(value, str) else text)
    return f"{text} ({one_line(str(label), _MAX_MEANING_CHARS)})" if label else text


def _missing(
    prefix: str, spec_name: str, given: Mapping[str, Any], shape: _Shape, rule: ArgumentRule
) -> Iterator[str]:
    name = rule.name or spec_name
    path, part = prefix + readable_name(name), shape.fields.get(name, _UNDECLARED)
    if name not in given:
        if not part.says("readOnly"):
            yield path
    elif isinstance(given[name], dict):
        spec_names = {each.name: key for key, each in rule.fields.items() if each.name}
        # The schema lacks the fields that the overlay hides, which are cleared all the same.
        for key in dict.fromkeys(
            [*(spec_names.get(key, key) for key in part.fields), *rule.fields]
        ):
            yield from _missing(f"{path}.", key, given[name], part, rule.fields.get(key, _NO_RULE))
