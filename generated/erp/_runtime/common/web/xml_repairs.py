"""Makes XML that services really send, and that the standard forbids, fit to be parsed."""

import io
import re
from collections.abc import Callable, Iterator

_CONTROL = bytes([*range(9), 11, 12, *range(14, 32)])
_FORBIDDEN_REFERENCE = re.compile(
    rb"&(#x0*+(?:[1-8BCEFbcef]|1[0-9A-Fa-f]|(?<=0))|#0*+(?:[1-8]|1[124-9]|2[0-9]|3[01]|(?<=0)));"
)
_SURROGATE_PAIR = re.compile(
    rb"&#(x[Dd][89ABab][0-9A-Fa-f]{2}|5[56][0-9]{3});&#(x[Dd][C-Fc-f][0-9A-Fa-f]{2}|5[67][0-9]{3});"
)
STEP = 1024 * 1024
"""So many bytes at a time, a big reply is not copied whole and other threads get their turn."""
_LONGEST_MATCH = 2048


def with_control_codes_as_text(data: bytes) -> bytes:
    """ASP.NET writes `&#x1A;`, which XML forbids and lxml cannot hold. It is kept as that text.

    Gives `data` itself if it has none.
    """
    pieces = (data[at : at + STEP] for at in range(0, len(data), STEP))
    if any(len(piece.translate(None, _CONTROL)) < len(piece) for piece in pieces):
        for code in _CONTROL:
            data = data.replace(bytes([code]), b"&#x%X;" % code)
    return _replaced(_FORBIDDEN_REFERENCE, lambda match: b"&amp;%s;" % match[1], data)


def with_surrogates_joined(data: bytes) -> bytes:
    """Java writes a character beyond U+FFFF as references to its two UTF-16 halves."""
    return _replaced(_SURROGATE_PAIR, _joined, data)


def found_outside_cdata(pattern: re.Pattern[bytes], data: bytes) -> Iterator[re.Match[bytes]]:
    """For a pattern whose matches are short."""
    position = 0
    for at in range(0, len(data), STEP):
        for match in pattern.finditer(data, max(at, position), at + STEP + _LONGEST_MATCH):
            start = match.start()
            if start >= at + STEP:
                break
            while position <= start and (cdata := data.find(b"<![CDATA[", position, start)) >= 0:
                position = data.find(b"]]>", cdata) + 1 or len(data)
            if position <= start:
                position = match.end()
                yield match


def _joined(pair: re.Match[bytes]) -> bytes:
    high, low = (int(half[1:], 16) if half[:1] == b"x" else int(half) for half in pair.groups())
    if not 0xD800 <= high < 0xDC00 <= low < 0xE000:
        return pair[0]
    return b"&#%d;" % (0x10000 + ((high - 0xD800) << 10) + low - 0xDC00)


def _replaced(
    pattern: re.Pattern[bytes], replacement: Callable[[re.Match[bytes]], bytes], data: bytes
) -> bytes:
    if b"&#" not in data:
        return data
    result, position = io.BytesIO(), 0
    for match in found_outside_cdata(pattern, data):
        result.write(data[position : match.start()] + replacement(match))
        position = match.end()
    if not position:
        return data
    result.write(memoryview(data)[position:])
    return result.getvalue()
