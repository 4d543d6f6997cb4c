"""Follows a script's statements and keeps the tables and views that they leave behind.

Real dumps are full of storage clauses that no general parser knows, so this reads the parts that
matter from tokens and passes over the rest.
"""

import copy
import re
from pathlib import Path

from ....diagnostics import Diagnostics, Location
from ....model import Skipped
from ....runtime.contract.backends.sql import Column, Dialect, Relation
from .alterations import alter_table, rename_column
from .definitions import Draft, existing_column, read_element, read_type
from .grants import is_for_account, read_grants
from .notes import Note, procedure_arguments, read_comment, read_extended_property
from .routines import ABOUT_ROUTINE, RoutineStatement
from .scripts import statements_in
from .splitter import DEFINER, Statement
from .tokens import Name, Tokens, Unreadable, next_token, unquote

_CREATE = re.compile(
    r"(?:CREATE|ALTER(?= (?:ALGORITHM|DEFINER|SQL|VIEW) )) "
    rf"(?P<words>(?:OR \w+ |ALGORITHM = \w+ |{DEFINER}|SQL SECURITY \w+ |(?:GLOBAL|LOCAL|PRIVATE"
    r"|TEMP|TEMPORARY|UNLOGGED|FOREIGN|EXTERNAL|VIRTUAL|MATERIALIZED|RECURSIVE|NO|FORCE|NOFORCE"
    r"|\w*EDITION\w+|SHARDED|DUPLICATED|IMMUTABLE|BLOCKCHAIN) )*)(?P<what>TABLE|VIEW) (?!LOG ON )"
)
_EMBEDDED = re.compile(r"(?i)\bcreate\s+(?:\w+\s+){0,4}(?:table|view)\s")
_WRAPPERS = ("DO ", "BEGIN ", "DECLARE ", "EXEC ", "EXECUTE ")
_MAX_DEPTH = 10


class Script:
    def __init__(self, path: Path, dialect: Dialect, diagnostics: Diagnostics) -> None:
        self.path = path
        self.dialect: Dialect = dialect
        self.skipped: list[Skipped] = []
        self.types: dict[str, Column] = {}
        self.routine_statements: list[RoutineStatement] = []
        self._by_name: dict[str, list[Draft]] = {}
        self._diagnostics = diagnostics
        self._schema: Name | None = None
        self._several_databases = False
        self._depth = 0

    @property
    def drafts(self) -> list[Draft]:
        return [draft for drafts in self._by_name.values() for draft in drafts]

    def read(self, statements: list[Statement]) -> None:
        # With one database, the URL says which; with several, each table keeps its own.
        used = {each.text for each in statements if each.head.startswith("USE ")}
        self._several_databases = self.dialect == "mysql" and len(used) > 1
        for statement in statements:
            if statement.head.startswith(("INSERT ", "REPLACE ", "COPY ")):
                continue
            tokens = Tokens.of(statement.text, self.dialect)
            try:
                self._follow(statement, tokens)
            except Unreadable as error:
                message = f"a statement was passed over: {error}"
                self.warn("unread-statement", message, statement.line, "check its syntax")

    def find(self, path: list[Name]) -> Draft | None:
        name, schema = path[-1], path[-2] if len(path) > 1 else self._schema
        found = self._by_name.get(name.text.casefold(), [])
        wanted = schema.text.casefold() if schema else ""
        same = [draft for draft in found if (draft.relation.schema or "").casefold() == wanted]
        found = same or [draft for draft in found if len(path) == 1 or not draft.relation.schema]
        found = [draft for draft in found if draft.relation.name == name.text] or found
        return found[0] if found else None

    def skip(self, name: str, reason: str, line: int) -> None:
        self.skipped.append(Skipped(name, reason, Location(self.path, line)))
        fix = f"check the statement, or set `dialect` on the source if it is not {self.dialect}"
        self.warn("unread-table", f"{name} was skipped: {reason}", line, fix)

    def warn(self, code: str, message: str, line: int, fix: str) -> None:
        self._diagnostics.warn(code, message, Location(self.path, line), fix)

    def _remove(self, draft: Draft) -> None:
        self._by_name[draft.relation.name.casefold()].remove(draft)

    def _follow(self, statement: Statement, tokens: Tokens) -> None:
        create = _CREATE.match(statement.head)
        # ALTER VIEW gives a new query in these two. In the others, it sets an owner or an option.
        if create and (statement.head.startswith("CREATE") or self.dialect in ("mysql", "tsql")):
            tokens.seek(create["what"])
            self._create(statement, tokens, create["what"] == "VIEW", create["words"].split())
        elif ABOUT_ROUTINE.match(statement.head):
            self.routine_statements.append(RoutineStatement(statement, self._schema))
        elif is_for_account(tokens):
            path, grants = read_grants(tokens)
            if draft := self.find(path):
                draft.grants = grants
        elif tokens.accept("ALTER TABLE"):
            while tokens.accept("IF EXISTS", "ONLY"):
                pass
            if draft := self.find(tokens.path()):
                self._alter(tokens, draft)
        elif tokens.accept("DROP TABLE", "DROP VIEW", "DROP MATERIALIZED VIEW"):
            tokens.accept("IF EXISTS")
            for item in tokens.items():
                if draft := self._twin(self._new_relation(item.path())):
                    self._remove(draft)
        elif tokens.accept("COMMENT ON"):
            self._note(read_comment(tokens))
        elif tokens.accept("RENAME TABLE", "RENAME"):
            for item in tokens.items():
                draft = self.find(item.path())
                if item.accept("TO"):
                    self._rename(draft, item.path())
        elif tokens.accept("CREATE DOMAIN", "CREATE TYPE"):
            self._define_type(tokens, domain=statement.head.startswith("CREATE DOMAIN"))
        elif tokens.accept("SET SEARCH_PATH", "ALTER SESSION SET CURRENT_SCHEMA"):
            tokens.accept("=", "TO")
            schema = tokens.name()
            self._schema = None if schema.text in ("public", "", "$user") else schema
        elif self._several_databases and tokens.accept("USE"):
            self._schema = tokens.name()
        elif "SP_ADDEXTENDEDPROPERTY" in statement.text[:80].upper():
            self._note(read_extended_property(tokens))
        elif re.match(r"(EXEC |EXECUTE )?(\S+ \. )?SP_RENAME ", statement.head):
            self._rename_by_procedure(tokens)
        elif statement.head.startswith(_WRAPPERS):
            self._read_embedded(statement, tokens)
        elif re.match(r"CREATE (?!PUBLICATION )(\w+ ){1,2}TABLE ", statement.head):
            self.skip(statement.head.lower(), "this kind of table is unknown", statement.line)

    def _new_relation(self, path: list[Name]) -> Relation:
        schema = (path[-2] if len(path) > 1 else self._schema) or Name("")
        return Relation(
            name=path[-1].text,
            exact=path[-1].exact,
            schema=(
                None if (self.dialect, schema.text) == ("sqlite", "main") else schema.text or None
            ),
            schema_exact=schema.exact,
        )

    def _twin(self, relation: Relation) -> Draft | None:
        """The table that already has this name."""
        for draft in self._by_name.get(relation.name.casefold(), []):
            other = draft.relation
            same_case = other.name == relation.name or self.dialect in ("sqlite", "tsql")
            if same_case and other.schema == relation.schema:
                return draft
        return None

    def _create(self, statement: Statement, tokens: Tokens, view: bool, words: list[str]) -> None:
        name = f"the table at line {statement.line}"
        try:
            keep_existing = tokens.accept("IF NOT EXISTS")
            draft = Draft(self._new_relation(tokens.path()), statement.line)
            name, draft.relation.view = draft.relation.name, view
            # Oracle's global temporary tables are permanent objects.
            temporary = {"TEMP", "TEMPORARY"} & set(words) and "GLOBAL" not in words
            if temporary or name.startswith(("#", "sqlite_")):
                return
            self._read_body(statement, tokens, draft)
        except Unreadable as error:
            self.skip(name, str(error), statement.line)
            return
        if twin := self._twin(draft.relation):
            if keep_existing:
                return
            self._remove(twin)
        self._by_name.setdefault(name.casefold(), []).append(draft)

    def _read_body(self, statement: Statement, tokens: Tokens, draft: Draft) -> None:
        relation = draft.relation
        if tokens.accept("PARTITION OF"):
            self._inherit(draft, tokens.path())
            relation.key = draft.parents[0].relation.key
        elif tokens.accept("LIKE"):
            self._copy(draft, tokens)
        elif tokens.accept("USING"):  # A SQLite virtual table: its other arguments hold `=`.
            tokens.name()
            for item in tokens.group().items():
                if item.peek(1).keyword != "=":
                    relation.columns.append(Column(name=item.name().text))
        elif tokens.at("(") and not tokens.at("( SELECT"):
            for item in tokens.group().items():
                if item.accept("LIKE"):
                    self._copy(draft, item)
                else:
                    read_element(item, draft, self.types)
        while option := tokens.seek("COMMENT", "INHERITS", "AS", "SELECT"):
            if option == "COMMENT":
                tokens.accept("=")
                relation.comment = tokens.text()
            elif option == "INHERITS":
                for item in tokens.group().items():
                    self._inherit(draft, item.path())
            elif option == "SELECT":  # MySQL lets AS be left out.
                draft.query = f"SELECT {statement.text[tokens.peek().start :]}"
                break
            elif tokens.at("SELECT", "WITH", "( SELECT", "( (", "( WITH"):
                draft.query = statement.text[tokens.peek().start :]
                break
        if not relation.columns and not draft.query:
            raise Unreadable("it declares no columns")

    def _existing(self, path: list[Name]) -> Draft:
        if draft := self.find(path):
            return draft
        raise Unreadable(f"its columns come from {path[-1].text}, which the script does not create")

    def _inherit(self, draft: Draft, path: list[Name]) -> None:
        parent = self._existing(path)
        draft.parents.append(parent)
        inherited = [copy.copy(column) for column in parent.relation.columns]
        own = [column for column in draft.relation.columns if not parent.relation.find(column.name)]
        draft.relation.columns = inherited + own

    def _copy(self, draft: Draft, tokens: Tokens) -> None:
        model = self._existing(tokens.path()).relation
        own = {column.name for column in draft.relation.columns}
        draft.relation.columns += [copy.copy(c) for c in model.columns if c.name not in own]
        if self.dialect == "mysql" or tokens.at("INCLUDING ALL", "INCLUDING INDEXES"):
            draft.relation.key = model.key

    def _alter(self, tokens: Tokens, draft: Draft) -> None:
        if tokens.accept("ATTACH PARTITION"):
            if partition := self.find(tokens.path()):
                partition.parents.append(draft)
        elif tokens.accept("RENAME TO", "RENAME AS") or (
            not tokens.peek(2).text and tokens.accept("RENAME")
        ):
            self._rename(draft, tokens.path())
        else:
            alter_table(tokens, draft, self.types)

    def _rename(self, draft: Draft | None, path: list[Name]) -> None:
        if draft is None:
            return
        self._remove(draft)
        relation = draft.relation
        relation.name, relation.exact = path[-1]
        # MySQL moves a table so. If it has no schema yet, this may only be its database's name.
        if path[1:] and (relation.schema or self._twin(relation)):
            relation.schema, relation.schema_exact = path[-2]
        if twin := self._twin(relation):
            self._remove(twin)
        self._by_name.setdefault(relation.name.casefold(), []).append(draft)

    def _rename_by_procedure(self, tokens: Tokens) -> None:
        given = procedure_arguments(tokens, ["@OBJNAME", "@NEWNAME", "@OBJTYPE"])
        path = Tokens.of(given.get("@OBJNAME", ""), self.dialect).path()
        name, what = Name(given.get("@NEWNAME", "")), given.get("@OBJTYPE", "").upper()
        if what in ("", "OBJECT") and (draft := self.find(path)):
            self._rename(draft, [name])
        elif what in ("", "COLUMN") and path[1:] and (draft := self.find(path[:-1])):
            rename_column(existing_column(draft, path[-1]), name, draft)

    def _note(self, note: Note | None) -> None:
        if note and (draft := self.find(note.table)):
            note.add_to(draft)

    def _define_type(self, tokens: Tokens, domain: bool) -> None:
        path = [name.text.lower() for name in tokens.path()]
        custom = Column(name=path[-1])
        if tokens.accept("AS ENUM"):
            custom.type, custom.kind = "enum", "text"
            custom.values = tuple(item.text() for item in tokens.group().items())
        elif tokens.accept("FROM") or domain:
            tokens.accept("AS")
            read_type(tokens, custom, self.types)
        else:
            custom.type, custom.kind = custom.name, "opaque"
        self.types[custom.name] = self.types[".".join(path[-2:])] = custom

    def _read_embedded(self, statement: Statement, tokens: Tokens) -> None:
        """Scripts that may run twice put DDL in strings: EXECUTE IMMEDIATE, sp_executesql, DO."""
        for token in tokens.rest:
            text = unquote(token, self.dialect)
            if token.kind != "string" or not _EMBEDDED.search(text):
                continue
            first = next_token(text, 0, self.dialect)
            if not (first and first.keyword == "CREATE") and not token.text.startswith("$"):
                continue  # A message, or the body of a routine.
            line = statement.line + statement.text.count("\n", 0, token.start)
            if self._depth == _MAX_DEPTH:
                raise Unreadable(f"it holds statements in strings {_MAX_DEPTH} levels deep")
            self._depth += 1
            self.read(statements_in(text, self.dialect, self.path, line))
            self._depth -= 1
