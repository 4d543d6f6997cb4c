"""Checks a model's arguments against a tool's full schema."""

import contextlib
import json
import math
from decimal import Decimal
from itertools import islice
from typing import Any

import jsonschema_rs

from ..common.errors import ToolError
from ..common.exact_numbers import parse_number
from ..common.schemas import Definitions, branches, reachable, stated_types
from ..common.values import MAX_NESTING, MAX_SAFE_INTEGER, nests_too_deep
from ..contract.base import Schema
from ..contract.requests import Arguments
from .argument_errors import MAX_PROBLEMS, refusal


class Validator:
    def __init__(self, schema: Schema, definitions: Definitions) -> None:
        self._schema = schema
        self._definitions = definitions
        self._compiled = jsonschema_rs.Draft202012Validator(
            {**schema, "$defs": reachable(schema, definitions)},
            validate_formats=False,
            offline=True,
        )

    def check(self, arguments: Arguments) -> Arguments:
        """The arguments as they will be sent: numeric strings as numbers, blanks left out."""
        if nests_too_deep(arguments):
            message = f"The arguments nest more than {MAX_NESTING} levels deep."
            raise ToolError("invalid_arguments", message)
        if not _holds_fraction(arguments) and self._compiled.is_valid(arguments):
            return arguments
        given = {name: value for name, value in arguments.items() if not self.is_blank(name, value)}
        converted: Arguments = self._convert(given, [self._schema])
        errors = list(islice(self._compiled.iter_errors(converted), MAX_PROBLEMS))
        if errors:
            raise refusal(errors, list(self._schema.get("properties", ())))
        return converted

    def is_blank(self, name: str, value: Any) -> bool:
        """Models write null or "" for "not given", also where the schema has no room for it."""
        schema = self._schema.get("properties", {}).get(name)
        if schema is None or value not in (None, ""):
            return False
        types = _types(branches([schema], self._definitions))
        return bool(types) and ("null" if value is None else "string") not in types

    def _convert(self, value: Any, schemas: list[Any]) -> Any:
        options = branches(schemas, self._definitions)
        types = _types(options)
        if isinstance(value, str) and types and "string" not in types:
            value = _from_text(value, types)
        if isinstance(value, float) and not math.isfinite(value):
            raise ToolError("invalid_arguments", f"{value} is not a number that can be sent.")
        if isinstance(value, float) and _was_rounded(value):
            message = f"A number near {value} has lost digits on its way here. Nothing was sent."
            raise ToolError("invalid_arguments", f"{message} Give it as a string.")
        if isinstance(value, float | Decimal):
            wants_integer = "integer" in types and "number" not in types
            return int(Decimal(str(value))) if wants_integer and value == int(value) else value
        if isinstance(value, list):
            items = [option["items"] for option in options if "items" in option]
            return [self._convert(item, items) for item in value]
        if isinstance(value, dict):
            return {key: self._convert(item, _field(options, key)) for key, item in value.items()}
        return value


def _types(options: list[Schema]) -> set[str]:
    return {name for option in options for name in stated_types(option)}


def _field(options: list[Schema], key: str) -> list[Any]:
    named = [option["properties"][key] for option in options if key in option.get("properties", ())]
    return named or [option.get("additionalProperties") for option in options]


def _was_rounded(number: float) -> bool:
    """Past 2**53 a double that uses all its digits stands for several numbers."""
    return abs(number) > MAX_SAFE_INTEGER and float(f"{number:.15g}") != number


def _holds_fraction(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_fraction, value.values()))
    if isinstance(value, list):
        return any(map(_holds_fraction, value))
    return isinstance(value, float | Decimal)


def _from_text(text: str, types: set[str]) -> Any:
    if types & {"number", "integer"} and (number := parse_number(text)) is not None:
        return number
    if types & {"object", "array"} and text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(text, parse_float=_bounded_decimal)
            return text if nests_too_deep(value) else value
    return text


def _bounded_decimal(text: str) -> int | Decimal:
    if (number := parse_number(text)) is None:
        raise ValueError(f"{text} is out of range")
    return number
