"""An HTML page that comes in place of an answer, as from a login or a proxy."""

import html
import re

from ...common.errors import ToolError
from ...common.web.media import HTML_PROLOGUE, is_html_document
from ..web.failures import bounded
from ..web.messages import WebResponse

_FRAGMENT = re.compile(
    rf"{HTML_PROLOGUE}<(?:head|body|script|meta|title|style|link|form|iframe|frameset|center|div|span"
    r"|table|font|pre|h[1-6]|br|p|b|a)[\s/>]",
    re.IGNORECASE | re.DOTALL,
)
_UNSEEN = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)>?|<[^<>]*>", re.IGNORECASE | re.DOTALL)
_START = 50_000


def is_page(response: WebResponse, codec: str) -> bool:
    start = response.body[:4096].decode(codec, "replace")
    return bool(
        is_html_document(start) or ("html" in response.media_type and _FRAGMENT.match(start))
    )


def page_failure(response: WebResponse, codec: str, promised: str, *, is_read: bool) -> ToolError:
    page = response.body[:_START].decode(codec, "replace")
    said = f"The service answered with an HTML page in place of {promised}"
    cause = "It may be a login page, or come from a proxy or a wrong address"
    words = " ".join(html.unescape(_UNSEEN.sub(" ", page)).split())
    details = {"status": response.status, "body": bounded(words)}
    if is_read:
        advice = "Ask the user to check the service's address and credentials."
        return ToolError("upstream_error", f"{said}. {cause}. {advice}", **details)
    advice = "The change may or may not have been made: check before calling again."
    return ToolError("outcome_unknown", f"{said}. {cause}. {advice}", **details)
