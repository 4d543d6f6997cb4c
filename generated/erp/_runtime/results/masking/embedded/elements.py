"""Finds the values of wanted fields among XML or HTML tags, which need not be well formed."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..pairs import LONGEST_NAME, Siblings, could_be_name, is_label, is_value
from ..spans import Span

_NAME = r"[^\W\d][\w:.-]{0,1024}+"
# Templates have attributes such as `@click`, `:class` and `[(model)]`.
_KEY = rf"[@:#*(\[]{{0,2}}{_NAME}[)\]]{{0,2}}"
_VALUE = (
    r"""(?:"(?:[^"<]++|<(?=[\s=\d]))*+"|'(?:[^'<]++|<(?=[\s=\d]))*+'"""
    r"""|(?:[^\s"'<>/\\&]++|/(?!>))++)"""
)
TAG = (
    rf"<(?P<closing>/)?(?P<element>{_NAME})"
    rf"(?P<attributes>(?:\s++{_KEY}(?:\s*+=\s*+{_VALUE})?+){{0,4096}}+)\s*+(?P<empty>/)?>"
)
_ATTRIBUTE = re.compile(rf"({_KEY})(?:\s*+=\s*+({_VALUE}))?")
_ABOUT_FORM = re.compile(r"xmlns(:.*)?|(.*:)?(type|nil)", re.I)
_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"
_MOST_OPEN = 10_000
_NEVER_CLOSED = ("input", "meta", "param")
_AFTER_TAG = re.compile(r">(?:\r?\n[ \t]*)?\Z")
_CONTENT = re.compile(r"\s*<|\w")


@dataclass(slots=True)
class _Open:
    name: str
    tag_start: int
    start: int
    is_wanted: bool
    children: Siblings[Span] | None = None


class Elements:
    """Is told each tag in turn, and adds to `spans`."""

    def __init__(self, text: str, wants: Callable[[str], bool], spans: list[Span]) -> None:
        self._text, self._wants, self._spans = text, wants, spans
        self._open = [_Open("", 0, 0, False)]
        self._open_names: Counter[str] = Counter()

    def read(self, tag: re.Match[str]) -> list[Span]:
        """Returns the attributes' values, which may hold documents of their own."""
        name = tag["element"]
        if tag["closing"]:
            self._close(name.lower(), tag.start("tag"))
            return []
        is_wanted, values = self._wants(name), []
        if tag["attributes"]:
            attributes = list(self._attributes(tag))
            is_wanted |= self._read_attributes(attributes, is_named=is_wanted)
            values = [span for _, span in attributes]
        if not tag["empty"]:
            if len(self._open) > _MOST_OPEN:
                self._abandon_outermost()
            self._open.append(_Open(name.lower(), *tag.span("tag"), is_wanted))
            self._open_names[name.lower()] += 1
        return values

    def finish(self) -> None:
        while len(self._open) > 1:
            self._abandon(len(self._text))

    def _abandon_outermost(self) -> None:
        """HTML leaves each `<br>` open, and millions of those would fill the memory."""
        inner = self._open[_MOST_OPEN // 2 :]
        del self._open[_MOST_OPEN // 2 :]
        while len(self._open) > 1:
            if self._open[-1].is_wanted and self._open[-1].name not in _NEVER_CLOSED:
                self._spans.append(Span(self._open[-1].start, len(self._text), is_guess=True))
            self._abandon(len(self._text))
        self._open += inner

    def _read_attributes(self, attributes: list[tuple[str, Span]], *, is_named: bool) -> bool:
        """Returns whether one of them names a wanted field."""
        is_labelled = any(
            is_label(key) and self._names_wanted(span.start, span.end) for key, span in attributes
        )
        self._spans += (
            span
            for key, span in attributes
            if self._wants(key)
            or (is_labelled and (is_value(key) or key == "content"))
            or (is_named and not _ABOUT_FORM.fullmatch(key))
        )
        return is_labelled

    def _attributes(self, tag: re.Match[str]) -> Iterator[tuple[str, Span]]:
        for match in _ATTRIBUTE.finditer(self._text, *tag.span("attributes")):
            if match[2] and match[2] not in ('""', "''"):
                quotes = match[2][0] in "\"'"
                yield match[1], Span(match.start(2) + quotes, match.end(2) - quotes)

    def _close(self, name: str, end: int) -> None:
        if not self._open_names[name]:
            return
        while self._open[-1].name != name:
            self._abandon(end)
        element = self._pop()
        if not (element.is_wanted or is_value(name) or is_label(name)):
            return
        content = self._without_cdata(element.start, end)
        if content.start == content.end:
            return
        if element.is_wanted:
            self._spans.append(content)
        elif is_value(name):
            self._siblings().value(name, content)
        else:
            self._siblings().label(name, self._names_wanted(content.start, content.end))

    def _without_cdata(self, start: int, end: int) -> Span:
        text, inner = self._text, Span(start + len(_CDATA_START), end - len(_CDATA_END))
        is_cdata = (
            text.startswith(_CDATA_START, start) and text.find(_CDATA_END, start) == inner.end
        )
        return inner if is_cdata else Span(start, end)

    def _siblings(self) -> Siblings[Span]:
        parent = self._open[-1]
        parent.children = parent.children or Siblings(self._spans)
        return parent.children

    def _abandon(self, end: int) -> None:
        """An element with no end tag was cut off, or is a placeholder, as in `Bearer <token>`."""
        element, text = self._pop(), self._text
        if is_value(element.name):
            self._siblings().value(element.name, Span(element.start, end, is_guess=True))
        if not element.is_wanted or element.start == end or element.name in _NEVER_CLOSED:
            return
        before = text[max(0, element.tag_start - LONGEST_NAME) : element.tag_start]
        is_cut = (
            end == len(text) and _AFTER_TAG.search(before) and not text[element.start].isspace()
        )
        in_document = before.rstrip()[-1:] in ("", ">") and _CONTENT.match(text, element.start)
        if is_cut or in_document or text[element.start].isalnum() or text.endswith("…"):
            self._spans.append(Span(element.start, end, is_guess=True))

    def _pop(self) -> _Open:
        element = self._open.pop()
        self._open_names[element.name] -= 1
        return element

    def _names_wanted(self, start: int, end: int) -> bool:
        if end - start > LONGEST_NAME:
            return False
        label = self._text[start:end].strip().removeprefix(_CDATA_START).removesuffix(_CDATA_END)
        label = html.unescape(label).strip()
        return could_be_name(label) and self._wants(label)
