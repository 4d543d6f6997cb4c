"""ALTER TABLE: keys, defaults and columns that are added or changed later."""

from collections.abc import Mapping

from ....runtime.contract.backends.sql import Column
from .definitions import (
    Draft,
    existing_column,
    place_column,
    read_column,
    read_element,
    read_options,
    read_type,
)
from .tokens import Name, Tokens

_NOT_COLUMNS = ("PARTITION", "SUBPARTITION", "CONSTRAINT", "INDEX", "KEY", "SYSTEM VERSIONING")
_OTHER_ACTIONS = ("OWNER", "ENABLE", "DISABLE", "SET", "WITH", "CHECK", "NOCHECK")


def alter_table(tokens: Tokens, draft: Draft, types: Mapping[str, Column]) -> None:
    tokens.accept("WITH CHECK", "WITH NOCHECK")
    action = None
    for item in tokens.items():
        # SQL Server says ADD once for a whole list.
        repeated = action if item.dialect == "tsql" and not item.at(*_OTHER_ACTIONS) else None
        action = item.accept("ADD", "MODIFY", "CHANGE", "ALTER", "DROP", "RENAME") or repeated
        if action is None:
            if item.accept("COMMENT =", "COMMENT"):
                draft.relation.comment = item.text()
            continue
        if action == "DROP" and item.accept("CONSTRAINT", "CHECK"):
            item.accept("IF EXISTS")
            _drop_check(item.name().text.casefold(), draft)
            continue
        item.accept("COLUMN")
        optional = item.accept("IF NOT EXISTS", "IF EXISTS")
        for part in item.group().items() if item.at("(") else [item]:
            if action == "ADD" and not part.at("PARTITION", "SUBPARTITION", "SYSTEM VERSIONING"):
                read_element(part, draft, types)
            elif action == "DROP" and part.at("PRIMARY KEY"):
                draft.relation.key = ()
            elif not part.at(*_NOT_COLUMNS, "PRIMARY KEY", "FOREIGN KEY", "CHECK", "UNIQUE"):
                name = Tokens([part.peek()], part.dialect).name()
                if not optional or draft.relation.find(name.text):
                    _change_column(action, part, existing_column(draft, name), draft, types)


def _drop_check(name: str, draft: Draft) -> None:
    """The database names those that the script does not, so an unknown name may be any of them."""
    dropped = name if any(known == name for known, _ in draft.checks) else ""
    draft.checks = [check for check in draft.checks if check[0] != dropped]


def _change_column(
    action: str, tokens: Tokens, column: Column, draft: Draft, types: Mapping[str, Column]
) -> None:
    columns = draft.relation.columns
    redefines = action in ("MODIFY", "CHANGE") and tokens.dialect == "mysql"
    if action == "CHANGE" or not redefines:
        tokens.name()
    if redefines:
        changed = read_column(tokens, draft, types)
        rename_column(column, Name(changed.name, changed.exact), draft)
        columns[columns.index(column)] = changed
        place_column(tokens, changed, draft)
    elif action == "DROP":
        columns.remove(column)
    elif action == "RENAME":
        tokens.accept("TO")
        rename_column(column, tokens.name(), draft)
    elif change := tokens.accept("SET DEFAULT", "DROP DEFAULT"):
        column.has_default = change == "SET DEFAULT"
    elif change := tokens.accept("SET NOT NULL", "DROP NOT NULL", "NULL"):
        column.nullable = change != "SET NOT NULL"
    elif tokens.accept("SET DATA TYPE", "TYPE") or not tokens.at("SET", "DROP", "RESET"):
        if not tokens.accept("ADD") and not tokens.at("NOT", "DEFAULT", "CONSTRAINT", "PRIMARY"):
            read_type(tokens, column, types)
        read_options(tokens, column, draft)


def rename_column(column: Column, name: Name, draft: Draft) -> None:
    key = draft.relation.key
    draft.relation.key = tuple(name.text if part == column.name else part for part in key)
    if column.name in draft.links:
        draft.links[name.text] = draft.links.pop(column.name)
    for words in draft.formulas.values():
        words += [name.text] if column.name in words else []
    if column.name in draft.formulas:
        draft.formulas[name.text] = draft.formulas.pop(column.name)
    column.name, column.exact = name
