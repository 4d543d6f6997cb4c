"""What a mock has in place of a real server's settings, variables and backends."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from ...call.upstreams import Upstreams
from ...common.variables import VARIABLE
from ...contract.names import MOCK_VARIABLE
from ...contract.settings import Settings
from ...contract.sources import SourceSettings, SqlSource, WebSource
from ...model.backend import Backend
from ...system.environment import Environment
from .web import SampleBackend

# No name under `.invalid` can ever resolve.
_ADDRESS = "http://mock.invalid"
_ANY_VALUE, _ANY_SECRET = "1", "12345678"


def mock_settings(real: Settings, state: Path) -> Settings:
    """Nothing in them leads to an upstream, to Redis or to a real server's files."""
    os.environ[MOCK_VARIABLE] = "1"
    return replace(
        real,
        description=f"This is a mock: every result is made up. {real.description}".strip(),
        state="",
        audit=replace(real.audit, file="audit.jsonl"),
        exports=real.exports and replace(real.exports, folder=str(state / "exports")),
        access=real.access and replace(real.access, credentials={}),
        sources={name: _unreachable(source) for name, source in real.sources.items()},
    )


def _unreachable(source: SourceSettings) -> SourceSettings:
    source = replace(source, url=_ADDRESS, spec_url=None)
    if isinstance(source, WebSource):
        return replace(source, auth=(), spec_auth=None, headers={}, tls=None, proxy=None)
    return source


class MockEnvironment(Environment):
    """For the values that tools send. Callers still sign in with the real variables."""

    def expand(self, template: str) -> str:
        return VARIABLE.sub(self._value_or_any, template)

    def secret(self, template: str) -> str:
        return _ANY_SECRET

    def _value_or_any(self, match: re.Match[str]) -> str:
        value = self.get(match[1]) or match[2]
        return _ANY_VALUE if value is None else value


class MockUpstreams(Upstreams):
    async def backend(self, name: str) -> Backend:
        if name not in self._backends:
            source = self.sources[name]
            if isinstance(source.settings, SqlSource):
                from .sql import MockDatabase

                self._backends[name] = MockDatabase(source)
            else:
                tools = [tool for tool in self._tools if tool.source == name]
                self._backends[name] = SampleBackend(source, tools)
        return self._backends[name]
