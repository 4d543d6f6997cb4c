"""The cookies that a reply sets, and putting them on a request."""

from collections.abc import Iterable, Mapping

from multidict import CIMultiDict

from ..messages import WebRequest
from ..secrets import Secrets
from .credentials import set_configured

_SHORTEST_SECRET = 12


def cookies_after(headers: Mapping[str, str], before: Iterable[str] = ()) -> dict[str, str]:
    """`before` are `name=value` pairs. A cookie that the reply empties is gone."""
    lines = [*before, *CIMultiDict(headers).getall("Set-Cookie", [])]
    pairs = (line.partition(";")[0].partition("=") for line in lines)
    cookies = {name.strip(): value.strip() for name, _, value in pairs}
    return {name: value for name, value in cookies.items() if value not in ("", '""')}


def as_pairs(cookies: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"{name}={value}" for name, value in cookies.items())


def add_cookies(request: WebRequest, pairs: Iterable[str], secrets: Secrets) -> None:
    for pair in pairs:
        value = pair.partition("=")[2]
        if len(value) >= _SHORTEST_SECRET:  # Not such cookies as `lang=en`.
            secrets.register(value)
        set_configured(request, "Cookie", pair)
