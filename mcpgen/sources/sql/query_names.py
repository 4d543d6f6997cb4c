"""The tables and columns that a named query mentions, looked up in the DDL."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from ...diagnostics import did_you_mean
from ...runtime.common.sql.lineage import Origin
from ...runtime.contract.backends.sql import Catalog, Dialect, find_table, tables_named

_SYSTEM_TABLES: dict[Dialect, str] = {
    "sqlite": r"sqlite_.*|pragma_.*|dbstat|.*_(data|idx|content|docsize|config|node|rowid|parent)",
    "postgres": "pg_.*",
    "mysql": "dual",
    "oracle": r"dual|(user|all|dba|cdb|nls|session|role)_.*|g?v\$.*|tabs?|cat|cols|dict(ionary)?"
    "|global_name|product_component_version|database_properties|recyclebin|.*@.*",
    "tsql": "sys.*|inserted|deleted|spt_values",
}
_WORDS = "user current_user session_user current_role current_schema default"
_BUILT_IN_COLUMNS: dict[Dialect, str] = {
    "sqlite": "rowid oid _rowid_ rank docid",
    "postgres": f"{_WORDS} ctid oid tableoid xmin xmax cmin cmax current_catalog system_user",
    "mysql": f"{_WORDS} _rowid utc_date utc_time utc_timestamp",
    "oracle": f"{_WORDS} rowid rownum level uid sysdate systimestamp ora_rowscn dbtimezone "
    "sessiontimezone connect_by_isleaf connect_by_iscycle object_value column_value",
    "tsql": f"{_WORDS} system_user identitycol rowguidcol",
}
_TRANSPARENT = (exp.Paren, exp.Coalesce, exp.Collate)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Is, exp.Between, exp.In)
_ROWS = (exp.Query, exp.Insert, exp.Update, exp.Delete, exp.Merge)


class Missing(NamedTuple):
    code: str
    message: str
    fix: str


class QueryNames:
    """Says that a name is missing only where nothing else in the statement could supply it."""

    def __init__(self, tree: exp.Expr, catalog: Catalog, dialect: Dialect) -> None:
        self._tree, self._catalog, self._dialect = tree, catalog, dialect
        self._aliases = {alias.name.casefold() for alias in tree.find_all(exp.TableAlias)}
        self._ctes = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
        self._tables = [t for t in tree.find_all(exp.Table) if not self._is_made_here(t)]

    def missing(self, skipped: Collection[str]) -> list[Missing]:
        """`skipped` names the tables that the DDL has, but the catalog lacks."""
        if not isinstance(self._tree, _ROWS):
            return []
        return list(dict.fromkeys([*self._missing_tables(skipped), *self._missing_columns()]))

    def column_met(self, placeholder: exp.Expr) -> Origin | None:
        """The table column that a value is compared with, or stored in."""
        node = placeholder
        while isinstance(node.parent, _TRANSPARENT):
            node = node.parent
        parent = node.parent
        if isinstance(parent, _COMPARISONS):
            other = parent.expression if node is parent.this else parent.this
            while isinstance(other, _TRANSPARENT):
                other = other.this
            if isinstance(other, exp.Column):
                return self._origin(other.name, self._nearest(other))
        rows = parent.parent if isinstance(parent, exp.Tuple) else parent
        insert = rows and rows.parent
        if isinstance(rows, exp.Values | exp.Select) and isinstance(insert, exp.Insert):
            return self._inserted(insert, node.index or 0)
        return None

    def _is_made_here(self, table: exp.Table) -> bool:
        """A CTE, or an alias in a table's place, as in `UPDATE o ... FROM orders o`."""
        name = table.name.casefold()
        aliased = name in self._aliases and not table.alias
        is_hint = isinstance(table.parent, exp.IndexTableHint) or table.arg_key == "indexed"
        return is_hint or (not table.db and (name in self._ctes or aliased))

    def _key(self, table: exp.Table) -> str | None:
        plain = isinstance(table.this, exp.Identifier) and not table.catalog
        return find_table(self._catalog, table.name, table.db) if plain else None

    def _missing_tables(self, skipped: Collection[str]) -> Iterator[Missing]:
        unread = {name.rpartition(".")[2].casefold() for name in skipped}
        schemas = {"", *((table.schema or "").casefold() for table in self._catalog.values())}
        for table in self._tables:
            name = table.name.casefold()
            if (
                isinstance(table.this, exp.Identifier)
                and not (table.catalog or table.this.args.get("temporary"))
                and not (table.this.args.get("global_") or isinstance(table.parent, exp.Into))
                and table.db.casefold() in schemas
                and name not in unread
                and not tables_named(self._catalog, name)
                and not re.fullmatch(_SYSTEM_TABLES[self._dialect], name)
            ):
                fix = did_you_mean(table.name, self._catalog, "correct the name, or add the table")
                yield Missing("unknown-table", f"the DDL has no table {table.name!r}", fix)

    def _missing_columns(self) -> Iterator[Missing]:
        tree = self._tree
        own = self._aliases | {table.name.casefold() for table in self._tables}
        own |= {alias.alias.casefold() for alias in tree.find_all(exp.Alias)}
        own |= {c.name.casefold() for a in tree.find_all(exp.TableAlias) for c in a.columns}
        for column in tree.find_all(exp.Column):
            if self._names_a_column(column) and (column.table or column.name.casefold() not in own):
                yield from self._missing_column(column.name, self._candidates(column))
        if isinstance(tree, exp.Insert) and isinstance(tree.this, exp.Schema):
            for name in tree.this.expressions:
                yield from self._missing_column(name.name, [self._key(tree.this.this)])

    def _names_a_column(self, column: exp.Column) -> bool:
        name = column.this
        if not isinstance(name, exp.Identifier) or name.name.startswith(("$", "@")):
            return False
        if self._dialect == "sqlite" and name.quoted and not column.table:
            return False  # SQLite reads an unknown "name" as a string.
        # A function that sqlglot does not know may take a keyword or a parameter's name.
        return not isinstance(column.parent, exp.Anonymous | exp.Kwarg | exp.Dot)

    def _missing_column(self, name: str, keys: list[str | None]) -> Iterator[Missing]:
        tables = {key: self._catalog[key] for key in keys if key}
        built_in = name.casefold() in _BUILT_IN_COLUMNS[self._dialect].split()
        if built_in or not keys or None in keys:
            return
        names = [column.name for table in tables.values() for column in table.columns]
        # A full-text table has a column of its own name.
        if name.casefold() not in {each.casefold() for each in (*names, *tables)}:
            message = f"the DDL has no column {name!r} in {' or '.join(tables)}"
            fix = did_you_mean(name, names, "correct the name, or add the column")
            yield Missing("unknown-column", message, fix)

    def _candidates(self, column: exp.Column) -> list[str | None]:
        """The tables that a column may be of. None stands for rows whose columns are unknown."""
        qualifier = column.table.casefold()
        return self._by_qualifier.get(qualifier, []) if qualifier else self._any_table

    @cached_property
    def _by_qualifier(self) -> dict[str, list[str | None]]:
        keys = {id(t): self._key(t) for t in self._tables if not t.alias_column_names}
        named = [(alias.name, alias.parent) for alias in self._tree.find_all(exp.TableAlias)]
        named += [(table.name, table) for table in self._tables if not table.alias]
        found: dict[str, list[str | None]] = {}
        for name, source in named:
            found.setdefault(name.casefold(), []).append(keys.get(id(source)))
        return found

    @cached_property
    def _any_table(self) -> list[str | None]:
        others = self._tree.find(exp.Unnest, exp.Lateral, exp.Pivot, exp.MatchRecognize)
        unnamed = any(
            not isinstance(item, exp.Alias | exp.Column | exp.Star)
            for select in self._tree.find_all(exp.Select)
            if select.parent and isinstance(select.parent.parent, exp.From | exp.Join | exp.With)
            for item in select.expressions
        ) or any(not isinstance(v.parent, exp.Insert) for v in self._tree.find_all(exp.Values))
        return [
            *dict.fromkeys(map(self._key, self._tables)),
            *([None] if others or unnamed else []),
        ]

    def _nearest(self, column: exp.Column) -> list[str | None]:
        """Of the candidates, those of the column's own SELECT come first."""
        select = column.find_ancestor(*_ROWS)
        own = [
            self._key(table)
            for table in self._tables
            if table.find_ancestor(*_ROWS) is select
            and column.table.casefold() in ("", table.alias_or_name.casefold())
        ]
        return own if self._origin(column.name, own) else self._candidates(column)

    def _origin(self, name: str, keys: list[str | None]) -> Origin | None:
        found = {(key, c.name) for key in keys if key and (c := self._catalog[key].find(name))}
        return found.pop() if len(found) == 1 else None

    def _inserted(self, insert: exp.Insert, index: int) -> Origin | None:
        target = insert.this
        key = self._key(target.this if isinstance(target, exp.Schema) else target)
        listed = target.expressions if isinstance(target, exp.Schema) else []
        columns = listed or [c for c in self._catalog[key].columns if not c.computed] if key else []
        return self._origin(columns[index].name, [key]) if index < len(columns) else None
