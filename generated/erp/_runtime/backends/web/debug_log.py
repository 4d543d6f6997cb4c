"""Requests and responses for the debug log, less what the server's masks would not find."""

import contextlib
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote_plus

from ...common.field_names import MASK, mentions_credential
from ...common.values import parse_json
from ...common.web import media
from ...common.web.charsets import codec_for
from ...contract.backends.auth import SessionAuth
from ...contract.sources import WebSource
from ...model.backend import Call
from ...model.source import Source
from ...system import debug_log
from ...system.big_replies import HUGE
from .messages import WebRequest, WebResponse

_PARAMETER = re.compile(r"(?<=[?&;])([^=&;]+)=[^&;#]*")
# A page's hidden fields hold its CSRF token.
_HIDDEN_INPUT = re.compile(r"""<input\b[^<>]*\btype=["']?hidden\b[^<>]*>""", re.I)
_SHOWN_FOR_LOGIN = ("content-type", "content-length", "accept", "soapaction", "date")
_PLAIN_TEXT = ("text/plain", "text/html")


class ExchangeLog:
    """`call` is None for a request of the server's own, such as for an OAuth2 token."""

    def __init__(self, source: Source, call: Call | None) -> None:
        auth = source.settings.auth if isinstance(source.settings, WebSource) else None
        logins = [entry.login for entry in auth or () if isinstance(entry, SessionAuth)]
        # A login's reply holds a token that is not yet known as a secret, under any name.
        self._is_login = call is None or call.operation in logins
        self._source = source
        csrf = source.settings.csrf if isinstance(source.settings, WebSource) else None
        self._csrf_header = csrf.header.lower() if csrf else None
        self._arguments = call.arguments if call else {}

    def request(self, request: WebRequest) -> None:
        self._write(f"> {request.method} {self._url(request.url)}", request.headers, request.body)

    def response(self, response: WebResponse) -> None:
        self._write(f"< HTTP {response.status}", response.headers, response.body)

    def _write(self, start: str, headers: Mapping[str, str], content: bytes | None) -> None:
        lines = [f"{self._source.name} {start}"]
        lines += [f"{name}: {self._header(name, value)}" for name, value in headers.items()]
        body = None
        if content and self._is_login:
            body = f"({len(content)} bytes of a login, not shown)"
        elif content:
            body = _body(content, headers.get("Content-Type", ""), self._source.masks_field)
        debug_log.write(lines, body, self._arguments)

    def _header(self, name: str, value: str) -> str:
        is_shown = name.lower() in _SHOWN_FOR_LOGIN or not self._hides(name)
        return self._url(value) if is_shown else MASK

    def _url(self, text: str) -> str:
        def masked(match: re.Match[str]) -> str:
            is_hidden = match[1].strip() != "charset" and self._hides(unquote_plus(match[1]))
            return f"{match[1]}={MASK}" if is_hidden else _readable(match[0])

        return _PARAMETER.sub(masked, text)

    def _hides(self, name: str) -> bool:
        is_secret = name.lower() == self._csrf_header or mentions_credential(name)
        return self._is_login or is_secret or self._source.masks_field(name)


def _body(content: bytes, media_type: str, masks_field: Callable[[str], bool]) -> Any:
    """Only a format that names each field is shown, so not multipart, or CSV, which may not."""
    if len(content) > HUGE:  # Masking it would hold up every other call.
        return f"({len(content)} bytes, not shown)"
    charset = media.charset_of(media_type)
    text = content.decode(codec_for(charset) or "utf-8-sig", "replace")
    with contextlib.suppress(ValueError, RecursionError):
        if media.bare(media_type) == media.FORM:
            return _form(text, masks_field)
        if media.is_xml(media_type):
            return _xml(content, charset, masks_field)
        if media.is_text(media_type) and text.lstrip().startswith(("{", "[")):
            return parse_json(text)
        if media.is_json(media_type) or media.bare(media_type) in _PLAIN_TEXT:
            return _HIDDEN_INPUT.sub(f"<input {MASK}>", text)
    return f"({len(content)} bytes, not shown)"


def _form(text: str, masks_field: Callable[[str], bool]) -> str:
    def shown(pair: str) -> str:
        name = pair.partition("=")[0]
        # A nested field is named as in `user[phone]` or `user.phone`.
        is_masked = any(map(masks_field, re.split(r"[\[\].]", unquote_plus(name))))
        return f"{name}={MASK}" if is_masked else _readable(pair)

    return "&".join(map(shown, text.split("&")))


def _readable(pair: str) -> str:
    """JSON or XML in a parameter is decoded, for people to read."""
    text = unquote_plus(pair)
    return text if text.partition("=")[2].startswith(("{", "[", "<")) else pair


def _xml(content: bytes, charset: str | None, masks_field: Callable[[str], bool]) -> str:
    # lxml is slow to import, and a REST source seldom needs it.
    from lxml import etree

    from ...common.web.xml import parse_xml

    root = parse_xml(content, charset)
    elements = list(root.iter("*"))
    by_id = {f"#{element.get('id')}": element for element in elements if element.get("id")}

    def mask(element: etree._Element) -> None:
        # In SOAP's encoding, a value may stand elsewhere in the envelope.
        references = [each.get("href", "") for each in element.iter("*")]
        tail = element.tail
        element.clear()
        element.text, element.tail = MASK, tail
        for reference in references:
            if reference in by_id:
                mask(by_id.pop(reference))

    for element in elements:
        name = element.tag.rpartition("}")[2]
        # WS-Security's digest is made from the password, whatever the masks reveal.
        if masks_field(name) or name == "Password":
            mask(element)
        elif (element.text or "").lstrip().startswith("<"):
            # Many services put a whole document into one string.
            element.text = _body(str(element.text).encode(), "text/xml; charset=utf-8", masks_field)
    return etree.tostring(root, encoding="unicode")
