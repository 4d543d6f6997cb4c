"""SQL databases: tables, named queries and read-only SQL that a model writes."""

from ...model.backend import Backend
from ...model.source import Source
from .backend import SqlBackend


def open_backend(source: Source) -> Backend:
    return SqlBackend(source)
