"""Pages are built as element trees, so that no text can become markup."""

import base64
import hashlib
import json
import unicodedata
from pathlib import Path
from string import Template
from typing import Literal
from xml.etree.ElementTree import Element, tostring

from starlette.responses import HTMLResponse, Response

Child = Element | str | None
_LAYOUT = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
_STYLE = _LAYOUT.template.partition("<style>")[2].partition("</style>")[0]
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    # Under `no-referrer` a browser would post our own forms with the origin "null".
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_UNSEEN = ("Cc", "Cf", "Cs", "Zl", "Zp")


def tag(name: str, /, *children: Child, **attributes: str | None) -> Element:
    given = {
        key.rstrip("_").replace("_", "-"): value
        for key, value in attributes.items()
        if value is not None
    }
    element = Element(name, given)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + _visible(child)
        elif child:
            element.text = (element.text or "") + _visible(child)
    return element


def hidden(name: str, value: str) -> Element:
    return tag("input", type="hidden", name=name, value=value)


def notice(kind: Literal["good", "bad", "warning"], *content: Child) -> Element:
    """What came of the last step. A screen reader says it first."""
    role = "status" if kind == "good" else "alert"
    return tag("div", *content, class_=f"notice {kind}", role=role)


def document(language: str, title: str, body: Element, status: int) -> Response:
    parts = {"title": tag("title", title), "body": body}
    texts = {name: tostring(part, "unicode", method="html") for name, part in parts.items()}
    return HTMLResponse(_LAYOUT.substitute(texts, language=language), status, HEADERS)


def _visible(text: str) -> str:
    """Spells out characters that could hide or reorder what an approver reads."""
    if text.isprintable():
        return text
    return "".join(
        (
            json.dumps(char)[1:-1]
            if unicodedata.category(char) in _UNSEEN and char not in "\n\t"
            else char
        )
        for char in text.replace("\r\n", "\n")
    )
