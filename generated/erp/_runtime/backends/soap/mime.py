"""Cuts a multipart body into its parts.

The standard library's parser holds several copies of a body, and rewrites an attached e-mail.
"""

import base64
import quopri
import re
from collections.abc import Iterator
from email.message import Message
from email.parser import HeaderParser
from typing import NamedTuple

from ...common.values import json_safe

_MOST_HEADER_BYTES = 16 * 1024
_MOST_PARTS = 10_000
_MOST_LEVELS = 4
_END_OF_HEADERS = re.compile(rb"(?:\A|\n)\r?\n")
_AFTER_BOUNDARY = re.compile(rb"(--)(?!\S)|[ \t]*+\r?\n")


class Part(NamedTuple):
    content_id: str
    media_type: str
    charset: str | None
    file_name: str | None
    content: bytes


def read_parts(content_type: str, body: bytes) -> list[Part]:
    """The one that `start` names comes first. Raises ValueError."""
    headers = Message()
    headers["Content-Type"] = json_safe(content_type)
    parts = []
    try:
        for part in _parts(headers, body, _MOST_LEVELS):
            parts.append(part)
            if len(parts) > _MOST_PARTS:
                raise ValueError(f"it has more than {_MOST_PARTS} MIME parts")
        start = str(headers.get_param("start")).strip("<> ")
    except TypeError:  # `email` fails so on a parameter that is given both whole and in pieces.
        raise ValueError("a MIME header gives one parameter twice") from None
    if not parts:
        raise ValueError("its MIME parts are incomplete")
    first = next((index for index, part in enumerate(parts) if part.content_id == start), 0)
    return [parts.pop(first), *parts]


def _parts(outer: Message, body: bytes, levels: int) -> Iterator[Part]:
    for start, end in _between_boundaries(body, (outer.get_boundary() or "").encode()):
        opening = body[start : min(end, start + _MOST_HEADER_BYTES)]
        # The line break before a boundary may also be the one that ends an empty part's headers.
        blank = _END_OF_HEADERS.search(opening + b"\n" * (start + len(opening) == end))
        if blank is None:
            raise ValueError("a MIME part's headers do not end")
        headers = HeaderParser().parsestr(opening[: blank.start()].decode(errors="replace"))
        content = _decoded(body[start + blank.end() : end], headers)
        if headers.get_content_maintype() == "multipart" and levels:
            yield from _parts(headers, content, levels - 1)
        else:
            yield Part(
                headers.get("Content-ID", "").strip("<> \t\r\n"),
                headers.get_content_type(),
                headers.get_content_charset(),
                json_safe(headers.get_filename()),
                content,
            )


def _between_boundaries(body: bytes, boundary: bytes) -> Iterator[tuple[int, int]]:
    mark, start, position = b"--" + boundary, None, 0
    ends_in_crlf = True
    while boundary and (at := body.find(mark, position)) >= 0:
        position = at + len(mark)
        after = _AFTER_BOUNDARY.match(body, position)
        if after is None or (at and body[at - 1 : at] != b"\n"):
            continue
        if start is not None:
            # Where lines end in LF alone, a CR before the boundary is the content's.
            yield start, max(
                start, at - (2 if ends_in_crlf and body.endswith(b"\r\n", 0, at) else 1)
            )
        if after[1]:
            return
        start = position = after.end()
        ends_in_crlf = after[0].endswith(b"\r\n")
    raise ValueError("its MIME parts are incomplete")


def _decoded(content: bytes, headers: Message) -> bytes:
    match headers.get("Content-Transfer-Encoding", "").strip().lower():
        case "base64":
            try:
                return base64.b64decode(content.translate(None, b" \t\r\n"), validate=True)
            except ValueError:
                raise ValueError("a MIME part is labelled base64 and is not") from None
        case "quoted-printable":
            return quopri.decodestring(content)
    return content
