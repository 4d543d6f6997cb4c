"""HTTP Archives, as browsers and proxies save them."""

import base64
from typing import Any
from urllib.parse import unquote_plus

from msgspec import Struct, field

from ....diagnostics import unusable
from ....documents import Document
from ....runtime.common.web.media import FORM, bare
from ..calls import Body, Call, Credential, Recording, header_value, split_address
from .multipart import body_of
from .structure import structured


class _Pair(Struct, rename="camel"):
    name: str = ""
    value: Any = None
    file_name: str | None = None

    @property
    def text(self) -> str:
        return "" if self.value is None else str(self.value)


class _Content(Struct, rename="camel"):
    mime_type: str | None = None
    text: str | None = None
    encoding: str | None = None
    params: list[_Pair] | None = None


class _Request(Struct, rename="camel"):
    method: str
    url: str
    headers: list[_Pair] | None = None
    cookies: list[_Pair] | None = None
    post_data: _Content | None = None


class _Response(Struct):
    status: int | None = None
    content: _Content | None = None


class _Entry(Struct):
    request: _Request
    response: _Response | None = None
    resource_type: str | None = field(default=None, name="_resourceType")


class _Log(Struct):
    entries: list[_Entry]


class _Archive(Struct):
    log: _Log


def read_har(document: Document) -> Recording:
    calls, secrets = [], []
    for index, entry in enumerate(structured(document, _Archive, "a HAR file").log.entries):
        request, response = entry.request, entry.response or _Response()
        try:
            address = split_address(request.url)
        except ValueError:
            location = document.locate(["log", "entries", index, "request", "url"])
            message = f"the URL of entry {index + 1} cannot be read"
            raise unusable("bad-recording", message, location, "remove the entry") from None
        headers = [(each.name, each.text) for each in request.headers or ()]
        if request.cookies and not header_value(headers, "cookie"):
            cookies = (f"{each.name}={each.text}" for each in request.cookies)
            headers.append(("Cookie", "; ".join(cookies)))
        secrets += address.login
        call = Call(
            method=request.method.upper(),
            origin=address.origin,
            path=address.path,
            query=address.query,
            headers=headers,
            body=_sent(request.post_data, header_value(headers, "content-type")),
            status=None if response.status is None else max(response.status, 0),
            reply=_received(response.content),
            credentials=(Credential("basic"),) if address.login else (),
            resource_type=entry.resource_type or "",
        )
        calls.append(call)
    return Recording(calls, secrets=secrets)


def _sent(content: _Content | None, stated_type: str) -> Body | None:
    if content is None or not (content.text or content.params or stated_type):
        return None
    media_type = stated_type or content.mime_type or ""
    if content.text or not content.params:
        return body_of(media_type, content.text or "")
    decoded = unquote_plus if bare(media_type) == FORM else str
    parts = [(decoded(p.name), decoded(p.text)) for p in content.params if p.file_name is None]
    files = tuple(each.name for each in content.params if each.file_name is not None)
    return Body(media_type or FORM, "", parts, files)


def _received(content: _Content | None) -> Body | None:
    if content is None:
        return None
    text = content.text or ""
    if content.encoding == "base64":
        try:
            text = base64.b64decode(text).decode(errors="replace")
        except ValueError:
            text = ""
    return Body(content.mime_type or "", text)
