"""Checks what the names in a model's SELECT can mean."""

import re

from sqlglot import exp
from sqlglot.errors import OptimizeError
from sqlglot.optimizer.qualify import qualify

from ....common.errors import ToolError
from ....common.sql.values import invalid
from ....contract.backends.sql import Catalog, Dialect, suggestion

_UNCHECKED: dict[type[exp.Expr], str] = {
    # PostgreSQL reads `(x).f` as the call f(x).
    exp.Dot: "a field selection or a qualified call",
    exp.Hint: "an optimizer hint",
    exp.ObjectIdentifier: "a cast to a catalogue type",
    exp.Parameter: "a variable",
    exp.SessionParameter: "a variable",
    exp.Placeholder: "a placeholder",
    exp.ByteString: "an escape string",
    exp.UnicodeString: "an escape string",
    exp.XMLTable: "XMLTABLE",
}
_PSEUDO_COLUMNS: dict[Dialect, set[str]] = {
    "oracle": {"rownum", "level", "sysdate", "systimestamp", "connect_by_isleaf"},
    "mysql": {"utc_date", "utc_time", "utc_timestamp"},
}
_FUNCTION_COLUMNS = {"key", "value", "type", "path", "fullkey", "ordinality"}
_TOTALS = (exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max)
_ROW_FUNCTIONS = (exp.Unnest, exp.Lateral, exp.Table)


def refuse_unchecked_syntax(tree: exp.Expr) -> None:
    """Refuses syntax that can reach beyond the tables in FROM."""
    for node in tree.walk():
        what = _UNCHECKED.get(type(node))
        if isinstance(node, exp.In) and node.args.get("field"):
            what = "IN without parentheses"  # In SQLite, that names a table.
        elif isinstance(node, exp.Table) and node.args.get("only"):
            what = "ONLY"  # The table's subquery would hold its children's rows all the same.
        elif isinstance(node, exp.DataType) and node.this == exp.DataType.Type.USERDEFINED:
            what = "a cast to a custom type"  # In PostgreSQL, each table is one.
        elif isinstance(node, exp.Identifier) and not node.quoted and "@" in node.name:
            what = "a database link"
        elif isinstance(node, exp.Var) and not re.fullmatch(r"[\w ]*", node.name):
            what = f"{node.name!r} in place of a keyword"
        if what:
            raise ToolError("forbidden", f"The statement uses {what}. Rewrite it without.")


def cte_for(table: exp.Table, dialect: Dialect) -> exp.CTE | None:
    """The CTE in scope that has this table's name."""
    if table.db:
        return None
    inner: exp.Expr = table
    while node := inner.parent:
        visible = []
        if isinstance(node, exp.With):
            recursive = node.args.get("recursive") or dialect not in ("postgres", "mysql")
            visible = node.expressions[: (inner.index or 0) + bool(recursive)]
        elif node.args.get("with_") and not isinstance(inner, exp.With):
            visible = node.args["with_"].expressions
        for cte in visible:
            if isinstance(cte, exp.CTE) and cte.alias.casefold() == table.name.casefold():
                return cte
        inner = node
    return None


def check_names(tree: exp.Expr, tables: Catalog, dialect: Dialect) -> None:
    """Each column must be a visible one or the query's own: some engines call a bare name."""
    columns = [column for table in tables.values() for column in table.columns]
    known = {column.name.casefold() for column in columns} | _PSEUDO_COLUMNS.get(dialect, set())
    known |= {alias.alias.casefold() for alias in tree.find_all(exp.Alias)}
    if dialect == "postgres":  # A total without an alias has its function's name: ORDER BY sum.
        known |= {total.key for total in tree.find_all(*_TOTALS)}
    function_columns: dict[str, set[str]] = {}
    for alias in tree.find_all(exp.TableAlias):
        names = {name.name.casefold() for name in (alias, *alias.columns)}
        known |= names
        if _is_function(alias.parent):
            shared = function_columns.get(alias.name.casefold(), names)
            function_columns[alias.name.casefold()] = names & shared
    sources = {node.alias_or_name.casefold() for node in tree.find_all(exp.Table)}
    sources |= {alias.name.casefold() for alias in tree.find_all(exp.TableAlias)}
    if any(map(_is_function, tree.find_all(*_ROW_FUNCTIONS))):
        known |= _FUNCTION_COLUMNS
    masked = {column.name.casefold() for column in columns if column.masked}
    for node in tree.find_all(exp.Column):
        name, qualifier = node.name.casefold(), node.table.casefold()
        if qualifier and qualifier not in sources:
            raise invalid(f"{node.table!r} is not a table or alias in FROM.")
        allowed = known if qualifier else known | sources
        if qualifier in function_columns:
            # In PostgreSQL, `f.g` on the rows of a function is the call g(f).
            allowed = (function_columns[qualifier] - {qualifier}) | _FUNCTION_COLUMNS
        if not node.is_star and name not in allowed:
            advice = suggestion(node.name, (column.name for column in columns))
            raise invalid(f"The tables have no column {node.name!r}.{advice}")
        if name in masked and not (isinstance(node.parent, exp.Select) and node.parent is tree):
            message = f"{node.name} is masked. It can only be selected, under its own name."
            raise ToolError("forbidden", message)
    if dialect == "oracle":
        _refuse_bare_calls(tree, tables)


def _is_function(source: exp.Expr | None) -> bool:
    if isinstance(source, exp.Table | exp.Lateral):
        return isinstance(source.this, exp.Func)
    return isinstance(source, exp.Unnest)


def _refuse_bare_calls(tree: exp.Expr, tables: Catalog) -> None:
    """Oracle calls a function named without parentheses, as in `SELECT f AS f FROM dual`."""
    copy = tree.copy()
    for identifier in copy.find_all(exp.Identifier):
        identifier.set("this", identifier.name.upper())
    for table in copy.find_all(exp.Table):
        table.set("db", None)
    schema: dict[str, object] = {
        f'"{table.name.upper()}"': {f'"{c.name.upper()}"': "unknown" for c in table.columns}
        for table in tables.values()
    }
    try:
        qualify(copy, dialect="oracle", schema={"DUAL": {"DUMMY": "unknown"}, **schema})
    except OptimizeError as error:
        raise invalid(f"{error}. Qualify each column with its table.") from None
