"""SQL as a syntax tree, within a limit on the parser's work."""

import logging

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...runtime.contract.backends.sql import Dialect

_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)

# sqlglot logs each statement that it cannot parse; the build reports those in its own words.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


def parse_sql(sql: str, dialect: Dialect) -> exp.Expr | None:
    """None if it cannot be parsed."""
    # Each further join without ON doubles the parser's attempts, whose nodes all count.
    most_nodes = 20_000 + 5 * len(sql)
    try:
        tree = sqlglot.parse_one(sql, read=dialect, max_nodes=most_nodes)
    except (SqlglotError, RecursionError):
        return None
    return None if any(map(_returns_rows_of_no_table, tree.find_all(*_CHANGES))) else tree


def _returns_rows_of_no_table(change: exp.Expr) -> bool:
    """sqlglot accepts `DELETE x RETURNING y`."""
    return bool(change.args.get("returning")) and not (change.this and change.this.find(exp.Table))
