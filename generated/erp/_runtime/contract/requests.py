"""What the functions under tools/ return: a request for a backend to prepare and send."""

from dataclasses import dataclass
from typing import Any

Arguments = dict[str, Any]
"""Validated, and under the spec's own names. A number is an int, a float or a Decimal."""


@dataclass(frozen=True, slots=True)
class Http:
    method: str
    path: str
    arguments: Arguments


@dataclass(frozen=True, slots=True)
class Soap:
    operation: str
    arguments: Arguments


@dataclass(frozen=True, slots=True)
class Table:
    table: str
    verb: str
    arguments: Arguments


@dataclass(frozen=True, slots=True)
class Query:
    """A statement from the overlay, with `:name` placeholders."""

    sql: str
    arguments: Arguments


@dataclass(frozen=True, slots=True)
class FreeQuery:
    """A read-only statement that the model wrote."""

    arguments: Arguments


@dataclass(frozen=True, slots=True)
class DescribeTables:
    arguments: Arguments
