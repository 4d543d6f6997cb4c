"""A review as plain text, for a host's question, an error and a terminal."""

from itertools import accumulate

from ...common.abbreviation import excerpt
from ...common.field_names import MASK
from ...common.values import json_text
from ...model.stages import PreparedCall
from .structure import Field, Review
from .values import one_line, readable_name

_ROW_NOTES = {
    "absent": "No row has this key now.",
    "unread": "The row's present values could not be read.",
}
_SHORT_VALUE_CHARS = 200
_NOTE_CHARS = 80


def as_text(review: Review, user: str, checklist: str | None, max_chars: int | None = None) -> str:
    """Values are shortened, and then left out, to fit `max_chars`, the checklist aside."""
    action = one_line(review.action, max_chars // 4) if max_chars else review.action
    opening = "\n".join(filter(None, [action, f"Asked by: {readable_name(user)}"]))
    to_check = checklist and f"Check first:\n{checklist.strip()}"
    after = [_ROW_NOTES.get(review.row or ""), _left_out(review, max_chars)]
    room = max_chars and max_chars - sum(len(part) + 2 for part in [opening, *after] if part)
    return "\n\n".join(filter(None, [opening, to_check, _values(review, room), *after]))


def for_model(review: Review, request: PreparedCall) -> str:
    """For an error, which has the checklist beside it and must fit the tool's limit."""
    entry = request.tool.entry
    room = (entry.limits.max_chars - len(json_text(entry.checklist))) // 3
    return excerpt(as_text(review, request.call.caller.user, None, room), room, 0)


def _left_out(review: Review, max_chars: int | None) -> str:
    if review.keeps_the_rest:
        return "Fields that are not given keep their present values."
    names = ", ".join(review.left_out)
    if max_chars and len(names) > max_chars // 4:
        names = f"{excerpt(names, max_chars // 4, 0)}({len(review.left_out)} in all)"
    return names and f"Left out, so the service may clear them: {names}"


def _values(review: Review, room: int | None) -> str:
    fields = review.fields
    lines = [_line(field, None) for field in fields]
    if room is not None and sum(map(len, lines)) + len(lines) > room:
        # A long list must not push the other arguments out of view.
        fields = tuple(sorted(fields, key=lambda field: "[" in field.name))
        lines = [_line(field, _SHORT_VALUE_CHARS) for field in fields]
        ends = accumulate(len(line) + 1 for line in lines)
        lines = lines[: sum(end <= room - _NOTE_CHARS for end in ends)]
    named = [line for line, field in zip(lines, fields, strict=False) if field.value is not None]
    others = [line for line, field in zip(lines, fields, strict=False) if field.value is None]
    hidden = len(fields) - len(lines)
    return "\n".join(
        [
            *(["Values:", *named] if named else []),
            *(["The rest of the row:", *others] if others else []),
            *([f"Not shown: {hidden} more values."] if hidden else []),
        ]
    )


def _line(field: Field, most: int | None) -> str:
    name = _cut(field.name, most)
    label = f"{name} ({field.meaning})" if field.meaning else name
    values = [_cut(each, most) for each in (field.present, field.value) if each is not None]
    # Two masked values may differ.
    is_unchanged = field.present == field.value and MASK not in values[0]
    return f"- {label}: {values[0] if is_unchanged else ' → '.join(values)}"


def _cut(text: str, most: int | None) -> str:
    if most is None or len(text) <= most:
        return text
    return f"{text[:most]}… ({len(text) - most} more characters)"
