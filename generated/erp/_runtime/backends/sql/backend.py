"""Plans each request, and runs it on a thread of this source's own."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from ...common.errors import ToolError
from ...common.sql.address import Address, resolve_address
from ...contract.backends.sql import TABLES_FILE, Catalog, Dialect, QueryBinding
from ...contract.requests import DescribeTables, FreeQuery, Query, Table
from ...contract.sources import SqlSource
from ...model.backend import Admitted, Call
from ...model.reply import Reply
from ...model.source import Source
from ...system import debug_log
from ...system.threads import run_blocking
from .database import Database
from .debug_log import StatementLog
from .describe import describe_tables
from .engines import engine_for
from .plans import Context, Kept, Plan, make_plan
from .role_view import RoleView, check_given_values, role_view
from .session import Session
from .tables.reads import READS, plan_read
from .workers import Workers

_CHECK_SECONDS = 10
_MAX_DATABASES = 32
_Viewer = tuple[frozenset[str], bool]
"""The roles that grant a call, and whether its tool spans tables."""


@dataclass(frozen=True)
class _Answer:
    """A reply that needs no database."""

    reply: Reply

    def preview(self) -> dict[str, Any]:
        return {"sql": None, "parameters": {}}


class SqlBackend:
    binding_type = QueryBinding
    linger = 0.0

    def __init__(self, source: Source) -> None:
        assert isinstance(source.settings, SqlSource)
        self._source = source
        self._url = source.settings.url or source.settings.spec_url or ""
        self._options = source.settings.spec
        self._catalog = msgspec.json.decode(
            (source.folder / TABLES_FILE).read_bytes(), type=Catalog
        )
        self._columns = [column for table in self._catalog.values() for column in table.columns]
        self._conceals = (
            any(self._options.filters.values())
            or any(role.tables for role in self._options.roles.values())
            or any(column.hidden or column.masked for column in self._columns)
        )
        self._views: dict[_Viewer, RoleView] = {}
        self._kept: defaultdict[tuple[_Viewer, Dialect], Kept] = defaultdict(Kept)
        self._workers = Workers(source.concurrency, f"sql-{source.name}")
        self._databases: dict[Address, Database] = {}

    async def prepare(self, request: Any, binding: QueryBinding, call: Call) -> Plan | _Answer:
        viewer = (call.roles, isinstance(request, (DescribeTables, FreeQuery)))
        view = self._view(viewer)
        if isinstance(request, DescribeTables):
            return _Answer(describe_tables(view.catalog, request.arguments))
        try:
            dialect = self._address(call).dialect
        except ToolError:  # A preview needs no URL. Sending names what is missing.
            dialect = self._options.dialect
        context = Context(
            source=self._source,
            options=self._options,
            catalog=view.catalog,
            role_rows=view.rows,
            engine=engine_for(dialect),
            call=call,
            kept=self._kept[viewer, dialect],
        )
        binding = view.binding(call.operation, binding)
        plan = partial(make_plan, partial(_plan, request, binding), context)
        return await run_blocking(plan) if _needs_parsing(request, context) else plan()

    async def send(self, admitted: Admitted[Plan | _Answer]) -> Reply:
        prepared, call = admitted.prepared, admitted.call
        if isinstance(prepared, _Answer):
            return prepared.reply
        database = self._database(self._address(call))
        if database.engine is not prepared.engine:
            raise ToolError("not_configured", "The database URL has just changed. Call again.")
        seconds = call.deadline - asyncio.get_running_loop().time()
        session = Session(database.engine, seconds, self._conceals)
        if debug_log.is_on():
            session.log = StatementLog(self._source.name, self._columns, call)
        run, stop = partial(database.run, prepared, session, call), partial(database.stop, session)
        if cursor := database.send_ahead(prepared, session, call):
            try:
                has_arrived = await cursor.arrives()
            except asyncio.CancelledError:
                await self._workers.run(partial(database.give_up, session, cursor), stop)
                raise
            if has_arrived:
                return run()
        return await self._workers.run(run, stop, in_turn=database.engine.is_local)

    async def check(self, probe: Admitted[None] | None = None) -> str:
        database = self._database(self._address(probe.call if probe else None))
        return await run_blocking(partial(database.check, Session(database.engine, _CHECK_SECONDS)))

    async def close(self) -> None:
        self._workers.close()
        for database in self._databases.values():
            await run_blocking(database.close)

    def _view(self, viewer: _Viewer) -> RoleView:
        if viewer not in self._views:
            roles, spans_tables = viewer
            limits = [self._options.roles.get(role) for role in sorted(roles)]
            self._views[viewer] = role_view(self._catalog, limits, spans_tables)
        return self._views[viewer]

    def _address(self, call: Call | None) -> Address:
        environment = self._source.environment
        address = resolve_address(self._url, call.variables if call else {}, environment.expand)
        environment.secrets.update(address.passwords)
        return address

    def _database(self, address: Address) -> Database:
        """Callers with credentials of their own each get a pool; the least recent one goes."""
        database = self._databases.pop(address, None) or Database(address, self._source)
        self._databases[address] = database
        if len(self._databases) > _MAX_DATABASES:
            oldest = self._databases.pop(next(iter(self._databases)))
            asyncio.get_running_loop().run_in_executor(None, oldest.close)
        return database


def _needs_parsing(request: Table | Query | FreeQuery, context: Context) -> bool:
    """That is slow enough to hold up other calls."""
    if not isinstance(request, FreeQuery):
        return False
    sql = request.arguments["sql"]
    if not context.kept.free_queries.get(sql):  # Nor is the parser imported yet, perhaps.
        return True
    from .free_query.plan import known

    return known(sql, context) is None


def _plan(request: Table | Query | FreeQuery, binding: QueryBinding, context: Context) -> Plan:
    """A server holds only the planners that its tools use, so they are imported here."""
    if isinstance(request, Query):
        from .queries.plan import plan_query

        return plan_query(request, binding, context)
    if isinstance(request, FreeQuery):
        from .free_query.plan import plan_free_query

        return plan_free_query(request.arguments["sql"], context)
    if request.table in context.role_rows:
        check_given_values(request, context)
    if request.verb in READS:
        return plan_read(request, context)
    from .tables.writes import plan_write

    return plan_write(request, context)
