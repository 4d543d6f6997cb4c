"""Where the value after a name and its `:` or `=` ends."""

import re
from typing import NamedTuple

from ..pairs import LONGEST_NAME
from ..scanning import Run
from ..spans import Span
from .escapes import ENTITY, STRING

# Punctuation belongs to a value, unless the next pair or the end follows it.
FORM_VALUE = Run(r"""[^\s&"<>;,'\\)}\]]""", r"""[;,')}\]\\]++(?![\s"<&]|\Z|[\w -]{1,32}=)""")
_JSON_SCALAR = Run(r"""[^\s,}\]"<]""")
_UP_TO_BRACKET = Run(r"""[^\[\]{}"']""", r"(?<=\w)'")
# In a connection string, only a semicolon ends a value, and a closing mark is escaped by another.
_UP_TO_SEMICOLON = Run(r"""[^&;=\r\n"'<\\]""", rf"(?!{ENTITY})&")
_NEXT_SETTING = re.compile(r";\w[\w ]{0,31}=")
_AFTER_SETTING = re.compile(r"(?P<earlier>=[^=\r\n]*)?(?<!&amp);\w[\w ]{0,31}=\Z")
_LINE_END = r"[ \t]{0,99}+[\r\n]"
_END_OF_SETTINGS = re.compile(rf";?(?:\Z|(?P<line>{_LINE_END}))")
# Words may follow one in a log line. After a brace or a backslash, they may be the value's own.
_CLOSING = {
    '"': ('"', rf'"{_LINE_END}|(?<!\\)"\s'),
    "'": ("'", rf"'{_LINE_END}|(?<!\\)'\s"),
    "{": ("}", rf"}}{_LINE_END}"),
}
_SETTING = {
    opening: re.compile(
        rf"(?:[^{closing}]{{1,999}}+|{closing}{closing}){{0,99}}+(?={closing}(?:;|\Z))"
        rf"|(?:[^{closing}\r\n]{{1,999}}+|{closing}{closing}){{0,99}}+(?={within_text})"
    )
    for opening, (closing, within_text) in _CLOSING.items()
}
_BEFORE_VALUE = ("=", "= ", ":", ": ")
_AFTER_VALUE = re.compile(r"[\s;,)}\]>]|\Z")
_AFTER_STRING = re.compile(r"\w")
_GOES_ON = re.compile(r"[(')*!]*[\w%]")
_NO_VALUE = ("", "null", "true", "false", "None", "True", "False")


class Member(NamedTuple):
    """Where a value starts, and how its name was written."""

    start: int
    quote: str
    is_form: bool


def value_of(text: str, member: Member) -> tuple[Span | None, int]:
    """What to hide, if anything, and where to read on."""
    start, quote, is_form = member
    opening = text[start : start + 1]
    if opening in STRING:
        return _string(text, member)
    setting = _setting_end(text, start) if is_form else None
    if setting and _ends_setting(text, start, setting + 1):
        return Span(start, setting + 1), setting + 1
    closed = _after_brackets(text, start) if opening in ("{", "[") else start
    closed = max(closed, setting + 1) if closed and setting else closed
    if closed is None:
        return Span(start, len(text), quote, is_guess=True), len(text)
    if is_form:
        end = _end_of_plain_setting(text, start, FORM_VALUE.end(text, closed))
    else:
        end = _JSON_SCALAR.end(text, start) if quote and closed == start else closed
    return (None if text[start:end].strip() in _NO_VALUE else Span(start, end, quote)), end


def string_end(text: str, member: Member) -> int | None:
    """The closing quote of a value that is not hidden, if it is surely a string."""
    start, quote, is_form = member
    if (opening := text[start : start + 1]) not in STRING:
        return None
    end = STRING[opening].end(text, start + 1)
    # A connection string escapes a quote by another, and not by a backslash.
    if is_form and (setting := _setting_end(text, start)):
        end = setting if setting < end or text.startswith(opening, end + 1) else end
    # In running text, what looks like a string may end at the first quote of a document.
    is_doubtful = (end == len(text) and not quote) or _AFTER_STRING.match(text, end + 1)
    # Or it starts where a prompt such as "Name: " ends, and ends where a later value starts.
    is_gap = (
        text.endswith(_BEFORE_VALUE, start, end)
        and text.find("\n", start, end) >= 0
        and not _AFTER_VALUE.match(text, end + 1)
    )
    return None if is_doubtful or is_gap else end


def _setting_end(text: str, start: int) -> int | None:
    """The closing mark of a connection string's value in quotes or braces, if this is one."""
    setting = _SETTING.get(text[start : start + 1])
    return match.end() if setting and (match := setting.match(text, start + 1)) else None


def _string(text: str, member: Member) -> tuple[Span | None, int]:
    start = member.start
    end = STRING[text[start]].end(text, start + 1)
    setting = _setting_end(text, start) if member.is_form else None
    if member.is_form:
        end = max(end, setting or 0)
        is_open = not setting and (end == len(text) or _GOES_ON.match(text, end + 1))
        # This quote may close the string in which an empty parameter stands.
        if is_open and text[start + 1 : start + 2] in ("", ",", "}", "]"):
            return None, start
        # JavaScript leaves an apostrophe in a parameter as it is.
        if is_open and end < len(text) and text[start] == "'":
            end = FORM_VALUE.end(text, end)
            return Span(start, end), end
    span = Span(start + 1, end, is_guess=end == len(text)) if end > start + 1 else None
    # Of two readings the longer is hidden, but it may end at the quote that opens the next value.
    return span, (setting or end) + 1


def _after_brackets(text: str, position: int) -> int | None:
    depth = 0
    while (position := _UP_TO_BRACKET.end(text, position)) < len(text):
        if (mark := text[position]) in STRING:
            position = STRING[mark].end(text, position + 1)
        elif not (depth := depth + (1 if mark in "[{" else -1)):
            return position + 1
        position += 1
    return None


def _end_of_plain_setting(text: str, start: int, end_in_form: int) -> int:
    end = _UP_TO_SEMICOLON.end(text, end_in_form)
    return end if _ends_setting(text, start, end) else end_in_form


def _ends_setting(text: str, start: int, end: int) -> bool:
    """Whether another setting follows this value, or it is the last of several."""
    if not (ending := _END_OF_SETTINGS.match(text, end)):
        return bool(_NEXT_SETTING.match(text, end))
    before = _AFTER_SETTING.search(text, max(0, start - LONGEST_NAME), start)
    # In a line such as `GET /a;token=x 200`, a semicolon alone makes no connection string.
    return bool(before and (before["earlier"] or not ending["line"]))
