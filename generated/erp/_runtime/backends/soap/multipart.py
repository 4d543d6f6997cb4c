"""A reply that comes as MIME parts: MTOM, or SOAP with attachments."""

import base64
from collections.abc import Callable
from urllib.parse import unquote

from ...common.soap.names import Node, own_text
from ...model.reply import Attachment
from ..web.messages import WebResponse
from .decoding import Decoder
from .mime import read_parts

_INCLUDE = "{http://www.w3.org/2004/08/xop/include}Include"


def unpack(
    response: WebResponse, decoder: Decoder, warn: Callable[[str], None]
) -> tuple[Node, tuple[Attachment, ...]]:
    """The envelope with MTOM's parts put back as base64, and the other parts. Raises ValueError."""
    start, *parts = read_parts(response.headers["Content-Type"], response.body)
    envelope = decoder.parse(start.content, start.charset, warn)
    unused = dict(enumerate(parts))
    places = {part.content_id: place for place, part in reversed(unused.items())}
    for include in list(envelope.iter(_INCLUDE)):
        content_id, holder = include.get("href", "").removeprefix("cid:"), include.getparent()
        part = unused.pop(places.get(unquote(content_id), places.get(content_id, -1)), None)
        if part is None or holder is None:
            raise ValueError("it refers to a MIME part that it lacks, or to one part twice")
        if len(holder) > 1 or own_text(holder).strip():
            raise ValueError("an element holds more than the MIME part that stands for its content")
        holder.remove(include)
        holder.text = base64.b64encode(part.content).decode()
    return envelope, tuple(
        Attachment(part.media_type, part.content, part.file_name or part.content_id or None)
        for part in unused.values()
    )
