"""Finds the values of wanted fields in JSON, XML, form data and CSV that stand inside a text.

A parser would need a whole, valid document, and would not say where a value stood. This reads the
text once from left to right, and once more for each layer of escapes around a part of it.
"""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from ..pairs import LONGEST_NAME, Siblings, could_be_name, is_label, is_value
from ..scanning import STEP, Run
from ..spans import Span
from ..tables import names_column
from .clues import Clues
from .delimited import read_table
from .elements import Elements
from .escapes import (
    BACKSLASHES,
    CDATA_CUTS,
    DOUBLED_QUOTES,
    ENTITIES,
    PERCENTS,
    STRING,
    VERBATIM,
    Decoded,
    Escaping,
    escaping_of_string,
    is_in_string,
    unescaped,
)
from .json_tables import JsonTables
from .tokens import next_token
from .values import FORM_VALUE, Member, string_end, value_of

_MOST_LAYERS = 12
MARK = re.compile(r"""[=<&%\\\n\r"']""")
"""A text without one of these holds no fields."""
_ASSIGNMENT = re.compile(r"=.*[^=:\s]\Z")
_UP_TO_TAG = Run("[^<]")
_UP_TO_QUOTE_OR_TAG = Run('[^<"]')
_PARAMETER_ENDS = "&\"'<> \t\r\n"
# JavaScript leaves an apostrophe as it is, but never the punctuation that follows a string.
_UP_TO_NEXT_PARAMETER = Run(f"[^{_PARAMETER_ENDS}]", r"'(?![,:;\]}>\s]|/>)")
_PARAMETER_NAME = re.compile(r"[\w.$@\[\] -]*")
# A section cannot hold its own end, so writers cut it in two there.
_CDATA = Run(r"[^\]]", r"\]\]><!\[CDATA\[", r"\](?!\]>)")


class FieldFinder:
    def __init__(self, wants: Callable[[str], bool], clues: Collection[str] = ("",)) -> None:
        """One of the regexes in `clues` is found in each wanted name, in lower case."""
        self._wants = wants
        self.wants = lru_cache(maxsize=4096)(self._wants_any_part)
        self.has_clue = Clues(clues).stand_in

    def has_mark_in_json(self, text: str) -> bool:
        return any(mark in text for mark in "\\=<&%'")

    def may_find(self, text: str) -> bool:
        return bool(len(text) > STEP or MARK.search(text)) and self.has_clue(text)

    def _wants_any_part(self, name: str) -> bool:
        """A nested field is named as in `user[phone]` or `phone.home`."""
        if len(name) > LONGEST_NAME:
            return False
        if "[" in name or "." in name:
            return any(map(self._wants, [name, *filter(None, re.split(r"[\[\].]", name))]))
        return self._wants(name)

    def spans(self, text: str) -> list[Span]:
        return self.spans_in_layer(text, 0) if self.may_find(text) else []

    def spans_in_layer(self, text: str, layer: int) -> list[Span]:
        if layer > _MOST_LAYERS:
            return [Span(0, len(text), is_guess=True)]
        reading = _Reading(self, text, layer)
        table = read_table(text, self.wants, self.may_find)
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
        self._labelled: list[Member] = []
        self._objects: list[Siblings[Member] | None] = [None]
        self._elements = Elements(text, finder.wants, self.spans)
        self._may_hold_table = False

    def read(self) -> None:
        text, position, unread = self._text, 0, 0
        while token := next_token(text, position):
            if token.lastgroup:
                position = unread = self._take(token, token.lastgroup, unread)
            else:
                position = token.end()
        self._elements.finish()
        position = 0
        for member in sorted(self._labelled):
            if member.start >= position:
                position = self._add(member)
        if self._may_hold_table and "[" in text:
            self.spans += JsonTables(text, self._finder.wants).spans()

    def inside(self, start: int, end: int, escaping: Escaping) -> int:
        finder = self._finder
        if end - start > STEP or finder.may_find(self._text[start:end]):
            inner = Decoded(self._text, start, end, escaping)
            if finder.may_find(inner.text):
                self.spans += map(
                    inner.in_outer, finder.spans_in_layer(inner.text, self._layer + 1)
                )
        return end

    def _take(self, token: re.Match[str], kind: str, unread: int) -> int:
        """Returns where to read on. No token stands between `unread` and this one."""
        text, start = self._text, token.start(kind)
        match kind:
            case "member":
                return self._member(token)
            case "item":
                self._note_heading(*token.span("item"))
                return self.inside(*token.span("item"), BACKSLASHES) + 1
            case "tag":
                return self._tag(token)
            case "cdata":
                return self.inside(token.end(), _CDATA.end(text, token.end()), CDATA_CUTS)
            case "backslash":
                first = max(unread, text.rfind('"', unread, start) + 1)
                end = self.inside(first, STRING['"'].end(text, start), BACKSLASHES)
                return (
                    end if is_in_string(text, start) else self._where_to_read_on(end, token.end())
                )
            case "entity":
                rest = _UP_TO_QUOTE_OR_TAG if token[kind] == "&quot;" else _UP_TO_TAG
                end = self.inside(unread, rest.end(text, start), ENTITIES)
                return self._where_to_read_on(end, token.end())
            case "percent":
                first = max(unread - 1, *(text.rfind(c, unread, start) for c in _PARAMETER_ENDS))
                return self._percent_encoded(first + 1, token.end())
            case "open":
                self._objects.append(None)
            case "close" if len(self._objects) > 1:
                self._objects.pop()
        return token.end()

    def _note_heading(self, start: int, end: int) -> None:
        if not self._may_hold_table and end - start <= LONGEST_NAME:
            finder, text = self._finder, self._text[start:end]
            self._may_hold_table = finder.has_clue(text) and finder.wants(unescaped(text))

    def _tag(self, tag: re.Match[str]) -> int:
        for value in self._elements.read(tag):
            self.inside(value.start, value.end, ENTITIES)
        if tag["closing"]:
            return tag.end()
        end, is_closed = _text_of_element(tag)
        # An element's whole text is a document of its own.
        is_cut = end == len(self._text) and not tag["empty"]
        if is_cut or is_closed:
            return self.inside(tag.end(), end, ENTITIES)
        return tag.end()

    def _percent_encoded(self, start: int, known_end: int) -> int:
        end = _UP_TO_NEXT_PARAMETER.end(self._text, known_end)
        is_encoded = end - start > STEP or PERCENTS.escape.search(self._text, start, end)
        if is_encoded:
            self.inside(start, end, PERCENTS)
        return self._where_to_read_on(end, known_end)

    def _where_to_read_on(self, end: int, position: int) -> int:
        r"""At `end`, or at the start of an element or a field that runs past it.

        One escape is taken for a whole escaped document, but it may be chance, as in `srv\test`.
        """
        text = self._text
        while position < end < len(text) and (token := next_token(text, position)):
            position = token.end()
            if (kind := token.lastgroup) in ("tag", "member") and token.start(kind) < end:
                position = self._end_of(token)
                if position > end:
                    return token.start(kind)
        return end

    def _end_of(self, token: re.Match[str]) -> int:
        """With an element's text, a string or a wanted value."""
        text, start = self._text, token.end()
        if token["tag"]:
            end, is_closed = _text_of_element(token)
            return end if is_closed else start
        name, member = _name_and_value(token)
        if self._finder.wants(name):
            span, _ = value_of(text, member)
            return span.end if span else start
        closing = string_end(text, member)
        return closing + 1 if closing else start

    def _member(self, token: re.Match[str]) -> int:
        text, (quoted, bare) = self._text, token.group("quoted", "bare")
        name, member = _name_and_value(token)
        start, _, is_form = member
        if self._finder.wants(name):
            return self._add(member)
        # Stray quotes in two values can make all that is between them look like a name.
        if quoted and _ASSIGNMENT.search(quoted) and self._finder.has_clue(quoted):
            return token.start("quoted")
        if bare and name != bare and not (is_form and _PARAMETER_NAME.fullmatch(name)):
            return self._percent_encoded(*token.span("bare"))
        if is_value(name):
            self._siblings().value(name, member)
        elif is_label(name) and (label := self._label(member)) is not None:
            self._siblings().label(name, could_be_name(label) and self._finder.wants(label))
        if (end := string_end(text, member)) is None:
            return start
        if names_column(name):
            self._note_heading(start + 1, end)
        return self.inside(start + 1, end, escaping_of_string(text, start, end)) + 1

    def _siblings(self) -> Siblings[Member]:
        siblings = self._objects[-1] = self._objects[-1] or Siblings(self._labelled)
        return siblings

    def _label(self, member: Member) -> str | None:
        text, start = self._text, member.start
        if string := STRING.get(text[start : start + 1]):
            return unescaped(text[start + 1 : min(string.end(text, start + 1), start + STEP)])
        nearby = text[start : start + LONGEST_NAME + 1]
        return unquote_plus(nearby[: FORM_VALUE.end(nearby, 0)]) if member.is_form else None

    def _add(self, member: Member) -> int:
        span, end = value_of(self._text, member)
        if span:
            self.spans.append(span)
        return end


def _text_of_element(tag: re.Match[str]) -> tuple[int, bool]:
    """Where the text after a tag ends, and whether the element's end tag stands there."""
    end = _UP_TO_TAG.end(tag.string, tag.end())
    return end, tag.string.startswith(f"</{tag['element']}", end)


def _name_and_value(token: re.Match[str]) -> tuple[str, Member]:
    quoted, bare, quote, equals = token.group("quoted", "bare", "quote", "equals")
    name, quote = (unescaped(quoted), '"') if quoted else (unquote(bare), quote)
    return name, Member(token.end(), quote, bool(equals) and not quote)
