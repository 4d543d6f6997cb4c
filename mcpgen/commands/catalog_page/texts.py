"""A spec's texts as the page shows and searches them."""

from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...runtime.common.search.query import understand


def markdown_html(text: str) -> str:
    """HTML within the text stays text, and nothing is loaded from elsewhere."""
    parser = _parser()
    tokens = parser.parse(text)
    for token in _nested(tokens):
        if token.type.startswith("heading_"):  # The page has an outline of its own.
            token.tag = "p"
            token.attrs = {"class": "heading"} if token.nesting > 0 else {}
        elif token.type == "link_open":
            token.attrSet("rel", "noreferrer")
            if not str(token.attrGet("href")).startswith(("https://", "http://")):
                token.attrs.clear()  # It leads to another part of the service's own manual.
    return str(parser.renderer.render(tokens, parser.options, {}))


def chinese_words(*texts: str | None) -> str:
    """Those that mean what the texts say, so that 库存 finds `get_stock`."""
    synonyms = understand(" ".join(filter(None, texts))).words.values()
    terms = {term for phrases in synonyms for phrase in phrases for term in phrase}
    return " ".join(sorted(term for term in terms if not term.isascii()))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("js-default", {"breaks": True}).disable("image")


def _nested(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _nested(token.children or [])
