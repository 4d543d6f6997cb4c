"""The operation for SQL that the model writes, and what a model must know to write it."""

from ...model import Operation, RequestCode, RiskGuess
from ...runtime.contract.backends.sql import Catalog, Dialect
from ..context import SourceContext
from .operations import object_schema

_PRODUCTS: dict[Dialect, str] = {
    "postgres": "PostgreSQL",
    "mysql": "MySQL",
    "oracle": "Oracle",
    "tsql": "SQL Server",
    "sqlite": "SQLite",
}
_MONTHS: dict[Dialect, str] = {
    "postgres": "to_char(d, 'YYYY-MM')",
    "mysql": "date_format(d, '%Y-%m')",
    "oracle": "to_char(d, 'YYYY-MM')",
    "tsql": "convert(char(7), d, 126)",
    "sqlite": "strftime('%Y-%m', d)",
}
_ESTIMATING: tuple[Dialect, ...] = ("postgres", "mysql")
# With the rest of the description, this stays under what providers accept.
_TABLES_CHARS = 520


def free_query_operation(context: SourceContext, catalog: Catalog, dialect: Dialect) -> Operation:
    if context.config.max_examined_rows and dialect not in _ESTIMATING:
        context.diagnostics.warn(
            "no-estimate",
            f"`max_examined_rows` is not enforced on {_PRODUCTS[dialect]}, "
            "for which the server reads no estimate",
            context.locate("max_examined_rows"),
            "remove it; `limits.timeout` stops a query that runs too long",
        )
    sentences = [
        "Joins, CTEs, window functions and built-in functions work.",
        f"A date's month is {_MONTHS[dialect]}.",
        'For columns, keys and what codes mean, describe the tables first; "*" gives all.',
        "" if context.roles_limit_tables else _tables(catalog),
    ]
    sql = {"type": "string", "minLength": 1, "maxLength": 20_000, "examples": ["SELECT 1"]}
    return Operation(
        key="free_query",
        name="free_query",
        group="database",
        summary=f"Runs one read-only {_PRODUCTS[dialect]} SELECT, for joins and totals.",
        description=" ".join(filter(None, sentences)),
        guess=RiskGuess("read", "its SQL is checked and runs read-only"),
        schema=object_schema({"sql": sql}, ["sql"]),
        request=RequestCode("FreeQuery"),
    )


def _tables(catalog: Catalog) -> str:
    """All tables with their columns, or else all their names, or else nothing."""
    tables = {key: table for key, table in catalog.items() if table.queryable}
    whole = (f"{key}({', '.join(c.name for c in table.visible)})" for key, table in tables.items())
    fitting = (text for text in map(", ".join, (whole, tables)) if 0 < len(text) <= _TABLES_CHARS)
    return next((f"Tables: {text}." for text in fitting), "")
