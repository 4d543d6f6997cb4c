"""Databases, from a DDL script or a SQLite file."""

import re
from collections.abc import Iterator

from ...changes.change import BuiltSource, Change
from ...model import Operation, Source, Spec
from ...runtime.contract.backends.sql import QueryBinding
from ...runtime.contract.limits import BreakerSettings
from ...runtime.contract.sources import SqlSource
from ..context import SourceContext
from .base import Evidence, SourceKind

_KEYWORD = re.compile(r"(?i)\bcreate\s+(\w+\s+){0,4}(table|view)\b")


class SqlKind(SourceKind):
    name = "sql"
    settings_type = SqlSource
    backend_package = "sql"
    is_web = False
    is_cacheable = False

    def recognise(self, text: str, suffix: str) -> Evidence:
        if text.startswith("SQLite format 3\x00"):
            return Evidence.FIRST_BYTES
        if _KEYWORD.search(text):
            return Evidence.KEYWORD
        return Evidence.WEAK if suffix == ".sql" else Evidence.NONE

    def load(self, context: SourceContext) -> Spec:
        from ..sql import load

        return load(context)

    def settings(self, source: Source) -> SqlSource:
        config, spec = source.config, source.spec
        assert spec.settings is not None
        return SqlSource(
            url=config.url,
            spec_url=None if config.url else spec.url,
            budgets=source.budgets,
            breaker=config.breaker.as_record(BreakerSettings),
            spec=spec.settings,
        )

    def overlay_values(self, operation: Operation) -> object:
        return operation.binding.params if isinstance(operation.binding, QueryBinding) else None

    def download_name(self, content: bytes) -> str:
        return "schema.sql"

    def compare(self, old: BuiltSource, new: BuiltSource) -> Iterator[Change]:
        from .table_changes import table_changes

        return table_changes(old, new)
