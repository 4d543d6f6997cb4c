"""What a request becomes before a connection is taken."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from ...common.values import json_safe
from ...contract.backends.sql import Catalog
from ...contract.sources import SqlOptions
from ...model.backend import Call
from ...model.reply import Reply
from ...model.source import Source
from .engines import Engine
from .session import Session
from .statements import render


@dataclass(frozen=True, kw_only=True)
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

    def preview(self) -> dict[str, Any]:
        sql, parameters = render(self.statement, self.engine.preview_dialect)
        return {"sql": sql, "parameters": json_safe(parameters)}


@dataclass(kw_only=True)
class Context:
    """All that planning one call needs."""

    source: Source
    options: SqlOptions
    catalog: Catalog
    engine: Engine
    call: Call
    warnings: list[str] = field(default_factory=list)
    connection: Any = None
    needs_connection: bool = False

    def ask_for_connection(self) -> Any:
        """None at first. Asking has the call planned again, once it has a connection."""
        self.needs_connection = True
        return self.connection

    def configured(self, value: Any) -> Any:
        """An overlay's value, with variables and the caller's attributes filled in."""
        if isinstance(value, dict):
            return self.call.caller.attribute(value["caller"])
        if isinstance(value, list):
            return [self.configured(item) for item in value]
        return self.source.environment.expand(value) if isinstance(value, str) else value


def make_plan(planner: Callable[[Context], Plan], context: Context) -> Plan:
    """Plans without a connection, for the preview.

    In SQLite only a column's values say how they are stored, so what runs may be a second plan.
    """
    previewed = planner(context)

    def run(session: Session) -> Reply:
        plan, warnings = previewed, context.warnings
        if context.needs_connection:
            warnings = []
            plan = planner(replace(context, connection=session.connection, warnings=warnings))
        reply = plan.run(session)
        reply.warnings += tuple(dict.fromkeys(warnings))
        return reply

    return replace(previewed, run=run)
