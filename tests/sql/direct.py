"""A SQL source's reader and backend, without the server around them."""

import asyncio
from types import SimpleNamespace

import msgspec

from mcpgen.config import SourceConfig
from mcpgen.diagnostics import Diagnostics, Location
from mcpgen.runtime.backends.sql import open_backend
from mcpgen.runtime.contract import requests
from mcpgen.runtime.contract.backends.sql import TABLES_FILE, Catalog
from mcpgen.runtime.contract.limits import BreakerSettings, Budgets
from mcpgen.runtime.contract.sources import SqlSource
from mcpgen.runtime.model.backend import Admitted, Call
from mcpgen.runtime.model.caller import Caller
from mcpgen.runtime.model.source import Source
from mcpgen.runtime.system.environment import Environment
from mcpgen.sources.context import SourceContext
from mcpgen.sources.sql import load
from tests.support import write_files


def read(path, text=None, masked=(), **options):
    if text is not None:
        write_files(path.parent, {path.name: text})
    diagnostics = Diagnostics()
    spec = load(
        SourceContext(
            name="db",
            config=SourceConfig(sql=path.name, **options),
            folder=path.parent,
            diagnostics=diagnostics,
            locate=lambda *keys: Location(path),
            masks_field=lambda name: name in masked,
            selects=lambda operation: True,
        )
    )
    return SimpleNamespace(
        spec=spec,
        dialect=spec.settings.dialect,
        tables=msgspec.json.decode(spec.files[TABLES_FILE], type=Catalog),
        operations={operation.key: operation for operation in spec.operations},
        warnings=diagnostics.warnings,
    )


class Direct:
    def __init__(self, folder, ddl, masked=(), **options):
        found = read(folder / "schema.sql", ddl, masked, **options)
        write_files(folder, found.spec.files)
        self.operations = found.operations
        self.claims = {"org": {"id": 7}, "groups": ["a", "b"]}
        self.source = Source(
            name="db",
            settings=SqlSource(
                url=options.get("url"),
                spec_url=found.spec.url,
                budgets=Budgets(),
                breaker=BreakerSettings(failures=5, cooldown=30),
                spec=found.spec.settings,
            ),
            folder=folder,
            overlay_folder=folder,
            state_folder=folder / "state",
            environment=Environment("mcpgen-sql-test"),
            concurrency=2,
            masks_field=lambda name: name in masked,
            request_for=None,
        )
        self.backend = open_backend(self.source)

    def preview(self, key, arguments, cursor=None):
        return asyncio.run(self._call(key, arguments, cursor, send=False))

    def send(self, key, arguments, cursor=None):
        return asyncio.run(self._call(key, arguments, cursor, send=True))

    async def _call(self, key, arguments, cursor, send):
        operation = self.operations[key]
        call = Call(
            tool=key,
            risk=operation.guess.risk,
            caller=Caller("ann", claims=self.claims),
            arguments=arguments,
            max_items=2,
            cursor=cursor,
            deadline=asyncio.get_running_loop().time() + 30,
        )
        request = getattr(requests, operation.request.kind)(*operation.request.literals, arguments)
        prepared = await self.backend.prepare(request, operation.binding, call)
        return await self.backend.send(Admitted(prepared, call)) if send else prepared.preview()
