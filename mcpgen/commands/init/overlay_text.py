"""The text of a first overlay."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from ...building.render.templating import render_text
from ...diagnostics import unusable
from ...model import Server
from ...phrases import clipped
from ...sources.kinds import kind_of
from ...sources.recordings.paging import SeenPaging
from .paging import proposed_paging
from .starting_point import RoutineEntry

SCHEMA_FILE = "mcpgen.schema.json"
_PLAIN = re.compile(r"(\$\{|\.\./|[A-Za-z_])([\w./{}$@-]|[ :](?=[\w/$-]))*")
_READ_AS_NO_TEXT = re.compile(r"(?i)true|false|null|yes|no|on|off|y|n")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_SUMMARY_CHARS = 160
_MAX_KEY_CHARS = 1020  # YAML looks only so far for the colon.


def overlay_text(
    server: Server,
    keys: Mapping[str, Any],
    masks: list[str],
    routines: list[RoutineEntry],
    seen: Mapping[str, SeenPaging],
) -> str:
    source = server.sources[0]
    spec = source.spec
    # A spec's own address is shown only if it has no room for a credential.
    shows_url = "url" not in keys and not set("@?") & set(spec.url or "")
    return render_text(
        "overlay.yaml.jinja",
        server=server,
        spec=spec,
        source_lines=list(_lines(keys)),
        routines=routines,
        lines=_lines,
        default_url=spec.url if shows_url else None,
        masks=masks,
        schema_file=SCHEMA_FILE,
        proposed_paging=(
            partial(proposed_paging, seen=seen) if kind_of(source.config).is_web else None
        ),
        scalar=_scalar,
        key=_key,
        remark=_remark,
    )


def _lines(keys: Mapping[str, Any]) -> Iterator[str]:
    for key, value in keys.items():
        if key == "values" and _is_flat(value):
            yield f"{_key(key)}: {_flow(value)}"
        elif isinstance(value, Mapping):
            yield f"{_key(key)}:"
            yield from (f"  {line}" for line in _lines(value))
        elif isinstance(value, list):
            yield f"{_key(key)}:"
            yield from (f"  - {_scalar(item)}" for item in value)
        elif isinstance(value, str):
            yield f"{_key(key)}: {_scalar(value)}"
        else:
            yield f"{_key(key)}: {json.dumps(value)}"


def _is_flat(value: Any) -> bool:
    items = value.values() if isinstance(value, Mapping) else value
    return isinstance(value, Mapping | list) and all(isinstance(item, str) for item in items)


def _flow(value: Mapping[str, str] | list[str]) -> str:
    def item(text: str) -> str:
        is_safe = _WHOLE_NUMBER.fullmatch(text)
        return text if is_safe else _quoted(text) if set("{}:") & set(text) else _scalar(text)

    if isinstance(value, Mapping):
        pairs = (f"{_key(key, item)}: {item(text)}" for key, text in value.items())
        return f"{{{', '.join(pairs)}}}"
    return f"[{', '.join(map(item, value))}]"


def _scalar(text: str) -> str:
    """One line of YAML that reads back as exactly this text."""
    if _PLAIN.fullmatch(text) and not _READ_AS_NO_TEXT.fullmatch(text):
        return text
    return _quoted(text)


def _key(text: str, write: Callable[[str], str] = _scalar) -> str:
    if len(written := write(text)) > _MAX_KEY_CHARS:
        message = f"the name {_remark(text)!r} is too long to be a key in an overlay"
        raise unusable("long-name", message, fix="shorten it in the spec, or build the spec itself")
    return written


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def _remark(text: str) -> str:
    """The start of a text, with nothing that could end a comment."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return clipped(line, _SUMMARY_CHARS)
