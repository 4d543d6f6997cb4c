"""What stands between the parentheses of CREATE TABLE: columns and constraints."""

import re
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field

from ....runtime.contract.backends.sql import Column, Relation
from .grants import Grants
from .tokens import Name, Tokens, Unreadable, unquote
from .types import set_type

_AFTER_TYPE = """NOT NULL DEFAULT PRIMARY UNIQUE KEY REFERENCES FOREIGN CHECK CONSTRAINT COLLATE
    COMMENT AUTO_INCREMENT AUTOINCREMENT IDENTITY GENERATED AS ON CHARSET ENABLE DISABLE VISIBLE
    INVISIBLE ROWGUIDCOL SPARSE FILESTREAM MASKED ENCRYPT ENCRYPTED STORAGE COMPRESSION FIRST AFTER
    USING SORT INDEX"""
_ENDS_TYPE = (*_AFTER_TYPE.split(), "CHARACTER SET")
_CONSTRAINTS = (
    "PRIMARY KEY",
    "FOREIGN KEY",
    "UNIQUE",
    "CHECK",
    "EXCLUDE USING",
    "EXCLUDE (",
    "PERIOD FOR",
    "SUPPLEMENTAL LOG",
    "DEFAULT",
    "NOT NULL",
)
_PLACES = ("FIRST", "AFTER")
_INDEXES = {
    "mysql": ("KEY", "INDEX", "FULLTEXT", "SPATIAL", "VECTOR KEY", "VECTOR INDEX", "VECTOR ("),
    "tsql": ("INDEX",),
}


@dataclass(eq=False)
class Draft:
    """A table or view while its script is being read."""

    relation: Relation
    line: int
    links: dict[str, tuple[list[Name], str | None]] = field(default_factory=dict)
    """By column: the table that it refers to and, unless it is the key, the column there."""
    parents: list["Draft"] = field(default_factory=list)
    """The tables whose rows include this one's: it is their partition, or inherits from them."""
    query: str | None = None
    """The SELECT that gives a view, or CREATE TABLE AS, its columns."""
    formulas: dict[str, list[str]] = field(default_factory=dict)
    """By computed column: the words of its formula."""
    comments: dict[str, str] = field(default_factory=dict)
    """By column, for those that the query has yet to give."""
    checks: list[tuple[str, str]] = field(default_factory=list)
    """Each check constraint's name, which may be empty, and its condition."""
    grants: Grants | None = None
    """None if the script does not limit the account."""


def read_element(tokens: Tokens, draft: Draft, types: Mapping[str, Column]) -> None:
    """Reads a column or a table constraint. `types` holds the script's domains and enums."""
    named = tokens.accept("CONSTRAINT")
    name = tokens.name().text if named and not tokens.at(*_CONSTRAINTS) else ""
    if tokens.at("CHECK ("):
        _read_check(tokens, name, draft)
        return
    if named or tokens.at(*_CONSTRAINTS, *_INDEXES.get(tokens.dialect, ())):
        _read_constraint(tokens, draft)
        return
    column = read_column(tokens, draft, types)
    columns = draft.relation.columns
    names = [other.name for other in columns]
    if column.name in names:
        columns[names.index(column.name)] = column
    else:
        columns.append(column)
    place_column(tokens, column, draft)


def read_column(tokens: Tokens, draft: Draft, types: Mapping[str, Column]) -> Column:
    name = tokens.name()
    column = Column(name=name.text, exact=name.exact)
    read_type(tokens, column, types)
    read_options(tokens, column, draft)
    return column


def place_column(tokens: Tokens, column: Column, draft: Draft) -> None:
    """Follows MySQL's FIRST and AFTER, at which `read_options` stops."""
    if word := tokens.accept(*_PLACES):
        after = existing_column(draft, tokens.name()) if word == "AFTER" else None
        columns = draft.relation.columns
        columns.remove(column)
        columns.insert(columns.index(after) + 1 if after in columns and after else 0, column)


def read_type(tokens: Tokens, column: Column, types: Mapping[str, Column]) -> None:
    declared = schema = ""
    values: tuple[str, ...] = ()
    while tokens and not tokens.at(*_ENDS_TYPE):
        if tokens.at("(") and declared in ("enum", "set"):
            members = tuple(item.text() for item in tokens.group().items())
            values = members if declared == "enum" else ()
            continue
        if tokens.accept("."):
            schema, declared = declared, ""
            continue
        for token in _with_parentheses(tokens):
            spaced = re.match(r"[\w)]", declared[-1:]) and re.match(r"\w", token)
            declared += f" {token}" if spaced else token
    if (custom := types.get(f"{schema}.{declared}") or types.get(declared)) is None:
        custom = Column(name=column.name, values=values)
        set_type(custom, declared, tokens.dialect)
        if domain := types.get(declared.removesuffix("[]")):
            custom.scale = domain.scale
        column.computed |= custom.computed
        column.identity |= custom.identity
        column.nullable &= custom.nullable
    column.take_type(custom)


def read_options(tokens: Tokens, column: Column, draft: Draft) -> None:
    formula = None
    while tokens and not (tokens.dialect == "mysql" and tokens.at(*_PLACES)):
        if tokens.accept("NOT NULL"):
            column.nullable = False
        elif tokens.accept("PRIMARY KEY") or (tokens.dialect == "mysql" and tokens.accept("KEY")):
            draft.relation.key = (column.name,)
        elif tokens.accept("AUTO_INCREMENT", "AUTOINCREMENT", "AS IDENTITY"):
            column.identity = True
        elif tokens.accept("IDENTITY"):
            column.identity = column.computed = True
        elif tokens.accept("GENERATED ALWAYS", "AS"):
            column.computed = True
            formula = copy(tokens)
        elif tokens.accept("SET DEFAULT", "BY DEFAULT", "UNIQUE KEY"):
            pass  # Their second word means something else on its own.
        elif tokens.accept("DEFAULT"):
            column.has_default = not tokens.at("NULL")
        elif tokens.dialect == "sqlite" and tokens.accept("COLLATE"):
            column.collation = unquote(tokens.take(), tokens.dialect)
        elif tokens.at("CHECK ("):
            _read_check(tokens, "", draft)
        elif tokens.accept("CONSTRAINT", "COLLATE"):
            tokens.skip()
        elif tokens.accept("COMMENT"):
            column.comment = tokens.text()
        elif tokens.accept("REFERENCES"):
            _read_link(tokens, [column.name], draft)
        else:
            tokens.skip()
    if formula is not None:
        names = (token for token in formula.rest if token.kind in ("word", "quoted"))
        draft.formulas[column.name] = [unquote(token, tokens.dialect) for token in names]


def existing_column(draft: Draft, name: Name) -> Column:
    if column := draft.relation.find(name.text):
        return column
    raise Unreadable(f"{draft.relation.name} has no column {name.text!r}")


def _with_parentheses(tokens: Tokens) -> list[str]:
    if tokens.at("("):
        return ["(", *(token.text.lower() for token in tokens.group().rest), ")"]
    return [unquote(tokens.take(), tokens.dialect).lower()]


def _read_check(tokens: Tokens, name: str, draft: Draft) -> None:
    tokens.take()
    draft.checks.append((name.casefold(), tokens.group().spelling()))


def _read_constraint(tokens: Tokens, draft: Draft) -> None:
    kind = tokens.accept("PRIMARY KEY", "FOREIGN KEY", "DEFAULT")
    if kind == "DEFAULT" and tokens.seek("FOR"):
        existing_column(draft, tokens.name()).has_default = True
    while kind and tokens and not tokens.at("("):
        tokens.take()
    if not kind or not tokens:
        return
    names = [name.text for name in tokens.names()]
    if kind == "PRIMARY KEY":
        draft.relation.key = tuple(names)
    elif tokens.accept("REFERENCES"):
        _read_link(tokens, names, draft)


def _read_link(tokens: Tokens, names: list[str], draft: Draft) -> None:
    table = tokens.path()
    targets = [name.text for name in tokens.names()] if tokens.at("(") else []
    for index, name in enumerate(names):
        draft.links[name] = (table, targets[index] if index < len(targets) else None)
