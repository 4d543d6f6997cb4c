"""What a request becomes before a connection is taken."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from ...common.field_names import MASK
from ...common.sql.values import as_json, undecoded_warnings
from ...common.values import json_safe
from ...contract.sources import SqlOptions
from ...contract.sql import Catalog, Column
from ...model.backend import Call, Reply, Source
from .contents import Contents
from .engines import Engine
from .session import Rows, Session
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


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that planning one call needs."""

    source: Source
    options: SqlOptions
    catalog: Catalog
    engine: Engine
    call: Call
    contents: Contents = field(default_factory=Contents)

    def configured(self, value: Any) -> Any:
        """An overlay's value, with variables and the caller's attributes filled in."""
        if isinstance(value, dict):
            return self.call.caller.attribute(value["caller"])
        if isinstance(value, list):
            return [self.configured(item) for item in value]
        return self.source.environment.expand(value) if isinstance(value, str) else value

    def objects(self, rows: list[Any], columns: list[Column]) -> list[dict[str, Any]]:
        """Rows as JSON. Values beyond `columns` are dropped."""
        shown = [(i, column) for i, column in enumerate(columns) if not column.hidden]
        readers = [(index, column.name, self._reader(column)) for index, column in shown]
        return [{name: read(row[index]) for index, name, read in readers} for row in rows]

    def snapshot(self, rows: Rows, columns: list[Column]) -> Reply:
        advice = (
            "Narrow the request to reach the others."
            if self.call.risk == "read"
            else "The statement ran in full, so do not repeat it to see them."
        )
        warning = f"Only the first {len(rows.values)} rows were fetched, and more exist. {advice}"
        warnings = (*([warning] if rows.cut else []), *undecoded_warnings(rows.values, columns))
        data = self.objects(rows.values, columns)
        return Reply(data, warnings=warnings, incomplete=warning if rows.cut else None)

    def _reader(self, column: Column) -> Callable[[Any], Any]:
        if column.masked and not self.source.masks_field(column.name):
            return lambda value: MASK  # Under this name the masks would not know it.
        null = "" if column.kind == "text" and self.options.null_as_empty else None
        if column.kind == "json" and self.engine.decodes_json:
            return json_safe
        return lambda value: null if value is None else as_json(value, column)
