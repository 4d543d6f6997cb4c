"""What a request becomes before a connection is taken."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from ...common.errors import ToolError
from ...common.sql.values import conditions_of
from ...common.values import json_safe
from ...contract.backends.sql import Catalog, Column
from ...contract.sources import SqlOptions, TableLimit
from ...model.backend import Call
from ...model.reply import Reply
from ...model.source import Source
from .engines import Engine
from .expressions.table import TableTerms
from .recent import Recent
from .session import Rows, Select, Session
from .statements import render

Conditions = list[tuple[Column, str, Any]]
"""Each has a column, an operator and an operand."""


@dataclass(slots=True)
class OneSelect:
    """The `run` of a plan that sends nothing else."""

    select: Select
    reply: Callable[[Rows], Reply]

    def __call__(self, session: Session) -> Reply:
        return self.reply(session.select(*self.select))


@dataclass(slots=True, kw_only=True)
class Plan:
    engine: Engine
    statement: sa.ClauseElement
    run: Callable[[Session], Reply]
    read_only: bool
    procedure: bool = False
    """It may commit by itself."""
    may_keep_locks: bool = False
    """It may take a lock that outlasts the transaction, such as MySQL's GET_LOCK."""
    model_written: bool = False
    only_selects: bool = False
    """It sends only SELECTs, and they need not share a transaction."""
    runs_no_routine: bool = False
    """It reads no view and calls no stored function, so it cannot change a session's settings."""

    def preview(self) -> dict[str, Any]:
        sql, parameters = render(self.statement, self.engine.preview_dialect)
        return {"sql": sql, "parameters": json_safe(parameters)}


@dataclass
class Kept:
    """What planning keeps for later calls with the same engine and the same view of the catalog."""

    tables: dict[str, TableTerms] = field(default_factory=dict)
    free_queries: Recent[Any] = field(default_factory=lambda: Recent(256))
    """By their text. The type is that of a module which not every server has."""


@dataclass(kw_only=True)
class Context:
    """All that planning one call needs."""

    source: Source
    options: SqlOptions
    catalog: Catalog
    """As the caller's roles see it."""
    role_rows: Mapping[str, Sequence[TableLimit]] = field(default_factory=dict)
    """For each table whose rows those roles limit, the limit of each role."""
    engine: Engine
    call: Call
    kept: Kept = field(default_factory=Kept)
    warnings: list[str] = field(default_factory=list)
    connection: Any = None
    needs_connection: bool = False

    def ask_for_connection(self) -> Any:
        """None at first. Asking has the call planned again, once it has a connection."""
        self.needs_connection = True
        return self.connection

    def terms_of(self, key: str) -> TableTerms:
        tables = self.kept.tables
        return tables.get(key) or tables.setdefault(key, TableTerms(self.catalog[key], self.engine))

    def configured(self, value: Any) -> Any:
        """An overlay's value, with variables and the caller's attributes filled in."""
        if isinstance(value, dict):
            return self.call.caller.attribute(value["caller"])
        if isinstance(value, list):
            return [self.configured(item) for item in value]
        return self.source.environment.expand(value) if isinstance(value, str) else value

    def rows_of(self, key: str) -> tuple[Conditions, list[Conditions]]:
        """What every row within reach meets, and alternatives of which it meets at least one."""
        stated = self.options.filters.get(key, {}).items()
        own = self._conditions(key, [(n, *pair) for n, c in stated for pair in conditions_of(c)])
        by_role = self.role_conditions(key)
        if len(by_role) != 1:
            return own, by_role
        # A column has one fixed value. A second must be checked once a row is written.
        fixed = {column.name for column, op, _ in own if op == "eq"}
        for condition in by_role[0]:
            if condition[1] == "eq" and condition[0].name in fixed:
                return own, by_role
            fixed |= {condition[0].name} if condition[1] == "eq" else set()
        return own + by_role[0], []

    def role_conditions(self, key: str) -> list[Conditions]:
        """A role whose filter needs a claim that the caller lacks adds no rows."""
        found, refusal = [], None
        for limit in self.role_rows.get(key, ()):
            try:
                found.append(self._conditions(key, limit.where))
            except ToolError as error:
                if error.code != "forbidden":
                    raise
                refusal = error
        if refusal and not found:
            raise refusal
        return found

    def _conditions(self, key: str, stated: Sequence[tuple[str, str, Any]]) -> Conditions:
        return [
            (column, op, self.configured(operand))
            for name, op, operand in stated
            if (column := self.catalog[key].find(name))
        ]


def make_plan(planner: Callable[[Context], Plan], context: Context) -> Plan:
    """Plans without a connection, for the preview.

    In SQLite only a column's values say how they are stored, so what runs may be a second plan.
    """
    previewed = planner(context)
    if not (context.needs_connection or context.warnings):
        return previewed

    def run(session: Session) -> Reply:
        plan, warnings = previewed, context.warnings
        if context.needs_connection:
            warnings = []
            plan = planner(replace(context, connection=session.connection, warnings=warnings))
        reply = plan.run(session)
        reply.warnings += tuple(dict.fromkeys(warnings))
        return reply

    return replace(previewed, run=run)
