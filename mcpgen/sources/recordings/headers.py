"""The headers that belong to the service, and not to the browser or the connection."""

import re

from .calls import Call, Pairs
from .credentials import HEADER_NAME, credentials_of
from .privacy import looks_like_name

_GENERAL = re.compile(
    r"accept(-.*)?|(content|sec|if|proxy|access-control|x-forwarded|x-b3|x-datadog|cf)-.*"
    r"|authorization|cookie|host|origin|referer|user-agent|connection|keep-alive|cache-control"
    r"|pragma|expires|dnt|te|priority|range|date|upgrade.*|transfer-encoding|expect|alt-used"
    r"|trace(parent|state)|baggage|sentry-trace|newrelic|postman-token|x-client-data|purpose"
    r"|(x-)?(request|correlation|trace|amzn-trace)-id"
)
_HARMLESS = re.compile(
    r"(?i)x-requested-with: XMLHttpRequest"
    r"|[\w-]*version: v?(\d{1,3}(\.\d{1,3}){0,2}|20\d\d-\d\d-\d\d)"
)


def own_headers(call: Call) -> Pairs:
    credentials = {each.name.lower() for each in credentials_of(call)}
    return [
        (name.lower(), value)
        for name, value in call.headers
        if HEADER_NAME.fullmatch(name)
        and looks_like_name(name)
        and not _GENERAL.fullmatch(name.lower())
        and name.lower() not in credentials
    ]


def constant_headers(calls: list[Call]) -> dict[str, str | None]:
    """Those that every call sent alike, each with its value if that is harmless."""
    sent = [own_headers(call) for call in calls]
    constant: dict[str, str | None] = {}
    for name, value in dict.fromkeys(pair for pairs in sent for pair in pairs):
        is_harmless = _HARMLESS.fullmatch(f"{name}: {value}")
        is_everywhere = all((name, value) in pairs for pairs in sent)
        if is_harmless and all(dict(pairs).get(name, value) == value for pairs in sent):
            constant[name] = value
        elif is_everywhere and "idempoten" not in name:
            constant[name] = None
    return constant
