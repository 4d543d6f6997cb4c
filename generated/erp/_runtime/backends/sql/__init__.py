"""SQL databases: tables, named queries and read-only SQL that a model writes."""

from ...model.backend import Backend, Source


def open_backend(source: Source) -> Backend:
    # The generator imports this package's plain modules, and should not wait for SQLAlchemy.
    from .backend import SqlBackend

    return SqlBackend(source)
