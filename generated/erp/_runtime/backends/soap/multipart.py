"""A reply that comes as MIME parts: MTOM, or SOAP with attachments."""

import base64
from collections.abc import Callable
from email.message import Message
from email.parser import BytesParser
from urllib.parse import unquote

from ...common.soap.names import Node
from ...model.reply import Attachment
from ..web.messages import WebResponse
from .decoding import Decoder

_INCLUDE = "{http://www.w3.org/2004/08/xop/include}Include"


def unpack(
    response: WebResponse, decoder: Decoder, warn: Callable[[str], None]
) -> tuple[Node, tuple[Attachment, ...]]:
    """The envelope with MTOM's parts put back as base64, and the other parts. Raises ValueError."""
    header = f"Content-Type: {response.headers['Content-Type']}\r\n\r\n"
    message = BytesParser().parsebytes(header.encode(errors="replace") + response.body)
    parts = [part for part in message.walk() if not part.is_multipart()]
    if message.defects or not parts:
        raise ValueError("its MIME parts are incomplete")
    by_id = {str(part.get("Content-ID", "")).strip("<> "): part for part in reversed(parts)}
    start = by_id.get(str(message.get_param("start")).strip("<> "), parts[0])
    parts.remove(start)
    envelope = decoder.parse(_content(start), start.get_content_charset(), warn)
    for include in list(envelope.iter(_INCLUDE)):
        part = by_id.get(unquote(include.get("href", "").removeprefix("cid:")))
        holder = include.getparent()
        if part is None or part not in parts or holder is None:
            raise ValueError("it refers to a MIME part that it lacks, or to one part twice")
        parts.remove(part)
        holder.remove(include)
        holder.text = base64.b64encode(_content(part)).decode()
    return envelope, tuple(
        Attachment(
            part.get_content_type(),
            _content(part),
            part.get_filename() or str(part.get("Content-ID", "")).strip("<> ") or None,
        )
        for part in parts
    )


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
