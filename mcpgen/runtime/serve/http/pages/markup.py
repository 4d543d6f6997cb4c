"""Pages are built as element trees, so that no text can become markup."""

import base64
import hashlib
import json
import unicodedata
from pathlib import Path
from string import Template
from xml.etree.ElementTree import Element, tostring

from starlette.responses import HTMLResponse, RedirectResponse, Response

from ....common.web.public_address import Address
from .sessions import Session

Child = Element | str | None
_LAYOUT = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
_STYLE = _LAYOUT.template.partition("<style>")[2].partition("</style>")[0]
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_HEADERS = {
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
    given = {key.rstrip("_"): value for key, value in attributes.items() if value is not None}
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


def _visible(text: str) -> str:
    """Spells out characters that could hide or reorder what an approver reads."""
    return "".join(
        (
            json.dumps(char)[1:-1]
            if unicodedata.category(char) in _UNSEEN and char not in "\n\t"
            else char
        )
        for char in text.replace("\r\n", "\n")
    )


class Site:
    def __init__(self, name: str, address: Address) -> None:
        self.name = name
        self.address = address

    def page(
        self, title: str, *content: Child, session: Session | None = None, status: int = 200
    ) -> Response:
        account = None
        if session:
            fields = (hidden("next", session.route), tag("bdi", session.user))
            account = self.form("/sign-out", session, *fields, tag("button", "Sign out"))
        header = tag("header", tag("strong", self.name), account)
        parts = {
            "title": tag("title", f"{title} - {self.name}"),
            "body": tag("body", header, tag("main", tag("h1", title), *content)),
        }
        texts = {name: tostring(part, "unicode", method="html") for name, part in parts.items()}
        return HTMLResponse(_LAYOUT.substitute(texts), status, _HEADERS)

    def form(self, route: str, session: Session | None, *fields: Child) -> Element:
        proof = hidden("csrf", session.csrf) if session else None
        return tag("form", proof, *fields, method="post", action=self.address.path(route))

    def redirect(self, route: str, query: str = "") -> Response:
        return RedirectResponse(self.address.path(route) + query, 303, _HEADERS)
