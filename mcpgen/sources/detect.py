"""Tells from its content what kind of file the user named."""

import json
import re
from pathlib import Path

from ..diagnostics import Location, unusable
from ..documents import read_bytes
from .kinds import KINDS
from .kinds.base import Evidence, SourceKind
from .recordings.formats import Format, recorded_format

_OVERLAY_KEY = re.compile(r"""^["']?(sources|extends)["']?\s*:""", re.MULTILINE)


def detect_kind(path: Path) -> SourceKind | None:
    """None for an overlay."""
    if path.name.lower().endswith((".mcpgen.yaml", ".mcpgen.yml")):
        return None
    text = _text(path)
    if recorded := recorded_format(text):
        fix = "give the file to `mcpgen init`, which makes a spec of a recording"
        raise unusable("unknown-kind", f"this holds {recorded}, not a spec", Location(path, 1), fix)
    evidence = {kind: kind.recognise(text, path.suffix.lower()) for kind in KINDS.values()}
    best = max(evidence, key=evidence.__getitem__)
    if evidence[best] < Evidence.FIRST_BYTES and _OVERLAY_KEY.search(text):
        return None
    if evidence[best] and text.strip():
        return best
    message = (
        "this is no overlay, OpenAPI, WSDL or SQL file" if text.strip() else "the file is empty"
    )
    raise unusable("unknown-kind", message, Location(path, 1), "name one of those")


def detect_recording(path: Path) -> Format | None:
    return recorded_format(_text(path))


def _text(path: Path) -> str:
    data = read_bytes(path)
    # Only ASCII marks are looked for. The file's reader decodes it strictly.
    return data.decode(json.detect_encoding(data), errors="replace")
