"""Where sqlglot would write SQL that means something else, or that the database lacks."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError

from ....contract.backends.sql import Dialect


def _as_typed(name: str, arguments: list[exp.Expr]) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=arguments)


def _date_name(arguments: list[exp.Expr]) -> exp.Expr:
    if not (arguments and re.fullmatch(r"\w+", arguments[0].name)):
        raise ParseError("DATENAME takes the name of a date's part")
    return _as_typed("DATENAME", [exp.var(arguments[0].name), *arguments[1:]])


_FUNCTIONS: dict[Dialect, dict[str, Callable[[list[exp.Expr]], exp.Expr]]] = {
    "postgres": {"DATE_BIN": partial(_as_typed, "DATE_BIN")},  # Its origin would lose its quotes.
    "sqlite": {"MOD": partial(_as_typed, "MOD")},  # `%` drops the fractions.
    "tsql": {"DATENAME": _date_name},  # FORMAT knows no quarters or weeks.
}


def parse(sql: str, dialect: Dialect) -> list[exp.Expr | None]:
    language = sqlglot.Dialect.get_or_raise(dialect)
    # It counts the nodes of each attempt, and on some texts it backtracks without end.
    parser: Any = language.parser(max_nodes=10_000 + 20 * len(sql))
    parser.FUNCTIONS = parser.FUNCTIONS | _FUNCTIONS.get(dialect, {})
    return list(parser.parse(language.tokenize(sql), sql))


def respell_regexp(tree: exp.Expr) -> None:
    """sqlglot writes `a REGEXP b` as REGEXP_LIKE, which MariaDB lacks."""
    for node in list(tree.find_all(exp.RegexpLike)):
        if not node.args.get("flag"):
            place = exp.Anonymous(this="REGEXP_INSTR", expressions=[node.this, node.expression])
            node.replace(exp.Paren(this=exp.GT(this=place, expression=exp.Literal.number(0))))


def with_minus(sql: str) -> str:
    """sqlglot writes MINUS as EXCEPT, which Oracle has only since 21c."""
    for token in reversed(sqlglot.tokenize(sql, "oracle")):
        if token.token_type is TokenType.EXCEPT:
            sql = f"{sql[:token.start]}MINUS{sql[token.end + 1:]}"
    return sql
