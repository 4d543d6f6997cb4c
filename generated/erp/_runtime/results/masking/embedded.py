"""Finds the values of wanted fields in JSON, XML, form data and CSV that stand inside a text.

A parser would need a whole, valid document, and would not say where a value stood. This reads the
text once from left to right, and once more for each layer of escapes around a part of it.
"""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple
from urllib.parse import unquote_plus

from .delimited import read_table
from .elements import TAG, Elements
from .escapes import (
    BACKSLASHES,
    DOUBLED_QUOTES,
    ENTITIES,
    ENTITY,
    PERCENTS,
    VERBATIM,
    Decoded,
    Escaping,
)
from .pairs import LONGEST_NAME, Siblings, could_be_name, is_label, is_value
from .spans import Span

_MOST_LAYERS = 12
MARK = re.compile(r"""[=<&%\\\n\r"']""")
"""A text without one of these holds no fields."""
# An escaped letter may spell a name so that no clue shows.
_ESCAPED_LETTERS = (
    r"\\u(?!00[0-3])",
    r"#(?:x0*[4-7].|x[0-9a-f]{3,6}|0*(?:6[5-9]|[7-9][0-9])|[0-9]{3,7});",
    r"%(?:25|[46][1-9a-f]|[57][0-9a]|[c-f][0-9a-f])",
)
_NAME_CHARACTER = r"[\w.%$@\[\]-]"
_TOKEN = re.compile(
    # Most places are within a word or a blank, where nothing starts.
    r"(?!(?<=\w)[\w ])(?:"
    rf"(?P<cdata><!\[CDATA\[)|(?P<tag>{TAG})"
    r"""|(?:\A|(?<=[\[,]))\s*+"(?P<item>(?:[^"\\\n]++|\\.)*+)"(?=\s*+(?:[,\]]|\Z))"""
    rf"""|(?P<member>(?:"(?P<quoted>(?:[^"\\\n]|\\.){{1,{LONGEST_NAME}}}+)"(?=\s*+(?::|=>))"""
    rf"""|(?<!{_NAME_CHARACTER})(?P<bare>{_NAME_CHARACTER}{{1,{LONGEST_NAME}}}+)(?P<quote>["']?))"""
    # A value in escaped quotes is read after decoding.
    r"""(?:(?P<equals>=)(?![=>])|\s*+(?:=>|:|=(?!=))\s*+)(?!\\+["']|&(?:amp;)*(?:quot|apos|#)))"""
    rf"""|(?P<open>\{{)|(?P<close>\}})|(?P<backslash>\\["'\\/nrtu])|(?P<entity>{ENTITY})"""
    r"|(?P<percent>%[0-9a-fA-F]{2}))"
)
_STRING = {quote: re.compile(rf"(?:[^{quote}\\]++|\\.?)*+", re.S) for quote in "\"'"}
_BRACKET = re.compile(r"""[\[\]{}]|"(?:[^"\\]++|\\.?)*+"?|(?<!\w)'(?:[^'\\]++|\\.?)*+'?""", re.S)
_JSON_SCALAR = re.compile(r"""[^\s,}\]"<]*""")
# Punctuation belongs to a value, unless the next pair or the end follows it.
_FORM_VALUE = re.compile(
    r"""(?:[^\s&"<>;,'\\)}\]]++|[;,')}\]\\]++(?![\s"<&]|\Z|[\w -]{1,32}=))*+"""
)
# In a connection string, only a semicolon ends a value.
_UP_TO_SEMICOLON = re.compile(rf"""(?:(?!{ENTITY})[^;=\r\n"'<\\])*+""")
_NEXT_SETTING = re.compile(r";\w[\w ]{0,31}=")
_AFTER_SETTING = re.compile(r"(?<!&amp);\w[\w ]{0,31}=\Z")
_AFTER_STRING = re.compile(r"\w")
_UP_TO_TAG = re.compile("[^<]*")
_UP_TO_QUOTE_OR_TAG = re.compile('[^<"]*')
_PARAMETER_ENDS = "&\"'<> \t\r\n"
_UP_TO_NEXT_PARAMETER = re.compile(f"[^{_PARAMETER_ENDS}]*")
_NO_VALUE = ("", "null", "true", "false", "None", "True", "False")


class _Member(NamedTuple):
    """Where a value starts, and how its name was written."""

    start: int
    quote: str
    is_form: bool


class FieldFinder:
    def __init__(self, wants: Callable[[str], bool], clues: Collection[str] = ("",)) -> None:
        """One of the regexes in `clues` is found in each wanted name, in lower case."""
        self._wants = wants
        self._clues = [re.compile(clue).search for clue in {*clues, *_ESCAPED_LETTERS}]

    def has_clue(self, text: str) -> bool:
        """Spares most texts the reading."""
        lower = text.lower()
        return any(clue(lower) for clue in self._clues)

    def has_mark_in_json(self, text: str) -> bool:
        return any(mark in text for mark in "\\=<&%'")

    def may_find(self, text: str) -> bool:
        return bool(MARK.search(text)) and self.has_clue(text)

    def wants(self, name: str) -> bool:
        """A nested field is named as in `user[phone]` or `phone.home`."""
        if len(name) > LONGEST_NAME:
            return False
        if "[" in name or "." in name:
            return any(map(self._wants, [name, *filter(None, re.split(r"[\[\].]", name))]))
        return self._wants(name)

    def spans(self, text: str, layer: int = 0) -> list[Span]:
        if not self.may_find(text):
            return []
        if layer > _MOST_LAYERS:
            return [Span(0, len(text), is_guess=True)]
        reading = _Reading(self, text, layer)
        table = read_table(text, self.wants)
        if table:
            reading.spans += table.wanted
            for start, end, is_quoted in table.others:
                if is_quoted or table.is_regular:
                    reading.inside(start, end, DOUBLED_QUOTES if is_quoted else VERBATIM)
        if not (table and table.is_regular):
            reading.read()
        return reading.spans


class _Reading:
    def __init__(self, finder: FieldFinder, text: str, layer: int) -> None:
        self._finder, self._text, self._layer = finder, text, layer
        self.spans: list[Span] = []
        self._labelled: list[_Member] = []
        self._objects = [Siblings(self._labelled)]
        self._elements = Elements(text, finder.wants, self.spans)

    def read(self) -> None:
        position = 0
        while token := _TOKEN.search(self._text, position):
            position = self._take(token, position)
        self._elements.finish()
        position = 0
        for member in sorted(self._labelled):
            if member.start >= position:
                position = self._add(member)

    def inside(self, start: int, end: int, escaping: Escaping) -> int:
        if self._finder.may_find(self._text[start:end]):
            inner = Decoded(self._text, start, end, escaping)
            self.spans += map(inner.in_outer, self._finder.spans(inner.text, self._layer + 1))
        return end

    def _take(self, token: re.Match[str], unread: int) -> int:
        """Returns where to read on. No token stands between `unread` and this one."""
        text, start = self._text, token.start()
        match token.lastgroup:
            case "member":
                return self._member(token)
            case "item":
                return self.inside(*token.span("item"), BACKSLASHES) + 1
            case "tag":
                return self._tag(token)
            case "cdata":
                end = text.find("]]>", start)
                return self.inside(token.end(), len(text) if end < 0 else end, VERBATIM)
            case "backslash":
                first = max(unread, text.rfind('"', unread, start) + 1)
                return self.inside(first, _end(_STRING['"'], text, start), BACKSLASHES)
            case "entity":
                rest = _UP_TO_QUOTE_OR_TAG if token[0] == "&quot;" else _UP_TO_TAG
                return self.inside(unread, _end(rest, text, start), ENTITIES)
            case "percent":
                first = max(unread - 1, *(text.rfind(c, unread, start) for c in _PARAMETER_ENDS))
                return self._percent_encoded(first + 1, token.end())
            case "open":
                self._objects.append(Siblings(self._labelled))
            case "close" if len(self._objects) > 1:
                self._objects.pop()
        return token.end()

    def _tag(self, tag: re.Match[str]) -> int:
        for value in self._elements.read(tag):
            self.inside(value.start, value.end, ENTITIES)
        end = _end(_UP_TO_TAG, self._text, tag.end())
        # An element's whole text is a document of its own.
        if not tag[0].startswith("</") and self._text.startswith(f"</{tag['element']}", end):
            return self.inside(tag.end(), end, ENTITIES)
        return tag.end()

    def _percent_encoded(self, start: int, known_end: int) -> int:
        end = _end(_UP_TO_NEXT_PARAMETER, self._text, known_end)
        is_encoded = PERCENTS.escape.search(self._text, start, end)
        return self.inside(start, end, PERCENTS) if is_encoded else end

    def _member(self, token: re.Match[str]) -> int:
        text, start = self._text, token.end()
        if token["quoted"]:
            name, quote = _unescaped(token["quoted"]), '"'
        else:
            name, quote = unquote_plus(token["bare"]), token["quote"]
        member = _Member(start, quote, is_form=bool(token["equals"]) and not quote)
        if self._finder.wants(name):
            return self._add(member)
        if "%" in (token["bare"] or "") and PERCENTS.escape.search(token["bare"]):
            return self._percent_encoded(token.start(), token.end("bare"))
        opening = text[start : start + 1]
        end = _end(_STRING[opening], text, start + 1) if opening in _STRING else None
        if is_value(name):
            self._objects[-1].value(name, member)
        elif is_label(name) and (end or member.is_form):
            label = _unescaped(text[start + 1 : end]) if end else self._form_label(start)
            self._objects[-1].label(name, could_be_name(label) and self._finder.wants(label))
        # In running text, what looks like a string may end at the first quote of a document.
        if end is None or end == len(text) or _AFTER_STRING.match(text, end + 1):
            return start
        return self.inside(start + 1, end, BACKSLASHES) + 1

    def _form_label(self, start: int) -> str:
        nearby = self._text[start : start + LONGEST_NAME + 1]
        return unquote_plus(nearby[: _end(_FORM_VALUE, nearby, 0)])

    def _add(self, member: _Member) -> int:
        """Adds a member's value, and returns its end."""
        text, (start, quote, is_form) = self._text, member
        opening = text[start : start + 1]
        if opening in _STRING:
            end = _end(_STRING[opening], text, start + 1)
            # This quote may close the string in which an empty parameter stands.
            if is_form and text[start + 1 : start + 2] in ("", ",", "}", "]"):
                return start
            if end > start + 1:
                self.spans.append(Span(start + 1, end, is_guess=end == len(text)))
            return end + 1
        closed = self._after_brackets(start) if opening in ("{", "[") else start
        if closed is None:
            self.spans.append(Span(start, len(text), quote, is_guess=True))
            return len(text)
        if is_form:
            end = _end_of_setting(text, start, _end(_FORM_VALUE, text, closed))
        else:
            end = _end(_JSON_SCALAR, text, start) if quote and closed == start else closed
        if text[start:end] not in _NO_VALUE:
            self.spans.append(Span(start, end, quote))
        return end

    def _after_brackets(self, start: int) -> int | None:
        depth = 0
        for match in _BRACKET.finditer(self._text, start):
            depth += (match[0] in ("{", "[")) - (match[0] in ("}", "]"))
            if depth == 0:
                return match.end()
        return None


def _end(run: re.Pattern[str], text: str, start: int) -> int:
    match = run.match(text, start)
    return match.end() if match else start


def _end_of_setting(text: str, start: int, end_in_form: int) -> int:
    end = _end(_UP_TO_SEMICOLON, text, end_in_form)
    is_last = text[end : end + 2] in ("", ";") and _AFTER_SETTING.search(
        text, max(0, start - LONGEST_NAME), start
    )
    return end if is_last or _NEXT_SETTING.match(text, end) else end_in_form


def _unescaped(text: str) -> str:
    return Decoded(text, 0, len(text), BACKSLASHES).text if "\\" in text else text
