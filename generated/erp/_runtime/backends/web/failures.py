"""An HTTP status that is no success, as an error that tells the model what to do."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from ...common.errors import (
    AnswerLost,
    CredentialsRejected,
    ToolError,
    UpstreamDown,
    outcome_unknown,
)
from ...common.values import json_text
from .messages import WebResponse

MAX_BODY_CHARS = 2000
CHECK_CREDENTIALS = "It refused the server's credentials. Ask the user to check them."
# Read backwards from a cut: the start of a credential, an address or a number in groups.
_UNFINISHED = re.compile(r"[!#-&(-;=?-~]*(?: [0-9()+-]+){0,5}")


def token_outdated(status: int = 401) -> ToolError:
    """For a write that was refused for an old token. Even so it is not sent a second time."""
    message = "The service no longer accepts the server's token, and did not make the change."
    return ToolError("unavailable", f"{message} Call again, which signs in anew.", status=status)


@contextmanager
def before_sending(step: str) -> Iterator[None]:
    """Around a request of the server's own, whose lost answer says nothing of the call's."""
    try:
        yield
    except UpstreamDown as error:
        message = f"{step} failed, so the call was not sent. {error.message}"
        raise UpstreamDown(error.code, message, **error.details) from None


def failure(response: WebResponse, body: Any) -> ToolError:
    """`body` is the reply as JSON data or text."""
    status = response.status
    said = f"The service answered HTTP {status}"
    details = {"status": status, "body": bounded(body)}
    if status == 401:
        advice = response.credentials_advice or CHECK_CREDENTIALS
        return CredentialsRejected("upstream_error", f"{said}. {advice}", **details)
    if status == 403 and response.credentials_advice:
        return ToolError("upstream_error", f"{said}. {response.credentials_advice}", **details)
    if status == 303:
        # A backend that needs its result in the reply cannot take this for a write's success.
        return outcome_unknown(f"{said}: a redirect in place of a result.", **details)
    if status == 404:
        advice = "it has no such item. Check the identifiers in the arguments."
        return ToolError("not_found", f"{said}: {advice}", **details)
    if status == 429:
        message = f"{said}: too many requests. Wait before calling again."
        return ToolError("rate_limited", message, retry_after=_retry_after(response), **details)
    if status == 503:
        # A proxy also says this when the service behind it is slow or stops half way.
        message = f"{said}: it is unavailable. Try again later."
        return AnswerLost("unavailable", message, retry_after=_retry_after(response), **details)
    if status in (502, 504):
        # A gateway gave up, which says nothing of what the service behind it did.
        message = f"{said}: its gateway got no proper answer. Try again later."
        return AnswerLost("unavailable", message, **details)
    return ToolError("upstream_error", f"{said}: {_advice(response)}", **details)


def bounded(body: Any) -> Any:
    """The start of a body. Masks come later, so fields keep their names and no word is cut."""
    room = MAX_BODY_CHARS

    def keep(node: Any) -> Any:
        nonlocal room
        if isinstance(node, dict | list):
            kept: dict[Any, Any] = {}
            for key, item in node.items() if isinstance(node, dict) else enumerate(node):
                room -= len(key) + 4 if isinstance(key, str) else 1
                if room <= 0:
                    kept["…"] = "…"
                    break
                kept[key] = keep(item)
            return kept if isinstance(node, dict) else list(kept.values())
        text, before = node if isinstance(node, str) else json_text(node), room
        room -= len(text)
        return node if room >= 0 else _whole_words(text[:before]) + "…"

    return None if body is None or body == "" else keep(body)


def _whole_words(start: str) -> str:
    unfinished = _UNFINISHED.match(start[::-1])
    return start[: len(start) - unfinished.end()] if unfinished else start


def _advice(response: WebResponse) -> str:
    status = response.status
    if status < 400:
        return "it sent no result, and no one address at which to find it. Tell the user."
    if status == 403:
        return "the server's account may not do this. Tell the user."
    if status == 407:
        return "the proxy wants credentials. Ask the user to put them in the proxy's address."
    if status == 408:
        return "it stopped waiting for the request. Try again."
    if status == 428:
        return (
            "it wants If-Match, with the `etag` from a read of the item. If this tool has no such "
            "argument, ask the user to add it: `params: {If-Match: {add: header}}`."
        )
    if 400 <= status < 500:
        return "it refused the request. Read its reason and correct the arguments."
    return "it failed. Tell the user; if this call changes data, check whether it took effect."


def _retry_after(response: WebResponse) -> int | None:
    text = response.headers.get("Retry-After", "")
    try:
        moment = parsedate_tz(text)
        return max(0, math.ceil(mktime_tz(moment) - time.time() if moment else float(text)))
    except (ValueError, OverflowError):
        return None
