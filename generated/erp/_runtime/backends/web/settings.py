"""A REST or SOAP source's settings."""

import re
from urllib.parse import quote, urljoin

from yarl import URL

from ...contract.sources import WebSource
from ...model.source import Source

_WITH_LOGIN = re.compile(r"(\w+://)((?:\$\{[^}]*\}|[^/?#@])*+)(@.*)", re.DOTALL)


def web_settings(source: Source) -> WebSource:
    assert isinstance(source.settings, WebSource)
    return source.settings


def expanded_address(template: str, source: Source) -> str:
    """A `/`, `?` or `#` in a password's variable would turn a part of it into the host."""
    expand = source.environment.expand
    if not (parts := _WITH_LOGIN.match(template)):
        return expand(template)
    return parts[1] + quote(expand(parts[2]), safe="%:") + expand(parts[3])


def configured_url(source: Source, own: str | None = None) -> str:
    """The overlay's address, else an operation's `own`, else the spec's. Empty if none is set."""
    templates = (source.settings.url, own, source.settings.spec_url)
    return next(filter(None, (expanded_address(each or "", source) for each in templates)), "")


def beside_source(template: str, source: Source, request_url: str) -> str:
    """An address from the overlay, absolute or relative to the source's, as it is sent."""
    # Against the base, since arguments help to make the request's own path.
    base = configured_url(source) or urljoin(request_url, "/")
    url = urljoin(base.partition("?")[0].rstrip("/") + "/", source.environment.expand(template))
    return str(URL(url).with_user(None))
