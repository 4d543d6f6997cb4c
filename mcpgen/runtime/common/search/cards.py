"""What a search result says of a tool."""

import re
from typing import Any

from ...contract.catalog import ToolEntry
from .terms import plain_text

# The lines that a build puts after a tool's purpose.
_ADDED_LINE = re.compile(r"\n(?=Use when: |Avoid when: |Arguments: |Takes no arguments\.)")
_ARGUMENTS_LINE = re.compile(r"^Arguments: (.*)\.$", re.MULTILINE)
_RESULT_LINE = re.compile(r"^Ask for less or more with .*", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|[。！？]")
_PURPOSE_CHARS = 280


def purpose_of(entry: ToolEntry) -> str:
    return plain_text(_ADDED_LINE.split(entry.description, maxsplit=1)[0])


def split_summary(purpose: str) -> tuple[str, str]:
    """The opening sentence, and the rest."""
    first, *rest = _SENTENCE_END.split(purpose.removeprefix("Deprecated. "))
    if rest and " " not in first and first.isascii():
        # Some specs put the handler's name before the real summary.
        first = f"{first} {rest.pop(0)}"
    return first, " ".join(rest)


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 1].rstrip() + "…"


def card(entry: ToolEntry, call_with: str, *, is_likely: bool) -> dict[str, Any]:
    """A tool that is likely to be called also tells which fields its result has."""
    shaping = _RESULT_LINE.findall(entry.description) if is_likely else []
    stated = _ARGUMENTS_LINE.findall(entry.description)
    arguments = stated[-1] if stated else ", ".join(entry.input_schema.get("properties", ()))
    return {
        "name": entry.name,
        "risk": entry.risk,
        "call_with": call_with,
        "description": _cut(purpose_of(entry), _PURPOSE_CHARS),
        **({"use_when": list(entry.use_when)} if entry.use_when else {}),
        **({"avoid_when": list(entry.avoid_when)} if entry.avoid_when else {}),
        "arguments": arguments or "none",
        **({"result": shaping[-1]} if shaping else {}),
    }
