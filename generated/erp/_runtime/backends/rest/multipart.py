"""multipart/form-data (RFC 7578), with files given in base64 or as text."""

import hashlib
import mimetypes
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from ...common.values import json_text
from ...common.web.charsets import url_codec
from ...common.web.media import BINARY, JSON, bare, is_json, with_charset
from ...contract.backends.rest import BodyFormat, FieldEncoding
from .forms import Body, decoded_file, form_pairs
from .parameters import header_text, refusal
from .styles import text_of, unchanged

# As browsers write names: in the form's encoding, with only these three escaped.
_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


def multipart_body(
    form: BodyFormat, fields: dict[str, Any], declared: Collection[str], charset: str | None
) -> Body:
    codec = url_codec(charset)
    parts: list[bytes] = []
    shown: dict[str, Any] = {}
    for name, value in fields.items():
        if value is None:
            continue
        if name not in form.files:
            for key, text, label in _field_parts(form, name, value, declared):
                labelled = with_charset(label, charset) if label and charset else label
                parts.append(_part(key, text.encode(codec), codec, labelled))
            shown[name] = value
            continue
        described = []
        stated = form.encodings.get(name, FieldEncoding()).media_type
        for file in value if isinstance(value, list) else [value]:
            content, filename, media_type = _file(name, file, stated, codec)
            parts.append(_part(name, content, codec, media_type, filename))
            described.append(
                {"filename": filename, "media_type": media_type, "bytes": len(content)}
            )
        shown[name] = described if isinstance(value, list) else described[0]
    # No content can hold its own hash, and the same arguments give the same bytes.
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:40]
    delimiter = f"--{boundary}".encode()
    content = (
        b"".join(b"%s\r\n%s\r\n" % (delimiter, part) for part in parts) + delimiter + b"--\r\n"
    )
    return Body(content, f"{bare(form.media_type)}; boundary={boundary}", shown)


def _field_parts(
    form: BodyFormat, name: str, value: Any, declared: Collection[str]
) -> Iterator[tuple[str, str, str | None]]:
    """The name, text and media type of each part."""
    encoding = form.encodings.get(name, FieldEncoding())
    stated = encoding.media_type
    if encoding.styled:
        for key, text in form_pairs(form, name, value, declared, unchanged):
            yield key, text, None
    elif stated and is_json(stated) and not isinstance(value, str):
        yield name, json_text(value), stated
    else:
        for item in value if isinstance(value, list) else [value]:
            usual = JSON if isinstance(item, dict | list) else None
            yield name, text_of(item), stated or usual


def _file(name: str, given: Any, stated: str | None, codec: str) -> tuple[bytes, str, str]:
    file = given if isinstance(given, dict) else {"content": given}
    if ("content" in file) == ("text" in file):
        raise refusal(name, "needs either `content`, in base64, or `text`")
    filename = file.get("filename") or name
    guessed = _known_types().get(PurePosixPath(filename).suffix.lower())
    media_type = header_text(name, file.get("media_type") or stated or guessed or BINARY)
    if "text" in file:
        return file["text"].encode(codec), filename, media_type
    advice = '. Give a text file as {"text": ..., "filename": ...}'
    return decoded_file(name, file["content"], advice), filename, media_type


@cache
def _known_types() -> dict[str, str]:
    """Python's own table: the system's differs from one machine to the next."""
    return mimetypes.MimeTypes().types_map[True]


def _part(
    name: str, content: bytes, codec: str, media_type: str | None, filename: str | None = None
) -> bytes:
    head = f"Content-Disposition: form-data; name={_quoted(name)}"
    if filename:
        head += f"; filename={_quoted(filename)}"
    if media_type:
        head += f"\r\nContent-Type: {media_type}"
    return f"{head}\r\n\r\n".encode(codec) + content


def _quoted(text: str) -> str:
    # An unescaped backslash at the end would swallow the closing quote.
    return '"' + text.translate(_NAME_ESCAPES).replace("\\", "\\\\") + '"'
