"""Stands in for a database: the real SQL backend, on a throwaway SQLite file for each caller."""

import contextlib
import dataclasses
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...backends.sql.backend import SqlBackend
from ...backends.sql.engines.sqlite import ENGINE
from ...backends.sql.plans import Context
from ...common.errors import ToolError
from ...common.sql.values import conditions_of
from ...contract.backends.sql import TABLES_FILE, Catalog, QueryBinding, tables_named
from ...contract.requests import Table
from ...contract.sources import SqlSource
from ...model.backend import Admitted, Call, Prepared
from ...model.reply import Reply
from ...model.source import Source
from .rows import database_image

_FILE = "mock.db"
_REFUSED = "The database refused:"


@dataclasses.dataclass(frozen=True)
class _Routed:
    backend: SqlBackend
    prepared: Any
    is_written: bool
    """By a person or a model, for the real database's dialect."""

    def preview(self) -> dict[str, Any]:
        return dict(self.prepared.preview())


class MockDatabase:
    binding_type = QueryBinding
    linger = 0.0

    def __init__(self, source: Source) -> None:
        assert isinstance(source.settings, SqlSource)
        self._source, self._options = source, source.settings.spec
        self._settings = replace(source.settings, url=f"sqlite:///{_FILE}")
        self._tables = source.folder / TABLES_FILE
        self._scratch = tempfile.TemporaryDirectory(
            prefix="mcpgen-mock-", ignore_cleanup_errors=True
        )
        self._backends: dict[str, SqlBackend] = {}

    async def prepare(self, request: Any, binding: QueryBinding, call: Call) -> Prepared:
        if binding.shape == "call":
            message = "The mock's SQLite cannot run a stored procedure. Tell the user."
            raise ToolError("not_configured", message)
        if call.caller.user not in self._backends:
            self._backends[call.caller.user] = self._open(call)
        backend = self._backends[call.caller.user]
        prepared = await backend.prepare(request, binding, call)
        return _Routed(backend, prepared, not isinstance(request, Table))

    async def send(self, admitted: Admitted[_Routed]) -> Reply:
        routed = admitted.prepared
        try:
            return await routed.backend.send(admitted.carrying(routed.prepared, admitted.call))
        except ToolError as error:
            is_foreign = routed.is_written and self._options.dialect != "sqlite"
            if error.message.startswith(_REFUSED) and "constraint failed" not in error.message:
                cause = error.message.removeprefix(_REFUSED)
                doubt = f" The real {self._options.dialect} database may." if is_foreign else ""
                error.message = f"The mock's SQLite cannot run this.{doubt} It says:{cause}"
            raise

    async def check(self, probe: Admitted[None] | None = None) -> str:
        return f"a mock, with made-up rows in {len(_catalog(self._tables))} tables"

    async def close(self) -> None:
        for backend in self._backends.values():
            await backend.close()
        self._scratch.cleanup()

    def _open(self, call: Call) -> SqlBackend:
        folder = Path(tempfile.mkdtemp(dir=self._scratch.name))
        (folder / TABLES_FILE).write_bytes(msgspec.json.encode(_catalog(self._tables)))
        (folder / _FILE).write_bytes(_image(self._tables, msgspec.json.encode(self._filters(call))))
        return SqlBackend(
            dataclasses.replace(
                self._source, settings=self._settings, folder=folder, overlay_folder=folder
            )
        )

    def _filters(self, call: Call) -> list[tuple[str, str, str, Any]]:
        """The source's and those of the caller's roles, with this caller's values."""
        catalog, options = _catalog(self._tables), self._options
        stated = [
            (key, name, *pair)
            for key, where in options.filters.items()
            for name, condition in where.items()
            for pair in conditions_of(condition)
        ]
        for role in sorted(call.caller.roles & options.roles.keys()):
            limits = options.roles[role].tables.items()
            stated += [(key, *condition) for key, limit in limits for condition in limit.where]
        context = Context(
            source=self._source, options=options, catalog=catalog, engine=ENGINE, call=call
        )
        filters = []
        for key, name, operator, operand in stated:
            # The call itself is refused, if it needs a claim that its caller lacks.
            with contextlib.suppress(ToolError):
                if column := catalog[key].find(name):
                    filters.append((key, column.name, operator, context.configured(operand)))
        return filters


@lru_cache(maxsize=32)
def _catalog(file: Path) -> Catalog:
    """The tables as SQLite can hold them: it has no schemas, arrays or foreign collations."""
    catalog = msgspec.json.decode(file.read_bytes(), type=Catalog)
    for key in [k for k, table in catalog.items() if len(tables_named(catalog, table.name)) > 1]:
        catalog[key].name, catalog[key].exact = key, True
    for column in (column for table in catalog.values() for column in table.columns):
        column.collation, column.loose, column.single = "", False, False
        column.kind = "json" if column.kind == "array" else column.kind
    return catalog


@lru_cache(maxsize=32)
def _image(file: Path, encoded_filters: bytes) -> bytes:
    """Kept, since each task of an eval starts from the same rows."""
    filters: dict[tuple[str, str], list[tuple[str, Any]]] = {}
    for key, name, operator, operand in msgspec.json.decode(encoded_filters):
        filters.setdefault((key, name), []).append((operator, operand))
    return database_image(_catalog(file), filters)
