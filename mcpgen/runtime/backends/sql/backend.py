"""Plans each request, and runs it on a thread of this source's own."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from ...common.errors import ToolError
from ...common.sql.address import Address, resolve_address
from ...contract.requests import DescribeTables, Query, Table
from ...contract.sources import SqlSource
from ...contract.sql import TABLES_FILE, Catalog, QueryBinding
from ...model.backend import Admitted, Call, Reply, Source
from ...system.threads import run_blocking
from .database import Database
from .describe import describe_tables
from .engines import engine_for
from .plans import Context, Plan
from .queries import plan_query
from .replanning import plan_with_contents
from .session import Session
from .tables.reads import plan_read
from .tables.writes import plan_write

_CHECK_SECONDS = 10
_MAX_DATABASES = 32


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
        columns = (column for relation in self._catalog.values() for column in relation.columns)
        self._conceals = any(self._options.filters.values()) or any(
            column.hidden or column.masked for column in columns
        )
        self._threads = ThreadPoolExecutor(source.concurrency, f"sql-{source.name}")
        self._databases: dict[Address, Database] = {}

    async def prepare(self, request: Any, binding: QueryBinding, call: Call) -> Plan | _Answer:
        if isinstance(request, DescribeTables):
            return _Answer(describe_tables(self._catalog, request.arguments))
        try:
            dialect = self._address(call).dialect
        except ToolError:  # A preview needs no URL. Sending names what is missing.
            dialect = self._options.dialect
        context = Context(
            source=self._source,
            options=self._options,
            catalog=self._catalog,
            engine=engine_for(dialect),
            call=call,
        )
        if isinstance(request, Table):
            reads = request.verb in ("list", "get", "count")
            return plan_with_contents(partial(plan_read if reads else plan_write, request), context)
        if isinstance(request, Query):
            return plan_with_contents(partial(plan_query, request, binding), context)
        return await run_blocking(partial(_plan_free_query, request.arguments["sql"], context))

    async def send(self, admitted: Admitted[Plan | _Answer]) -> Reply:
        prepared, call = admitted.prepared, admitted.call
        if isinstance(prepared, _Answer):
            return prepared.reply
        database = self._database(self._address(call))
        if database.engine is not prepared.engine:
            raise ToolError("not_configured", "The database URL has just changed. Call again.")
        session = Session(database.engine, call.deadline - asyncio.get_running_loop().time())
        session.conceals = self._conceals
        return await run_blocking(
            partial(database.run, prepared, session, call),
            executor=self._threads,
            stop=partial(database.stop, session),
        )

    async def check(self) -> str:
        database = self._database(self._address(None))
        return await run_blocking(partial(database.check, Session(database.engine, _CHECK_SECONDS)))

    async def close(self) -> None:
        self._threads.shutdown(wait=False)
        for database in self._databases.values():
            await run_blocking(database.close)

    def _address(self, call: Call | None) -> Address:
        return resolve_address(self._url, self._source.environment, call.variables if call else {})

    def _database(self, address: Address) -> Database:
        """Callers with credentials of their own each get a pool; the least recent one goes."""
        database = self._databases.pop(address, None) or Database(address, self._source)
        self._databases[address] = database
        if len(self._databases) > _MAX_DATABASES:
            self._threads.submit(self._databases.pop(next(iter(self._databases))).close)
        return database


def _plan_free_query(sql: str, context: Context) -> Plan:
    from .free_query.plan import plan_free_query

    return plan_with_contents(partial(plan_free_query, sql), context)
