"""Facts about web addresses, for a server's calls and the commands' own requests."""

from yarl import URL

REDIRECT_STATUSES = (301, 302, 303, 307, 308)


def origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.raw_host, url.port
