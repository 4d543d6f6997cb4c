"""Comments on tables and columns: COMMENT ON, and SQL Server's extended properties."""

from typing import NamedTuple

from .definitions import Draft, existing_column
from .tokens import Name, Tokens, Unreadable

_PROPERTY_ARGUMENTS = ["@NAME", "@VALUE"] + [
    f"@LEVEL{level}{part}" for level in range(3) for part in ("TYPE", "NAME")
]


class Note(NamedTuple):
    table: list[Name]
    column: Name | None
    text: str

    def add_to(self, draft: Draft) -> None:
        if self.column is None:
            draft.relation.comment = self.text
        elif draft.query:
            draft.comments[self.column.text] = self.text
        else:
            existing_column(draft, self.column).comment = self.text


def read_comment(tokens: Tokens) -> Note | None:
    """What follows COMMENT ON."""
    what = tokens.accept("TABLE", "VIEW", "MATERIALIZED VIEW", "FOREIGN TABLE", "COLUMN")
    if what is None:
        return None
    path = tokens.path()
    column = path.pop() if what == "COLUMN" and len(path) > 1 else None
    if not tokens.accept("IS") or not (tokens.at("NULL") or tokens.peek().kind == "string"):
        raise Unreadable("the comment is not a string")
    return Note(path, column, "" if tokens.at("NULL") else tokens.text())


def read_extended_property(tokens: Tokens) -> Note | None:
    given = procedure_arguments(tokens, _PROPERTY_ARGUMENTS)
    level = given.get("@LEVEL2TYPE", "NULL").upper()
    is_description = given.get("@NAME", "").lower() == "ms_description"
    if not is_description or "@LEVEL1NAME" not in given or level not in ("COLUMN", "NULL"):
        return None
    path = [Name(given.get("@LEVEL0NAME", "")), Name(given["@LEVEL1NAME"])]
    column = Name(given.get("@LEVEL2NAME", "")) if level == "COLUMN" else None
    return Note(path, column, given.get("@VALUE", ""))


def procedure_arguments(tokens: Tokens, names: list[str]) -> dict[str, str]:
    """The arguments of an EXEC, given by position or by name."""
    tokens.accept("EXEC", "EXECUTE")
    tokens.path()
    given: dict[str, str] = {}
    for name, item in zip(names, tokens.items(), strict=False):
        if item.peek(1).keyword == "=":
            name = item.take().keyword
            item.take()
        given[name] = item.text()
    return given
