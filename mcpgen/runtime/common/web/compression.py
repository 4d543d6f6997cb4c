"""Undoes a reply's Content-Encoding."""

import gzip
import io
import re
import zlib

_GZIP = ("gzip", "x-gzip")
# Services put a charset, or a word from mail's transfer encodings, in this header.
_NO_COMPRESSION = re.compile(
    r"|identity|none|null|binary|[78]bit|text|(aws-)?chunked|.*/.*|(charset=)?"
    r"(utf|iso|gb|big5|windows-|cp\d|latin|(us-)?ascii|shift|euc-|koi8).*"
)
_NEVER_BINARY = re.compile(r".*[/+](json|xml)")

ACCEPT_ENCODING = "gzip, deflate"


class UnknownEncoding(Exception):
    """Its text is the encoding's name."""


class DamagedBody(Exception):
    pass


def decompressed(body: bytes, content_encoding: str, media_type: str, limit: int) -> bytes:
    """Stops at the first layer that exceeds `limit` bytes, and returns more than that many."""
    codings = [name.strip() for name in content_encoding.lower().split(",")]
    try:
        for coding in reversed(codings):
            if not body or len(body) > limit:
                return body
            if coding in _GZIP:
                body = _gunzipped(body, limit)
            elif coding == "deflate":
                body = _inflated(body, limit)
            elif not _NO_COMPRESSION.fullmatch(coding):
                raise UnknownEncoding(coding[:40])
        # An application and its proxy both compress, and only one of them says so.
        is_gzip = body.startswith(b"\x1f\x8b") and len(body) <= limit
        if is_gzip and codings[0] in _GZIP and _NEVER_BINARY.fullmatch(media_type):
            body = _gunzipped(body, limit)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise DamagedBody("its compressed body is cut short or damaged") from None
    return body


def _gunzipped(body: bytes, limit: int) -> bytes:
    # A script may print a line break after it. Its own last byte is no blank below 144 MB.
    with gzip.GzipFile(fileobj=io.BytesIO(body.rstrip())) as file:
        return file.read(limit + 1)


def _inflated(body: bytes, limit: int) -> bytes:
    # IIS leaves out the zlib header, whose first byte ends in 8.
    inflater = zlib.decompressobj(zlib.MAX_WBITS if body[0] & 0xF == 8 else -zlib.MAX_WBITS)
    content = inflater.decompress(body, limit + 1)
    if not inflater.eof and len(content) <= limit:
        raise EOFError
    return content
