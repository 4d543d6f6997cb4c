"""From a reply's bytes to its envelope."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ...common.soap.names import Node
from ...common.web.charsets import codec_for
from ...common.web.xml import parse_xml
from ...contract.sources import WebSource
from ..web.failures import bounded

_MOST_STRAY_BYTES = 4 * 1024 * 1024
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>")
_NAMES_ENCODING = re.compile(rb"\s*<\?xml\s[^<>]*encoding")
_ENVELOPE_START = re.compile(rb"<((?:[\w.-]{1,64}:)?Envelope)[\s>]")
_NOT_STRAY = re.compile(rb"\xef\xbb\xbf|<\?xml[^<>]*>|<!--[^<>]*-->")
# A page only quotes an envelope, and without its DOCTYPE a document would mean something else.
_OUTER_DOCUMENT = re.compile(rb"(?i)<(?:!doctype|html)[\s>/]")


@dataclass(frozen=True, slots=True)
class Decoder:
    settings: WebSource

    def parse(self, data: bytes, charset: str | None, warn: Callable[[str], None]) -> Node:
        """`charset` is the one that came with the data. Raises ValueError."""
        if parts := _split(data):
            data, stray = parts
            shown = bounded(self.text(stray, charset).strip())
            warn(f"Text outside the reply's SOAP envelope was dropped: {shown}")
        usual = None if _NAMES_ENCODING.match(data) else self.settings.reply_encoding
        return parse_xml(data, self.settings.force_reply_encoding or charset or usual, warn)

    def text(self, data: bytes, charset: str | None) -> str:
        """For quoting in a message."""
        codec = codec_for(
            self.settings.force_reply_encoding or charset or self.settings.reply_encoding
        )
        return data.decode(codec or "utf-8", "replace")


def _split(data: bytes) -> tuple[bytes, bytes] | None:
    """The XML document, and what a script printed around it. None if there is no such text."""
    start = _ENVELOPE_START.search(data, 0, _MOST_STRAY_BYTES)
    if start is None:
        return None
    closing = b"</%s>" % start[1]
    end = data.rfind(closing, max(start.end(), len(data) - _MOST_STRAY_BYTES)) + len(closing)
    if end < len(closing):
        return None
    before = data[: start.start()]
    stray = _NOT_STRAY.sub(b"", before) + _NOT_STRAY.sub(b"", data[end:])
    if not stray.strip() or _OUTER_DOCUMENT.search(before):
        return None
    declaration = _DECLARATION.search(before)
    return (declaration[0] if declaration else b"") + data[start.start() : end], stray
