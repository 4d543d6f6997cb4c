"""Applies each role's `tables` to a schema, and finds the other routes to the same data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from ...config.guards import RoleTable
from ...diagnostics import did_you_mean
from ...model import Operation
from ...runtime.common.errors import ToolError
from ...runtime.common.sql.lineage import Origin, Output, outputs
from ...runtime.common.sql.read_only import unknown_call
from ...runtime.common.sql.values import conditions_of
from ...runtime.contract.backends.sql import Catalog, Column, Dialect, find_table, spelling
from ...runtime.contract.sources import RoleLimits, TableLimit
from ..context import SourceContext
from .queries import parse_query
from .schema import Schema
from .table_rules import check_constants


@dataclass(frozen=True)
class _Query:
    reads: set[str]
    outputs: list[Output]


def role_limits(
    schema: Schema, operations: Sequence[Operation], context: SourceContext, dialect: Dialect
) -> dict[str, RoleLimits]:
    stated = {name: role.tables for name, role in context.roles.items() if role.tables is not None}
    queries = {
        name: _analysed(query.statements, schema.catalog, dialect)
        for name, query in context.config.queries.items()
        if stated
    }
    limits = {}
    for role, tables in stated.items():
        rules = _RoleRules(role, schema, context)
        for written, config in tables.items():
            if written.startswith(f"{context.name}."):
                rules.add(written, config)
        limits[role] = rules.limits(operations, queries)
    return limits


class _RoleRules:
    def __init__(self, role: str, schema: Schema, context: SourceContext) -> None:
        self._role, self._schema, self._context = role, schema, context
        self._where: defaultdict[str, list[tuple[str, str, Any]]] = defaultdict(list)
        self._hidden: set[Origin] = set()

    def add(self, written: str, config: RoleTable) -> None:
        catalog, name = self._schema.catalog, written.removeprefix(f"{self._context.name}.")
        qualifier, _, bare = name.rpartition(".")
        key = spelling(name, catalog) or find_table(catalog, bare, qualifier)
        if key is None:
            fix = did_you_mean(name, catalog, "name a table that the DDL creates")
            self._refuse("unknown-table", f"no table {name!r}", fix, written)
            return
        for index, hidden in enumerate(config.hide):
            if found := self._column(key, hidden, written, "hide", index):
                self._hidden.add((key, found.name))
        for filtered, condition in config.where.items():
            if found := self._column(key, filtered, written, "where", filtered):
                self._where[key] += [(found.name, *pair) for pair in conditions_of(condition)]
                try:
                    check_constants(found, condition)
                except ToolError as error:
                    keys = (written, "where", filtered)
                    self._refuse("bad-value", error.message, "correct the value", *keys)

    def limits(self, operations: Sequence[Operation], queries: dict[str, _Query]) -> RoleLimits:
        self._pass_to_partitions()
        limited = {*self._where, *(key for key, _ in self._hidden)}
        self._hide_derived_columns()
        tables = {
            key: TableLimit(where=tuple(self._where.get(key, ())), hide=hide)
            for key, table in self._schema.catalog.items()
            if (hide := tuple(c.name for c in table.columns if (key, c.name) in self._hidden))
            or key in self._where
        }
        over = self._over(limited)
        bypassing = {name for name, query in queries.items() if query.reads & (limited | over)}
        hidden_results = {
            name: tuple(output.name for output in query.outputs if output.origins & self._hidden)
            for name, query in queries.items()
        }
        return RoleLimits(
            tables=tables,
            hidden_results={name: hidden for name, hidden in hidden_results.items() if hidden},
            only_by_name=tuple(
                each.key for each in operations if each.table in over or each.key in bypassing
            ),
            never=tuple(each.key for each in operations if self._needs_hidden(each)),
        )

    def _column(self, key: str, name: str, *keys: str | int) -> Column | None:
        table = self._schema.catalog[key]
        if column := table.find(name):
            return column
        fix = did_you_mean(name, (each.name for each in table.columns), "check the DDL")
        self._refuse("unknown-column", f"{key} has no column {name!r}", fix, *keys)
        return None

    def _refuse(self, code: str, message: str, fix: str, *keys: str | int) -> None:
        """Also under `--lenient`: after a rename, passing over the entry would lift the limit."""
        location = self._context.locate_role(self._role, "tables", *keys)
        self._context.diagnostics.error(code, message, location, fix)

    def _pass_to_partitions(self) -> None:
        """A partition holds its parent's rows, so it takes its parent's limits."""
        for key in self._schema.catalog:
            for parent in self._ancestors(key):
                self._hidden |= {(key, name) for table, name in self._hidden if table == parent}
                for condition in self._where.get(parent, ()):
                    if condition not in self._where[key]:
                        self._where[key].append(condition)

    def _ancestors(self, key: str) -> list[str]:
        found = list(self._schema.parents.get(key, ()))
        for parent in found:
            found += [each for each in self._schema.parents.get(parent, ()) if each not in found]
        return found

    def _hide_derived_columns(self) -> None:
        origins = self._schema.origins
        while more := {c for c, made in origins.items() if made & self._hidden} - self._hidden:
            self._hidden |= more
            self._pass_to_partitions()

    def _over(self, limited: set[str]) -> set[str]:
        """The views that read those tables, and the parents of those that have further limits."""
        over = {
            parent
            for key in limited
            for parent in self._ancestors(key)
            if any(each not in self._where.get(parent, ()) for each in self._where.get(key, ()))
            or any(
                (key, column.name) in self._hidden and (parent, column.name) not in self._hidden
                for column in self._schema.catalog[parent].columns
            )
        }
        reads = self._schema.reads
        while more := {view for view, read in reads.items() if read & (limited | over)} - over:
            over |= more
        return over

    def _needs_hidden(self, operation: Operation) -> bool:
        """Asking for a row by a hidden key would tell which values that column holds."""
        key = operation.table
        if key is None:
            return False
        table = self._schema.catalog[key]
        if all((key, column.name) in self._hidden for column in table.visible):
            return True
        fixed = {name for name, op, _ in self._where.get(key, ()) if op == "eq"}
        return operation.request.literals[1] in ("get", "update", "delete") and any(
            (key, name) in self._hidden and name not in fixed
            for name in operation.schema["required"]
        )


def _analysed(statements: Iterable[str], catalog: Catalog, dialect: Dialect) -> _Query:
    """A procedure, a function of the database's own, or SQL that does not parse may read any."""
    reads: set[str] = set()
    found: list[Output] = []
    for sql in statements:
        tree = parse_query(sql, dialect)
        is_plain = isinstance(tree, exp.Query | exp.DML) and not unknown_call(tree, dialect)
        names = {table.name.casefold() for table in tree.find_all(exp.Table)} if tree else set()
        # SQLite reads `x IN t` as a subquery of the table t.
        for node in tree.find_all(exp.In) if tree else ():
            names |= {node.args["field"].name.casefold()} if node.args.get("field") else set()
        reads |= {
            k for k, table in catalog.items() if not is_plain or table.name.casefold() in names
        }
        found += outputs(tree, catalog) if tree else []
    return _Query(reads, found)
