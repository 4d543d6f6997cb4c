"""Checks SQL that a model wrote, and writes it anew.

What runs is written anew from the checked syntax tree, and in it each table is replaced by a
subquery of the columns and rows that the overlay allows. So `*` and whole-row references cannot
reach the others either.
"""

import re
import secrets
from typing import NamedTuple

import msgspec
from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError, UnsupportedError

from ....common.errors import ToolError
from ....common.sql.lineage import outputs
from ....common.sql.read_only import why_not_read_only
from ....common.sql.values import invalid
from ....contract.backends.sql import Catalog, Column, Dialect, Relation, find_table, suggestion
from ..plans import Context
from .grouping import fixed_columns, group_by_whole_rows
from .names import check_names, cte_for, refuse_unchecked_syntax
from .spelling import parse, respell_regexp, with_minus

_MAX_ROUNDS = 4


class Reference(NamedTuple):
    """Where a table's subquery goes."""

    key: str


class Rewritten(NamedTuple):
    """It holds no value of the caller's filters."""

    pieces: list[str | Reference]
    expected: list[Column]
    fixed: dict[str, set[str]]
    """The `fixed_columns` of each table that it reads, on which its GROUP BY may rely."""


def rewrite(sql: str, context: Context) -> Rewritten:
    try:
        return _rewrite(sql, context)
    except ParseError as error:
        found = error.errors[0] if error.errors else {}
        place = f" near {found['highlight']!r} on line {found['line']}" if found else ""
        raise invalid(f"The SQL cannot be parsed{place}. Correct it, or simplify it.") from None
    except UnsupportedError as error:
        raise invalid(f"This database's SQL differs: {error}. Write it another way.") from None
    except (SqlglotError, RecursionError):
        raise invalid("The SQL cannot be checked. Check its quotes, or simplify it.") from None


def _rewrite(sql: str, context: Context) -> Rewritten:
    dialect = context.engine.name
    tree = _stable_tree(sql, dialect)
    catalog = {key: table for key, table in context.catalog.items() if table.queryable}
    references = [
        (node, cte_for(node, dialect))
        for node in tree.find_all(exp.Table)
        if not isinstance(node.this, exp.Func) and not _is_dual(node, dialect)
    ]
    tables = [(node, _key(node, catalog)) for node, cte in references if cte is None]
    visible = {key: _visible_part(key, catalog) for _, key in tables}
    check_names(tree, visible, dialect)
    expected = [
        (
            Column(name=o.name, kind=o.column.kind, scale=o.column.scale)
            if o.column
            else Column(name=o.name)
        )
        for o in outputs(tree, visible)
    ]

    if dialect == "postgres":
        group_by_whole_rows(tree, {id(node): key for node, key in tables}, context)

    # With CTEs renamed too, no name of the model's choosing can stand for a table.
    renamed = {id(cte): f"cte_{i}" for i, cte in enumerate(tree.find_all(exp.CTE), 1)}
    for node, cte in references:
        if cte is not None:
            _replace(node, renamed[id(cte)])
    for cte in tree.find_all(exp.CTE):
        cte.args["alias"].set("this", exp.to_identifier(renamed[id(cte)]))
    marker = f"t{secrets.token_hex(8)}"
    for index, (node, _) in enumerate(tables):
        _replace(node, f"{marker}_{index}")
    for column in tree.find_all(exp.Column):
        column.set("db", None)  # `sales.orders.id`: the subquery has no schema.
    if dialect == "mysql":
        respell_regexp(tree)

    text = _written(tree, dialect)
    if dialect == "oracle":
        text = with_minus(text)
    if dialect == "tsql" and "%(" in text:  # pymssql would fill in a value there.
        raise invalid("Write '%' + '(' in place of '%('.")
    pieces = [
        Reference(tables[int(piece)][1]) if index % 2 else piece
        for index, piece in enumerate(re.split(rf"\[?{marker}_(\d+)\]?", text))
    ]
    return Rewritten(pieces, expected, {key: fixed_columns(key, context) for key in visible})


def _stable_tree(sql: str, dialect: Dialect) -> exp.Expr:
    """A tree whose text parses to the same tree.

    sqlglot writes some strings, such as a date's unit, without their quotes. What they would turn
    into must be checked too.
    """
    for _ in range(_MAX_ROUNDS):
        tree = _parse(sql, dialect)
        if (written := _written(tree, dialect)) == sql:
            return tree
        sql = written
    raise SqlglotError


def _written(tree: exp.Expr, dialect: Dialect) -> str:
    # SQL Server needs no semicolon: there, a bare word such as DELETE starts a statement.
    quoted = dialect == "tsql"
    return tree.sql(dialect, comments=False, identify=quoted, unsupported_level=ErrorLevel.RAISE)


def _parse(sql: str, dialect: Dialect) -> exp.Expr:
    trees = [
        tree
        for tree in parse(sql, dialect)
        if tree is not None and not isinstance(tree, exp.Semicolon)
    ]
    if not trees:
        raise invalid("Give one SELECT statement.")
    cause = why_not_read_only(trees[0], dialect) if len(trees) == 1 else "is followed by another"
    if cause:
        raise ToolError("forbidden", f"The statement {cause}. Send one SELECT that only reads.")
    refuse_unchecked_syntax(trees[0])
    return trees[0]


def _is_dual(node: exp.Table, dialect: Dialect) -> bool:
    plain = isinstance(node.this, exp.Identifier) and not node.this.quoted and not node.db
    return dialect in ("oracle", "mysql") and plain and node.name.lower() == "dual"


def _key(node: exp.Table, catalog: Catalog) -> str:
    plain = isinstance(node.this, exp.Identifier) and not node.catalog
    key = find_table(catalog, node.name, node.db) if plain else None
    if key is None:
        advice = suggestion(node.name, catalog) or " Describe the tables to see which there are."
        raise ToolError("forbidden", f"{node.name!r} is no table that this tool reads.{advice}")
    return key


def _visible_part(key: str, catalog: Catalog) -> Relation:
    return msgspec.structs.replace(catalog[key], columns=catalog[key].visible)


def _replace(node: exp.Table, name: str) -> None:
    if not node.alias:
        node.set("alias", exp.TableAlias(this=node.this.copy()))
    node.set("this", exp.to_identifier(name))
    for part in ("db", "hints", "indexed"):
        node.set(part, None)
