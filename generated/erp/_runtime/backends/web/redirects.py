"""What a 3xx means after a read and after a write (RFC 9110, section 15.4)."""

import re
from dataclasses import replace

from yarl import URL

from ...common.errors import CredentialsRejected, ToolError, outcome_unknown
from ...common.web.urls import REDIRECT_STATUSES, origin
from .messages import WebRequest, WebResponse

MAX_REDIRECTS = 5

_CONDITIONS = ("If-None-Match", "If-Modified-Since")
_LOGIN_PATH = re.compile(
    r"(?:(?<![a-z])|user|admin)(?:(?:log|sign)[-_]?(?:in|on)(?:[-_]?(?:form|page))?|sso"
    r"|sessions?/new)(?:\.\w+)?/?(?:;.*)?$",
    re.I,
)
_SINGLE_SIGN_ON = ("SAMLRequest", "redirect_uri", "wtrealm")
_FAILURE = re.compile("error|fail|denied|invalid|unauthori[sz]ed|forbidden", re.I)


class UnclearRedirect(ToolError):
    """A redirect after a write that does not show whether the change was made."""

    def __init__(self, response: WebResponse, said: str, target: URL | None) -> None:
        error = outcome_unknown(said, status=response.status)
        super().__init__(error.code, error.message, **error.details)
        self.response = response
        self.to_login = bool(target and _is_login(target))
        self.to_failure = bool(target and _FAILURE.search(target.raw_path_qs))


def following(request: WebRequest, sent_to: str, response: WebResponse) -> WebRequest | None:
    """The request with which a read follows a redirect within the same origin."""
    target, status = _target(sent_to, response), response.status
    if not target or not _is_same_origin(target, sent_to):
        return None
    if status in (307, 308) or request.method in ("GET", "HEAD"):
        return replace(request, url=str(target))
    if status != 303:
        # Repeated as a GET, a POST would lose its body and so its meaning.
        return None
    headers = request.headers.copy()
    headers.popall("Content-Type", None)
    return WebRequest("GET", str(target), headers)


def check_destination(
    asked: str, reached: str, response: WebResponse, status: int, advice: str
) -> None:
    """Refuses the login page at which a read's redirects, the last with `status`, have ended."""
    url = URL(reached, encoded=True)
    is_page = response.media_type in ("text/html", "application/xhtml+xml")
    if is_page and _is_login(url) and not _is_login(URL(asked, encoded=True)):
        said = f"The service redirected the call to its login page, {_shown(url)}."
        raise CredentialsRejected("upstream_error", f"{said} {advice}", status=status)


def after_read(request: WebRequest, response: WebResponse, advice: str) -> WebResponse:
    """For a 3xx that was not followed. `advice` is about credentials."""
    status, target = response.status, _target(request.url, response)
    if status == 304 and not any(name in request.headers for name in _CONDITIONS):
        message = "The service answered HTTP 304 (not modified) to a call that set no condition"
        fix = "Ask the user to check any cache or proxy before it."
        raise ToolError("upstream_error", f"{message}, and sent no data. {fix}", status=status)
    if not target and status == 303:
        message = "The service answered HTTP 303 and named no address. Tell the user."
        raise ToolError("upstream_error", message, status=status)
    if not target:
        return response
    said = _said(status, target)
    if _is_login(target):
        raise CredentialsRejected("upstream_error", f"{said} {advice}", status=status)
    if not _is_same_origin(target, request.url):
        why = "No redirect to another scheme, host or port is followed."
    elif following(request, request.url, response):
        why = "Its redirects do not end."
    else:
        why = f"Following it would turn the {request.method} into a GET."
    fix = "If the service has moved, ask the user to correct the source's `url`."
    raise ToolError("upstream_error", f"{said} {why} {fix}", status=status)


def after_write(request: WebRequest, response: WebResponse, advice: str) -> WebResponse:
    """A write follows no redirect, since its user confirmed one request to one address."""
    status, target = response.status, _target(request.url, response)
    if status == 304:
        message = "The service answered HTTP 304 (not modified), so it changed nothing."
        fix = "Check whether the item was already as the call wanted it."
        raise ToolError("upstream_error", f"{message} {fix}", status=status)
    if not target:
        raise UnclearRedirect(response, f"The service answered HTTP {status}.", None)
    here, said = URL(request.url, encoded=True), _said(status, target)
    asks_to_resend = status in (307, 308)
    if _is_login(target):
        # A change of password may end at the login page too, but not with a way back to itself.
        ways_back = (value.partition("?")[0] for value in target.query.values())
        if asks_to_resend or any(way.endswith(here.path) for way in ways_back):
            message = f"{said} The change was not made. {advice}"
            raise CredentialsRejected("upstream_error", message, status=status)
        raise UnclearRedirect(response, f"{said} {advice}", target)
    if asks_to_resend or (status == 301 and target.path.rstrip("/") == here.path.rstrip("/")):
        fix = "If the item has moved, call again with its new identifiers; otherwise tell the user."
        raise ToolError("upstream_error", f"{said} The change was not made. {fix}", status=status)
    unclear = UnclearRedirect(response, said, target)
    if status != 303 or unclear.to_failure or not _is_same_origin(target, request.url):
        raise unclear
    warning = "The service handled the request and put its result at `location`, unread so far."
    return replace(response, body=b"", warnings=(warning,))


def _target(sent_to: str, response: WebResponse) -> URL | None:
    location = response.headers.get("Location")
    if response.status not in REDIRECT_STATUSES or location is None:
        return None
    try:
        is_encoded = location.isascii() and " " not in location
        target = URL(sent_to, encoded=True).join(URL(location, encoded=is_encoded))
        origin(target)  # A bad port shows only when it is read.
    except ValueError:
        return None
    return target.with_fragment(None)


def _is_same_origin(target: URL, url: str) -> bool:
    has_login = target.raw_user or target.raw_password
    return origin(target) == origin(URL(url, encoded=True)) and not has_login


def _is_login(url: URL) -> bool:
    return bool(_LOGIN_PATH.search(url.path)) or any(key in url.query for key in _SINGLE_SIGN_ON)


def _said(status: int, target: URL) -> str:
    what = "a login page, " if _is_login(target) else ""
    return f"The service answered HTTP {status}: a redirect to {what}{_shown(target)}."


def _shown(url: URL) -> str:
    """Without the query and path parameters, which often hold a signature or a session."""
    public = url.with_user(None) if url.host else url
    return re.split("[?;]", str(public))[0][:200]
