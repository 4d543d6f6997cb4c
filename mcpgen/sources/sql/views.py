"""The columns of a view or of CREATE TABLE AS, and the table columns that they are made from."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...runtime.common.sql.lineage import Origin, Output, all_origins, outputs
from ...runtime.contract.backends.sql import Catalog, Column, Dialect, find_table, tables_named
from .ddl.definitions import Draft
from .ddl.statements import Script
from .ddl.tokens import Tokens, Unreadable, folded, unquote
from .parsing import parse_sql

_VIEW_OPTIONS = re.compile(
    r"(?i)\bwith\s+(?:(?:no\s+)?data|read\s+only|(?:\w+\s+)?check\s+option)(?:\s+constraint\s+\S+)?$"
)
_BEFORE_STAR = ("SELECT", "DISTINCT", "ALL", ".", ",")
_MAX_DEPTH = 100
_Traced = tuple[set[str], list[Output]]
"""The tables that a query reads, and its columns."""


class Views:
    def __init__(self, script: Script, catalog: Catalog, pending: dict[str, Draft]) -> None:
        self.origins: dict[Origin, frozenset[Origin]] = {}
        self.reads: dict[str, set[str]] = {}
        self._script = script
        self._catalog = catalog
        self._pending = pending
        self._lost: set[str] = set()
        self._depth = 0
        self._by_name: dict[str, Catalog] = defaultdict(dict)
        for key, table in catalog.items():
            self._by_name[table.name.casefold()][key] = table

    def derive(self) -> None:
        """Fills in the columns, and takes what cannot be read out of the catalog."""
        self._note_unknown_queries()
        for key in list(self._pending):
            if key in self._pending:
                self._derive(key)
        for key in self._lost:
            del self._catalog[key]

    def _note_unknown_queries(self) -> None:
        """A view that has typed columns in place of a query, from `init`, may read any table."""
        unknown = [
            key
            for key, view in self._catalog.items()
            if view.view and key not in self._pending and all(each.type for each in view.columns)
        ]
        if not unknown:
            return
        tables = {key: table for key, table in self._catalog.items() if not table.view}
        by_name: defaultdict[str, set[Origin]] = defaultdict(set)
        for key, table in tables.items():
            for column in table.columns:
                by_name[column.name.casefold()].add((key, column.name))
        for key in unknown:
            self.reads[key] = set(tables)
            for column in self._catalog[key].columns:
                self.origins[key, column.name] = frozenset(by_name[column.name.casefold()])
        first = self._catalog[unknown[0]]
        others = f" and {len(unknown) - 1} more" if unknown[1:] else ""
        self._script.warn(
            "unknown-query",
            f"the script has no query for the view {unknown[0]}{others}, so `hide` and the masks "
            "follow only a column that keeps its name",
            next(draft.line for draft in self._script.drafts if draft.relation is first),
            "list such a view's other columns under its own `hide`, or write its query here",
        )

    def _derive(self, key: str) -> None:
        draft, dialect = self._pending.pop(key), self._script.dialect
        query = _VIEW_OPTIONS.sub("", draft.query or "")
        try:
            traced = self._from_tree(key, draft, parse_sql(query, dialect))
            reads, found = traced or self._from_words(key, draft, Tokens.of(query, dialect))
            columns = _columns(draft, found, dialect)
        except Unreadable as error:
            self._script.skip(key, str(error), draft.line)
            self._lost.add(key)
            return
        draft.relation.columns = [column for column, _ in columns]
        if draft.relation.view:
            self.reads[key] = reads
            self.origins.update({(key, column.name): origins for column, origins in columns})

    def _named(self, names: Iterable[str]) -> Catalog:
        """The part of the catalog that a query with these names can mean."""
        alike = (self._by_name.get(name.casefold(), {}) for name in names)
        return {key: table for tables in alike for key, table in tables.items()}

    def _settled(self, reads: set[str]) -> set[str]:
        for key in sorted(reads):
            if key in self._pending:
                if self._depth == _MAX_DEPTH:
                    raise Unreadable(f"more than {_MAX_DEPTH} later views stand on each other")
                self._depth += 1
                self._derive(key)
                self._depth -= 1
            if key in self._lost:  # The rules on its tables could not be followed through it.
                raise Unreadable(f"it reads {key}, which was skipped")
        return reads

    def _from_tree(self, key: str, draft: Draft, tree: exp.Expr | None) -> _Traced | None:
        if tree is None:
            return None
        named = self._named(table.name for table in tree.find_all(exp.Table))
        reads = self._settled(_tables(tree, draft, named) - {key})
        try:
            return reads, outputs(tree, named)
        except (SqlglotError, RecursionError):
            return None

    def _from_words(self, key: str, draft: Draft, tokens: Tokens) -> _Traced:
        """Without a syntax tree, each column may be made from any that the query mentions."""
        spelt = (token for token in tokens.rest if token.kind in ("word", "quoted"))
        words = {unquote(token, tokens.dialect).casefold() for token in spelt}
        reads = self._settled(set(self._named(words)) - {key})
        # In PostgreSQL, a table's name or alias can stand for its whole row.
        whole_rows = tokens.dialect == "postgres" or any(
            after.keyword == "*" and before.keyword in _BEFORE_STAR
            for before, after in pairwise(tokens.rest)
        )
        origins = frozenset(
            (table, column.name)
            for table in reads
            for column in self._catalog[table].columns
            if whole_rows or column.name.casefold() in words
        )
        origins |= {("", word) for word in words}  # Masks go by name, also in an unknown table.
        names = [(c.name, c.exact) for c in draft.relation.columns] or _labels(tokens)
        self._script.warn(
            "unparsed-query",
            f"the query of {key} cannot be parsed, so its columns have no types, "
            "and all are hidden or masked if it may read a column that is",
            draft.line,
            "simplify the query in this script; the database keeps its own",
        )
        return reads, [Output(name, exact, origins) for name, exact in names]


def _tables(tree: exp.Expr, draft: Draft, catalog: Catalog) -> set[str]:
    """The tables that a query may read. A bare name means one in the view's own schema."""
    own, found = draft.relation.schema, set()
    ctes = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
    for table in tree.find_all(exp.Table):
        is_bare = not table.db and table.name.casefold() not in ctes
        if own and is_bare and find_table(catalog, table.name, own):
            table.set("db", exp.to_identifier(own))
        key = find_table(catalog, table.name, table.db)
        found.update([key] if key else tables_named(catalog, table.name))
    return found


def _labels(tokens: Tokens) -> list[tuple[str, bool]]:
    """The names in a select list: each item ends with its own, or in T-SQL begins `name =`."""
    tokens.seek("SELECT")
    listed = tokens.rest
    if tokens.seek("FROM"):
        listed = listed[: len(listed) - len(tokens.rest) - 1]
    labels = []
    for item in Tokens(listed, tokens.dialect).items():
        leads = tokens.dialect == "tsql" and item.peek(1).keyword == "="
        labels.append(item.rest[0 if leads else -1])
    if not labels or any(label.kind == "mark" for label in labels):
        raise Unreadable("its query cannot be parsed, and does not name each column")
    return [(unquote(label, tokens.dialect), label.kind != "word") for label in labels]


def _columns(
    draft: Draft, found: list[Output], dialect: Dialect
) -> list[tuple[Column, frozenset[Origin]]]:
    listed = draft.relation.columns
    is_open = any(output.name == "*" for output in found)
    if listed and (is_open or len(listed) != len(found)):
        return [(column, all_origins(found)) for column in listed]
    if is_open:
        raise Unreadable("the script does not say which columns its * stands for")
    columns: dict[str, tuple[Column, frozenset[Origin]]] = {}
    for index, output in enumerate(found):
        source = output.column or Column(name="")
        if listed:
            name, exact = listed[index].name, listed[index].exact
        elif (output.name, output.exact) == (source.name, source.exact):
            name, exact = source.name, source.exact
        else:
            name, exact = folded(output.name, output.exact, dialect)
        column = Column(name=name, exact=exact, comment=draft.comments.get(name, source.comment))
        column.take_type(source)
        if name:
            earlier = columns[name][1] if name in columns else frozenset()
            columns[name] = (column, earlier | output.origins)
    if not columns:
        raise Unreadable("none of its columns has a name")
    return list(columns.values())
