"""What the functions under tools/ return: a request for a backend to prepare and send."""

from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from textwrap import dedent
from typing import Any, TypeAlias

import msgspec

Unset: TypeAlias = msgspec.UnsetType
UNSET = msgspec.UNSET
"""An argument that was not given. It is never sent, whereas None is null."""

Arguments = dict[str, Any]
"""Validated, and under the spec's own names. A number is an int, a float or a Decimal."""


def without_unset(values: Arguments) -> Arguments:
    return {name: value for name, value in values.items() if value is not UNSET}


@dataclass(frozen=True, slots=True)
class OpenObject:
    """A body that takes further fields beside those that it declares."""

    fields: Arguments
    others: Arguments | Unset


@dataclass(frozen=True, slots=True)
class Http:
    """Its dictionaries are keyed by the names that are sent."""

    method: str
    template: str
    """The path, with a `{name}` for each key of `path`."""
    _: KW_ONLY
    path: Arguments = field(default_factory=dict)
    query: Arguments = field(default_factory=dict)
    query_string: Any = UNSET
    """A value that is written as the whole query."""
    headers: Arguments = field(default_factory=dict)
    cookies: Arguments = field(default_factory=dict)
    body: Any = UNSET


@dataclass(frozen=True, slots=True)
class Soap:
    operation: str
    arguments: Arguments = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Table:
    table: str
    verb: str
    arguments: Arguments = field(default_factory=dict)


@lru_cache(maxsize=1024)
def unindented(sql: str) -> str:
    """A statement that starts on a line of its own loses the indentation of the code around it."""
    return dedent(sql).strip("\n") if sql.startswith("\n") else sql


@dataclass(slots=True)
class Query:
    """A statement from the overlay, with `:name` placeholders."""

    sql: str
    arguments: Arguments = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.sql = unindented(self.sql)


@dataclass(frozen=True, slots=True)
class FreeQuery:
    """A read-only statement that the model wrote."""

    arguments: Arguments


@dataclass(frozen=True, slots=True)
class DescribeTables:
    arguments: Arguments = field(default_factory=dict)
