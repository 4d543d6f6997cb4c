"""A REST or SOAP source's settings."""

from ...contract.sources import WebSource
from ...model.source import Source


def web_settings(source: Source) -> WebSource:
    assert isinstance(source.settings, WebSource)
    return source.settings


def configured_url(source: Source, own: str | None = None) -> str:
    """The overlay's address, else an operation's `own`, else the spec's. Empty if none is set."""
    templates = (source.settings.url, own, source.settings.spec_url)
    return next(filter(None, (source.environment.expand(each or "") for each in templates)), "")
