"""The backend for `Http` requests."""

from ...model.backend import Backend
from ...model.source import Source


def open_backend(source: Source) -> Backend:
    # Imported here, so that the spec reader can use `media` without loading aiohttp.
    from .backend import HttpBackend

    return HttpBackend(source)
