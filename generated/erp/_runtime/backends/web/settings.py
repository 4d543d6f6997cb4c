"""A REST or SOAP source's settings."""

from urllib.parse import urljoin

from yarl import URL

from ...contract.sources import WebSource
from ...model.source import Source


def web_settings(source: Source) -> WebSource:
    assert isinstance(source.settings, WebSource)
    return source.settings


def configured_url(source: Source, own: str | None = None) -> str:
    """The overlay's address, else an operation's `own`, else the spec's. Empty if none is set."""
    templates = (source.settings.url, own, source.settings.spec_url)
    return next(filter(None, (source.environment.expand(each or "") for each in templates)), "")


def beside_source(template: str, source: Source, request_url: str) -> str:
    """An address from the overlay, absolute or relative to the source's, as it is sent."""
    # Against the base, since arguments help to make the request's own path.
    base = configured_url(source) or urljoin(request_url, "/")
    url = urljoin(base.partition("?")[0].rstrip("/") + "/", source.environment.expand(template))
    return str(URL(url).with_user(None))
