"""Picks the calls to one service out of all that a browser loaded."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from ...naming import MAX_PATH_CHARS
from ...runtime.common.web.media import bare, is_html_document, is_json
from .calls import Address, Call, Recording

_ASSETS = "pictures, scripts, styles or fonts"
_ASSET_TYPES = {"image", "script", "stylesheet", "font", "media", "manifest", "texttrack"}
_ASSET_MEDIA = re.compile(
    r"(image|font|audio|video)/.*|text/css|.*(script|font.*|wasm|manifest.*|flash)"
)
_ASSET_PATH = re.compile(
    r"(?i)\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|css|m?js|map|woff2?|ttf|otf|eot|mp[34]|webm|wasm"
    r"|swf|webmanifest)$|/manifest\.json$|^/(static|assets|_next/static|\.well-known/appspecific)/"
)
_TRACKER_HOST = re.compile(
    r"[/.](google-analytics|googletagmanager|googlesyndication|doubleclick|analytics\.google"
    r"|hm\.baidu|cnzz|umeng|hotjar|clarity|nr-data|scorecardresearch|criteo|adnxs|mc\.yandex"
    r"|bat\.bing|ingest(\.\w+)?\.sentry|api\.segment|api-js\.mixpanel|api2?\.amplitude"
    r"|browser-intake-datadoghq|cloudflareinsights|fullstory)\.[a-z.]+$"
)
_TRACKER_PATH = re.compile(
    r"(?i)/([gjr]/collect|(matomo|piwik)\.php|cdn-cgi/.*|api/\d+/envelope|gen_204|beacon)/?$"
)
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")


@dataclass(frozen=True)
class Selection:
    calls: list[Call]
    origin: str
    """With the path that `--url` named, which the calls then lack."""
    left_out: Counter[str]
    other_origins: list[str]


def select(recording: Recording, wanted: Address | None) -> Selection:
    """The calls to `wanted`, or if there are none, to the host that got the most."""
    left_out: Counter[str] = Counter()
    calls = []
    usable = [call for call in recording.calls if len(call.origin + call.path) <= MAX_PATH_CHARS]
    left_out["calls with an overlong address"] = len(recording.calls) - len(usable)
    pages = (call for call in usable if call.status == 200 and _is_page(call))
    site = None if recording.is_curated else next((_site(page.origin) for page in pages), None)
    for call in usable:
        is_foreign = site not in (None, _site(call.origin))
        is_foreign &= not wanted or wanted.origin != call.origin
        if reason := _why_left_out(call, recording.is_curated, is_foreign):
            left_out[reason] += 1
        else:
            calls.append(call)
    # Routes are counted, so that a page which polls another host does not outweigh the service.
    origins = Counter(origin for origin, _ in dict.fromkeys((c.origin, c.path) for c in calls))
    if wanted and wanted.origin in origins:
        origin = wanted.origin
    else:
        origin = max(origins, key=lambda each: (_site(each) == site, origins[each]), default="")
    kept = [call for call in calls if call.origin == origin]
    left_out["calls to other hosts"] = len(calls) - len(kept)
    others = [each for each, _ in origins.most_common() if each != origin]
    prefix = wanted.path.rstrip("/") if wanted else ""
    below = [call for call in kept if f"{call.path}/".startswith(f"{prefix}/")]
    if not below:
        return Selection(kept, origin, +left_out, others)
    left_out["calls outside --url"] = len(kept) - len(below)
    kept = [replace(call, path=call.path.removeprefix(prefix) or "/") for call in below]
    return Selection(kept, origin + prefix, +left_out, others)


def _site(origin: str) -> str:
    """Roughly the registered domain. It only ranks hosts, and `--url` overrules it."""
    host = re.sub(r"^\w+://|:\d+$", "", origin)
    found = re.search(r"[^.]+(\.(com?|org|net|gov|edu|ac))?\.[a-z]+$", host)
    return found[0] if found else host


def _why_left_out(call: Call, is_curated: bool, is_foreign: bool) -> str | None:
    if not call.origin.startswith(("http://", "https://", "{{")) or call.status == 101:
        return "calls that are not HTTP"
    if call.method not in _METHODS:
        return "preflights or other methods"
    if call.body and re.search(r"<([\w-]+:)?Envelope[\s>]", call.body.text):
        return "SOAP calls, which need the WSDL"
    if is_curated:
        return None
    is_tracker = _TRACKER_HOST.search(call.origin) or _TRACKER_PATH.search(call.path)
    if is_tracker or call.resource_type in ("ping", "beacon", "cspviolationreport"):
        return "trackers"
    if _is_asset(call):
        return _ASSETS
    if call.status is not None and not (200 <= call.status < 300 or call.status == 304):
        return "failed or redirected calls"
    if _is_page(call):
        return "pages"
    # No list names every advertiser, but few of them answer with data.
    has_data = call.received is not None or bool(call.reply and is_json(call.reply.media_type))
    is_signed_in = bool(call.header("authorization"))
    return "trackers" if is_foreign and not (has_data or is_signed_in) else None


def _is_asset(call: Call) -> bool:
    if call.method != "GET":
        return False
    destination = call.header("sec-fetch-dest").replace("style", "stylesheet")
    if _ASSET_TYPES & {call.resource_type, destination} or _ASSET_PATH.search(call.path):
        return True
    media_type = call.reply.media_type if call.reply else call.header("accept").split(",")[0]
    return call.received is None and bool(_ASSET_MEDIA.fullmatch(bare(media_type)))


def _is_page(call: Call) -> bool:
    if call.reply is None:
        return call.header("accept").startswith("text/html")
    if is_html_document(call.reply.text):
        return True
    # A write that answers a bare "ok" under this label is still a call.
    is_markup = call.method == "GET" or call.reply.text.lstrip().startswith("<")
    return "html" in call.reply.media_type and call.received is None and is_markup
