"""A result's binary values as files, each leaving a short description in its place."""

import base64
from collections.abc import Callable, Iterable
from typing import Any

from ...model.reply import Attachment

# A row version or a hash, which the model may have to send back.
_LONGEST_TOKEN_BYTES = 64
# SOAP gives bytes no media type, and a host shows an image only if it is told one.
_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"%PDF-": "application/pdf",
}


def extract_files(
    data: Any, binaries: Iterable[str], masks_field: Callable[[str], bool]
) -> tuple[Any, tuple[Attachment, ...]]:
    """`binaries` are the very strings in `data` that were read as base64."""
    identities = set(map(id, binaries))
    files: dict[str, Attachment] = {}

    def walk(node: Any, key: str) -> Any:
        if isinstance(node, dict):
            # A masked field stays in the data, where the mask will find it.
            return {k: item if masks_field(k) else walk(item, k) for k, item in node.items()}
        if isinstance(node, list):
            return [walk(item, key) for item in node]
        if id(node) not in identities:
            return node
        try:
            content = base64.b64decode(node, validate=True)
        except ValueError:  # Some services put an error's text there.
            return node
        if len(content) <= _LONGEST_TOKEN_BYTES:
            return node
        known = (kind for start, kind in _SIGNATURES.items() if content.startswith(start))
        media_type = next(known, "application/octet-stream")
        key = f"{key} {len(files) + 1}" if key in files else key
        files[key] = Attachment(media_type, content, key)
        return {"media_type": media_type, "bytes": len(content), "name": key}

    return walk(data, "result"), tuple(files.values())
