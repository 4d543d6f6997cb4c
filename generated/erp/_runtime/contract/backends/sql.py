"""A SQL source's tables and named queries, as the build hands them to the server."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Literal

import msgspec

from ..base import Record

Dialect = Literal["postgres", "mysql", "oracle", "tsql", "sqlite"]
Kind = Literal[
    "integer",
    "decimal",
    "float",
    "boolean",
    "text",
    "date",
    "time",
    "datetime",
    "zoned",
    "uuid",
    "binary",
    "json",
    "array",
    "opaque",
    "unknown",
]
"""`zoned` has a UTC offset. `opaque` cannot be compared. `unknown` is left to the database."""

TABLES_FILE = "tables.json"
SEED_FILE = "seed.sql"
OPERATORS = ("eq", "ne", "gt", "gte", "lt", "lte", "in", "not_in", "contains", "starts_with")
NUMBERS: tuple[Kind, ...] = ("integer", "decimal", "float")
ANY_OF, EXPECT = "any_of", "expect"
"""A key of `where` and an argument of `update`, unless a column has that name."""
TOTALS = ("group_by", "sum", "avg", "min", "max")
TOTALS_ORDER = ("order_by", "limit")
BY_GROUP = ", or totals them by group"
"""The arguments of `count` beside `where`, and what its summary says of them."""
WHERE_FORMS = (
    "column: value, or column: {op: value} with ne gt gte lt lte in not_in contains starts_with. "
    "null is IS NULL; ne and not_in skip nulls."
)
_OF_TYPE = "type kind length scale single ticks collation item values large"


class Column(msgspec.Struct, omit_defaults=True, kw_only=True):
    name: str
    exact: bool = False
    """The name was quoted, so its letter case counts."""
    type: str = ""
    kind: Kind = "unknown"
    length: int | None = None
    scale: int | None = None
    """The digits that it keeps after the point, of a number or of a second."""
    single: bool = False
    """A float of four bytes."""
    ticks: int | None = None
    """The steps in a minute, of a time whose steps are not decimal."""
    collation: str = ""
    loose: bool = False
    """The build found values in it that are not of its kind, as SQLite allows."""
    item: Kind = "unknown"
    """The kind of an array's items."""
    values: tuple[str, ...] = ()
    """An enumeration's members."""
    large: bool = False
    """A LOB, which the database can neither sort nor test for equality."""
    nullable: bool = True
    has_default: bool = False
    identity: bool = False
    computed: bool = False
    """The database refuses a value for it."""
    references: tuple[str, str] | None = None
    comment: str = ""
    codes: dict[str, str] = {}
    """What each code stands for, from the overlay. Unlike `values`, it limits nothing."""
    note: str = ""
    """The overlay's description, codes and reference, as tool schemas word them."""
    hidden: bool = False
    masked: bool = False
    lookup: bool = False

    def take_type(self, other: "Column") -> None:
        for name in _OF_TYPE.split():
            setattr(self, name, getattr(other, name))

    @property
    def filterable(self) -> bool:
        plain = self.kind not in ("json", "array", "opaque")
        return plain and not self.hidden and (self.lookup or not self.masked)

    @property
    def sortable(self) -> bool:
        return self.filterable and not self.masked and not self.large


class Relation(msgspec.Struct, omit_defaults=True, kw_only=True):
    """A table or a view."""

    name: str
    exact: bool = False
    schema: str | None = None
    schema_exact: bool = False
    view: bool = False
    comment: str = ""
    columns: list[Column] = []
    key: tuple[str, ...] = ()
    described: bool = True
    """Whether `describe_tables` shows it."""
    queryable: bool = True
    """Whether `free_query` may read it."""

    @property
    def visible(self) -> list[Column]:
        return [column for column in self.columns if not column.hidden]

    @property
    def key_columns(self) -> list[Column]:
        return [column for name in self.key if (column := self.find(name))]

    @property
    def takes_expect(self) -> bool:
        return all(column.name != EXPECT for column in self.columns)

    def find(self, name: str) -> Column | None:
        for column in reversed(self.columns):
            if column.name == name:
                return column
        by_name = {column.name: column for column in self.columns}
        return by_name.get(spelling(name, by_name) or name)


class QueryParameter(Record, frozen=True, kw_only=True):
    kind: Kind
    default: Any = None
    value: Any = None
    """Always sent, unless it is None. It may hold `${VAR}` or be `{"caller": ...}`."""
    out: bool = False
    """Its value after the call is part of the result."""


class QueryStatement(Record, frozen=True, kw_only=True):
    """What the build found in one statement of a named query."""

    columns: list[Column] = []
    """What the statement's text says of its result's columns, which may be little."""
    shape: Literal["select", "call", "other"] = "other"
    columns_met: dict[str, tuple[str, str]] = {}
    """By a placeholder's number, the SQLite table and column whose form its value must take."""


class QueryStep(QueryStatement, frozen=True, kw_only=True):
    start: int
    end: int
    """Where it stands in the query's SQL."""
    expect_rows: int | None = None


class QueryBinding(QueryStatement, frozen=True, kw_only=True):
    """A named query's. The other tools of a SQL source need none."""

    params: dict[str, QueryParameter] = {}
    steps: list[QueryStep] = []


Catalog = dict[str, Relation]
"""By the name that tools use: `schema.table` only where a table's name repeats."""


def spelling(name: str, known: Iterable[str]) -> str | None:
    """The known name that equals `name`, or else the one that differs only in letter case."""
    alike = [other for other in known if other.casefold() == name.casefold()]
    if name in alike:
        return name
    return alike[0] if len(alike) == 1 else None


def tables_named(catalog: Catalog, name: str) -> list[str]:
    return [key for key, table in catalog.items() if table.name.casefold() == name.casefold()]


def find_table(catalog: Catalog, name: str, schema: str | None = None) -> str | None:
    """The key of the table that SQL would mean by `schema.name`."""
    found = tables_named(catalog, name)
    wanted = (schema.casefold(),) if schema else ("", "public", "dbo")
    in_schema = [key for key in found if (catalog[key].schema or "").casefold() in wanted]
    found = in_schema or [key for key in found if not (schema and catalog[key].schema)]
    if len(found) > 1:
        found = [key for key in found if catalog[key].name == name]
    return found[0] if len(found) == 1 else None


def suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
