"""A response as a reply: data or a file, as the service and the spec say."""

import contextlib
import re
from collections.abc import Callable
from email.message import Message
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from ...common.field_names import is_cursor, may_be_credential
from ...common.values import encode_json, json_safe
from ...common.web.media import BINARY, is_json, is_json_lines, is_text, is_xml
from ...contract.backends.rest import DeclaredReply
from ...contract.sources import WebSource
from ...model.backend import Call
from ...model.reply import Attachment, Reply, ReplyFile
from ..web.failures import failure
from ..web.messages import WebResponse
from .decoding import Decoder
from .pages import is_page, page_failure

_HEADERS_OF_HEAD = ("Content-Type", "Content-Length", "Last-Modified", "ETag")
_UNDECLARED_PAGE = (
    "The reply is an HTML page, which the spec does not announce. If it is a login or an error "
    "page, the call may not have been carried out."
)


def read_reply(
    response: WebResponse,
    method: str,
    declared: DeclaredReply,
    settings: WebSource,
    masks_field: Callable[[str], bool],
    call: Call,
) -> Reply:
    reply = Reply(None, response.status, response.headers, warnings=response.warnings)
    decoder = Decoder(response, settings)
    if response.body:
        reply.data, reply.json_text = decoder.data(), decoder.json_text
        reply.warnings += tuple(decoder.warnings)
        if decoder.root_name and masks_field(decoder.root_name):
            reply.masked_name = decoder.root_name
        if decoder.is_binary:
            _attach(reply, response)
    if not response.succeeded:
        raise failure(response, reply.named(reply.data))
    # Where the spec offers both, the service must say that this one is the file.
    is_file = declared.file and (not declared.data or _has_disposition(response))
    if not response.body:
        _read_empty(reply, response, method, is_file=is_file)
    elif _is_undeclared_page(response, decoder, declared):
        if promised := declared.promises:
            is_read = call.risk == "read"
            reply.failure = page_failure(response, decoder.codec, promised, is_read=is_read)
        else:
            reply.warnings += (_UNDECLARED_PAGE,)
    if response.body and is_file and not decoder.is_binary:
        reply.file = _file(response, reply.data, decoder)
    reply.shown_headers = _shown_headers(response, declared, reply.data)
    return reply


def _read_empty(reply: Reply, response: WebResponse, method: str, *, is_file: bool) -> None:
    # Some generators declare a file for every action, also for one that answers with nothing.
    is_download = method == "GET" or (method != "HEAD" and _has_disposition(response))
    if is_file and is_download and response.status == HTTPStatus.OK:
        _attach(reply, response)
        return
    reply.data = {"status": response.status}
    for name in ("Location", *(_HEADERS_OF_HEAD if method == "HEAD" else ())):
        if name in response.headers:
            reply.data[name.lower().replace("-", "_")] = json_safe(response.headers[name])


def _is_undeclared_page(response: WebResponse, decoder: Decoder, declared: DeclaredReply) -> bool:
    if declared.page or decoder.is_binary:
        return False
    is_download = declared.file and _has_disposition(response)
    return not is_download and is_page(response, decoder.codec)


def _file(response: WebResponse, data: Any, decoder: Decoder) -> ReplyFile:
    media_type, text = response.media_type, decoder.text
    attachment = _attachment(response)
    shown: Any = _described(attachment)
    if is_json(media_type) or is_json_lines(media_type) or is_xml(media_type):
        if not _has_disposition(response):
            shown = None  # Specs say "file" of ordinary JSON too, so the data stays.
    elif is_text(media_type) and not decoder.lost_characters:
        shown = text
    return ReplyFile(attachment, text, encode_json(data), shown, tuple(decoder.warnings))


def _shown_headers(response: WebResponse, declared: DeclaredReply, data: Any) -> dict[str, str]:
    return {
        name: json_safe(", ".join(response.headers.getall(name)))
        for name in ("location", *declared.headers)
        if name in response.headers
        and (is_cursor(name) or not may_be_credential(name))
        and (response.body or name.replace("-", "_") not in data)
    }


def _has_disposition(response: WebResponse) -> bool:
    return "Content-Disposition" in response.headers


def _attach(reply: Reply, response: WebResponse) -> None:
    attachment = _attachment(response)
    reply.data, reply.attachments = _described(attachment), (attachment,)


def _attachment(response: WebResponse) -> Attachment:
    header = Message()
    header["Content-Disposition"] = json_safe(response.headers.get("Content-Disposition", ""))
    name = header.get_filename()
    if name and re.search("%[C-Fc-f]", name):  # As Java services write a Chinese name.
        with contextlib.suppress(UnicodeError):
            name = unquote(name, errors="strict")
    return Attachment(response.media_type or BINARY, response.body, name)


def _described(file: Attachment) -> dict[str, Any]:
    named = {"name": file.name} if file.name else {}
    return {"media_type": file.media_type, "bytes": len(file.content), **named}
