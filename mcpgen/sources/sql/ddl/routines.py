"""The signatures of a script's stored procedures and functions. Only `init` asks for them."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from ....runtime.contract.backends.sql import Column, Dialect, Kind
from .definitions import read_type
from .splitter import DEFINER, Statement
from .tokens import Name, Tokens, Unreadable

ABOUT_ROUTINE = re.compile(
    rf"(?:CREATE (?:OR \w+ )?(?:(?:NON)?EDITIONABLE |{DEFINER})?|DROP |COMMENT ON )"
    r"(?:PROC|PROCEDURE|FUNCTION) "
)
_KINDS = ("PROC", "PROCEDURE", "FUNCTION")
_MODES = ("IN OUT", "INOUT", "IN", "OUT", "VARIADIC")
_AFTER_TYPE = ("DEFAULT", ": =", "=", "OUTPUT", "OUT", "READONLY")
# PostgreSQL lets a parameter go unnamed, and these types have a second word.
_LONG_TYPES = (
    "DOUBLE PRECISION",
    "CHARACTER VARYING",
    "BIT VARYING",
    "TIMESTAMP WITH",
    "TIMESTAMP WITHOUT",
    "TIME WITH",
    "TIME WITHOUT",
)


@dataclass(frozen=True)
class Parameter:
    name: str
    """Empty if it has none."""
    mode: str
    """`IN`, `OUT`, `INOUT` or `VARIADIC`."""
    type: str
    """As the script spells it."""
    kind: Kind


@dataclass
class Routine:
    name: str
    schema: Name | None
    spelling: str
    """Its name as SQL can call it, with the script's own quotes and qualifiers."""
    is_function: bool
    parameters: list[Parameter] = field(default_factory=list)
    returns: str = ""
    """The first word of a function's result type, in upper case, without SETOF."""
    comment: str = ""


@dataclass(frozen=True)
class RoutineStatement:
    statement: Statement
    schema: Name | None
    """The one that was current."""


def read_routines(
    statements: list[RoutineStatement], dialect: Dialect, types: dict[str, Column]
) -> list[Routine]:
    """Those that the script leaves behind."""
    found: dict[int, Routine] = {}
    numbers: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for number, each in enumerate(statements):
        tokens = Tokens.of(each.statement.text, dialect)
        verb = tokens.peek().keyword
        with suppress(Unreadable):
            routine = _signature(tokens, each.schema, types)
            has_list = "(" in each.statement.text
            by_types = dialect == "postgres" and has_list  # Only there can a name repeat.
            same = numbers[_key(routine, by_types)]
            if verb == "COMMENT":
                if tokens.accept("IS") and not tokens.at("NULL"):
                    comment = tokens.text()
                    for old in same & found.keys():
                        found[old].comment = comment
                continue
            while same:
                found.pop(same.pop(), None)
            if verb == "CREATE":
                _read_traits(tokens, routine)
                found[number] = routine
                for key in (_key(routine, by_types=True), _key(routine, by_types=False)):
                    numbers[key].add(number)
    return [each for each in found.values() if each.returns not in ("TRIGGER", "EVENT_TRIGGER")]


def _key(routine: Routine, by_types: bool) -> tuple[str, ...]:
    schema = routine.schema.text if routine.schema else ""
    inputs = [each.type.lower() for each in routine.parameters if by_types and each.mode != "OUT"]
    place = "" if schema in ("public", "dbo") else schema
    return (place, routine.name.casefold(), "()" * by_types, *inputs)


def _signature(tokens: Tokens, current: Name | None, types: dict[str, Column]) -> Routine:
    is_function = tokens.seek(*_KINDS) == "FUNCTION"
    tokens.accept("IF NOT EXISTS", "IF EXISTS")
    before = tokens.rest
    path = tokens.path()
    spelling = Tokens(before[: len(before) - len(tokens.rest)], tokens.dialect).spelling()
    if current and len(path) == 1:
        quote = "`" if tokens.dialect == "mysql" else '"'
        is_plain = not current.exact and current.text.isidentifier()
        quoted = f"{quote}{current.text.replace(quote, quote * 2)}{quote}"
        spelling = f"{current.text if is_plain else quoted}.{spelling}"
    routine = Routine(path[-1].text, path[-2] if path[1:] else current, spelling, is_function)
    if tokens.at("("):
        routine.parameters = [_parameter(item, types) for item in tokens.group().items()]
    elif tokens.dialect == "tsql":
        routine.parameters = [_parameter(item, types) for item in _bare_list(tokens).items()]
    return routine


def _bare_list(tokens: Tokens) -> Tokens:
    """SQL Server needs no parentheses, and allows AS between a name and its type."""
    rest = tokens.rest
    for index, token in enumerate(rest):
        follows_name = index > 0 and rest[index - 1].text.startswith("@")
        if token.keyword in ("AS", "WITH", "FOR") and not follows_name:
            return Tokens(rest[:index], tokens.dialect)
    return Tokens([], tokens.dialect)


def _parameter(tokens: Tokens, types: dict[str, Column]) -> Parameter:
    mode = tokens.accept(*_MODES)
    second = tokens.peek(1)
    is_named = second.kind in ("word", "quoted") and second.keyword != "DEFAULT"
    name = tokens.name().text if is_named and not tokens.at(*_LONG_TYPES) else ""
    mode = tokens.accept(*_MODES) or mode or "IN"
    tokens.accept("NOCOPY", "AS")
    rest = tokens.rest
    while tokens and not tokens.at(*_AFTER_TYPE):
        tokens.skip()
    declared = Tokens(rest[: len(rest) - len(tokens.rest)], tokens.dialect)
    if tokens.seek("OUTPUT", "OUT"):
        mode = "OUT"
    spelling, column = declared.spelling(), Column(name=name)
    read_type(declared, column, types)
    return Parameter(name, mode.replace(" ", ""), spelling, column.kind)


def _read_traits(tokens: Tokens, routine: Routine) -> None:
    if routine.is_function and tokens.accept("RETURNS", "RETURN"):
        tokens.accept("SETOF")
        # SQL Server names the table that a function fills.
        is_table = tokens.peek().text.startswith("@")
        routine.returns = "TABLE" if is_table else tokens.peek().text.strip('"').upper()
    is_commented = tokens.dialect == "mysql" and tokens.seek("COMMENT", "BEGIN") == "COMMENT"
    if is_commented and tokens.peek().kind == "string":
        routine.comment = tokens.text()
