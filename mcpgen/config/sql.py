"""Keys that only a SQL source takes."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from ..runtime.contract.backends.sql import OPERATORS, Dialect
from .base import InputFile, LiteralValue, Mark, Section, Texts
from .columns import ColumnConfig

_Scalar = Literal["string", "integer", "number", "boolean", "date", "datetime"]


def _check_value(value: Any) -> Any:
    from_caller = isinstance(value, dict) and isinstance(value.get("caller"), str)
    if isinstance(value, dict) and not (from_caller and len(value) == 1):
        raise ValueError("a value is plain, or the caller's: {caller: user}, {caller: claims.org}")
    return value


def _check_condition(condition: Any) -> Any:
    if isinstance(condition, list):
        raise ValueError("to allow several values, write {in: [...]}")
    if not isinstance(condition, dict) or "caller" in condition:
        return _check_value(condition)
    if not condition or not set(condition) <= set(OPERATORS):
        raise ValueError(f"a condition is a value or {{op: value}}, with {' '.join(OPERATORS)}")
    return {operator: _check_value(value) for operator, value in condition.items()}


def _from_sql(value: Any) -> Any:
    return {"sql": value} if isinstance(value, str) else value


Condition = Annotated[Any, AfterValidator(_check_condition)]


class TableConfig(Section):
    description: str | None = None
    """What the table holds. It replaces the DDL's comment."""
    hide: Annotated[Texts, Mark.ADDS_TO_BASE] = []
    """Columns that no tool can read, filter, sort or write."""
    where: Annotated[dict[str, Condition], Mark.TYPED_BY_SPEC] = {}
    """The rows that tools can reach. `{caller: user}` stands for a value of the caller's."""
    lookup: Texts = []
    """Masked columns that may be matched exactly."""
    key: Texts = []
    """Columns that identify a row, for a view or a table that declares no primary key."""
    columns: dict[str, ColumnConfig] = {}
    """What columns mean: a description, what codes stand for, and what they refer to."""


class QueryParam(Section):
    type: _Scalar | Literal["array", "cursor"] = "string"
    """An array fills `IN (:name)`. A cursor takes the rows of an Oracle procedure."""
    items: _Scalar = "string"
    """The type of an array's items."""
    description: str | None = None
    """What it means and what it looks like."""
    required: bool | None = None
    """True unless there is a default. An omitted parameter is NULL."""
    default: LiteralValue = None
    """Bound when the model omits the parameter."""
    example: LiteralValue = None
    """A value to show the model."""
    enum: list[Any] | None = Field(None, min_length=1)
    """The only values allowed."""
    pattern: str | None = None
    """A regular expression that the value must match."""
    minimum: int | float | None = None
    """The smallest value allowed."""
    maximum: int | float | None = None
    """The largest value allowed."""
    value: Annotated[LiteralValue, AfterValidator(_check_value)] = None
    """Always sent, and hidden from the model. It may hold ${VAR} or be `{caller: user}`."""
    out: bool = False
    """Marks an OUT parameter of an Oracle or MySQL procedure. Its value is in the result."""
    inout: bool = False
    """Marks an INOUT parameter of a MySQL procedure, which is both given and in the result."""


class StepConfig(Section):
    sql: str
    """One SELECT, INSERT, UPDATE, DELETE or MERGE, with `:name` placeholders."""
    expect_rows: NonNegativeInt | None = None
    """The number of rows that it must change or return, or else no step takes effect."""


class QueryConfig(Section):
    sql: str | None = None
    """One statement, with `:name` placeholders."""
    steps: list[StepConfig] = []
    """In place of `sql`: statements that run in one transaction."""
    description: str = ""
    """What the tool returns or changes."""
    params: Annotated[dict[str, QueryParam], Mark.TYPED_BY_SPEC] = {}
    """One entry for each `:name` in the SQL."""

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if (self.sql is None) == (not self.steps):
            raise ValueError("a query takes either `sql` or `steps`")
        return self

    @property
    def statements(self) -> list[str]:
        return [step.sql for step in self.steps] if self.sql is None else [self.sql]


class SqlOptions(Section):
    sql: InputFile = None
    """A DDL script or a SQLite database file."""
    dialect: Dialect | None = None
    """The script's dialect; by default recognised from its content."""
    seed: Annotated[str | None, Mark.PATH] = None
    """SQLite only: a script of rows. The database is made once, in the state directory."""
    tables: dict[str, TableConfig] = {}
    """Configures tables and views. `include` and `exclude` select them."""
    queries: dict[
        str,
        Annotated[
            QueryConfig, BeforeValidator(_from_sql, json_schema_input_type=QueryConfig | str)
        ],
    ] = {}
    """Statements of your own, each of which becomes a tool."""
    free_query: bool = False
    """Adds a tool for read-only SQL that the model writes."""
    max_examined_rows: PositiveInt | None = None
    """`free_query` refuses SQL for which the database's planner expects to handle more rows."""
    null_as_empty: bool = False
    """Shows NULL in a text column as "", which is how Oracle stores an empty string."""
    max_rows: PositiveInt = 10_000
    """The most rows fetched for a query, or for a table without a key."""
