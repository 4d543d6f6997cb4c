"""What `init` writes under a SQL source, from its schema."""

from dataclasses import dataclass, field
from typing import Any

from ....config import SourceConfig
from ....diagnostics import Diagnostics
from ....sources.sql.ddl.routines import read_routines
from ....sources.sql.reader import read_source
from ....sources.sql.schema import finish
from ..starting_point import RoutineEntry, StartingPoint
from .columns import table_entries
from .routines import routine_entries

_MOST_EXAMINED_ROWS = 100_000_000


@dataclass(frozen=True)
class SqlEntries:
    keys: dict[str, Any] = field(default_factory=dict)
    routines: list[RoutineEntry] = field(default_factory=list)


def sql_entries(start: StartingPoint, keys: dict[str, Any]) -> SqlEntries:
    config = SourceConfig(sql=start.spec.name, **keys)
    source = read_source(start.spec, config, Diagnostics())
    script = source.script
    # A routine's call is written for the script's dialect.
    statements = script.routine_statements if script.dialect == source.dialect else []
    routines = read_routines(statements, script.dialect, script.types)
    # SQL Server has no read-only transaction.
    added: dict[str, Any] = {"free_query": source.dialect != "tsql"}
    if source.dialect in ("postgres", "mysql"):
        added["max_examined_rows"] = _MOST_EXAMINED_ROWS
    if tables := table_entries(finish(script), script.dialect):
        added["tables"] = tables
    return SqlEntries(added, routine_entries(routines, script.dialect))
