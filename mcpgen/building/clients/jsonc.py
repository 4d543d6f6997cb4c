"""Edits JSON with comments and trailing commas, leaving all other characters as they are."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BETWEEN_TOKENS = re.compile(r"[\s,:]*")
_COMMA = re.compile(r"\s*,")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str
    start: int
    value_start: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces take the place of the pattern's group, so that positions and lines stay true."""
    return pattern.sub(lambda hit: re.sub(r"[^\n]", " ", hit[0]) if hit[1] else hit[0], text)


def _strict(text: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def loads(text: str) -> Any:
    strict = _strict(text)
    return json.loads(strict) if strict.strip() else {}


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Sets a member of an object that exists."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _strict(text).strip():
        text = f"{text.rstrip()}{newline}{{}}{newline}".lstrip()
    strict = _strict(text)
    opening, members = _object_at(strict, path[:-1])
    indented = re.search(r'^([ \t]+)"', strict, re.MULTILINE)
    step = indented[1] if indented else "  "

    def written(indent: str) -> str:
        return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", newline + indent)

    if same := [member for member in members if member.key == path[-1]]:
        old = same[-1]
        return text[: old.value_start] + written(_indent_at(text, old.start)) + text[old.end :]
    outer = _indent_at(text, opening)
    last_end = members[-1].end if members else opening + 1
    closing = strict.index("}", last_end)
    content_end = len(text[:closing].rstrip())
    added = f"{newline}{outer}{step}{json.dumps(path[-1])}: {written(outer + step)}"
    needs_comma = members and not _COMMA.match(_blanked(_COMMENT, text), last_end)
    gap = text[content_end:closing] if "\n" in text[content_end:closing] else newline + outer
    before = text[:last_end] + ("," if needs_comma else "") + text[last_end:content_end]
    return before + added + gap + text[closing:]


def remove(text: str, path: Sequence[str]) -> str:
    _, members = _object_at(_strict(text), path[:-1])
    at = max(at for at, member in enumerate(members) if member.key == path[-1])
    member, code = members[at], _blanked(_COMMENT, text)
    # Its comma goes with it; the last member's is the one before.
    comma = _COMMA.match(code, member.end) or (at and _COMMA.match(code, members[at - 1].end))
    cuts = [(member.start, member.end), *([(comma.end() - 1, comma.end())] if comma else [])]
    for start, end in sorted(cuts, reverse=True):
        before, after = text[:start], text[end:]
        if re.match(r"[ \t]*\r?\n", after):
            before = re.sub(r"\r?\n[ \t]*\Z", "", before)
        text = before + after
    return remove(text, path) if any(each.key == path[-1] for each in members[:at]) else text


def _object_at(strict: str, path: Sequence[str]) -> tuple[int, list[_Member]]:
    """Where the object opens, and its members. Of repeated keys the last counts, as in hosts."""
    opening = strict.index("{")
    for key in path:
        opening = {member.key: member for member in _members(strict, opening)}[key].value_start
    return opening, list(_members(strict, opening))


def _members(strict: str, opening: int) -> Iterator[_Member]:
    end = opening + 1
    while strict[start := _next_token(strict, end)] != "}":
        key, key_end = _DECODER.raw_decode(strict, start)
        value_start = _next_token(strict, key_end)
        _, end = _DECODER.raw_decode(strict, value_start)
        yield _Member(key, start, value_start, end)


def _next_token(strict: str, position: int) -> int:
    gap = _BETWEEN_TOKENS.match(strict, position)
    return gap.end() if gap else position


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
