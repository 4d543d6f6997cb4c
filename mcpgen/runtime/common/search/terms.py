"""Text in any script becomes the terms that search compares."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import snowballstemmer

# Han, kana, Hangul and Thai: scripts whose words are not set apart by spaces.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LINK = re.compile(r"\[([^][]{1,200})\]\([^()\s]{0,500}\)")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|https?://[!-(*-~]+")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an the of to for in on at by with from as and or but if so is are was were be been it "
        "its this that these those there do does did have has had can could would should will "
        "please i we us our you your they them their he she his her s t d ll ve re m just want "
        "need like some any about into than then what which how when where who me my all "
        "go ahead up out off still right",
    )
)
_FILLERS = re.compile("帮我|帮忙|麻烦|请问|一下|我想|我要|这个|那个|一个|[的了吗呢吧啊呀把]")


def plain_text(text: str) -> str:
    """Without HTML tags and addresses, on one line."""
    return " ".join(_MARKUP.sub(" ", _LINK.sub(r"\1", text)).split())


def terms(text: str) -> list[str]:
    """Stems of words, and each character and pair of characters where there are no words."""
    found: list[str] = []
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFKC", text)):
        found += _word_terms(word) if word else _character_terms(unspaced)
    return found


def units(text: str) -> list[str]:
    """Every word's stem and every character, in order, for recognising phrases."""
    runs = _RUN.findall(unicodedata.normalize("NFKC", _CAMEL_HUMP.sub(" ", text)).casefold())
    return [unit for unspaced, word in runs for unit in unspaced or [_stem(word)]]


def is_character(term: str) -> bool:
    return len(term) == 1 and not term.isascii()


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    parts = [part.casefold() for part in _CAMEL_HUMP.split(word)]
    if len(parts) == 2:
        # A name such as GitHub or WeChat is also typed without its capitals.
        parts.append(word.casefold())
    return tuple(_stem(part) for part in parts if part not in _STOP_WORDS)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, and searches run in threads, so none is shared.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def _character_terms(run: str) -> Iterator[str]:
    for piece in _FILLERS.split(run):
        yield from piece
        yield from (piece[at : at + 2] for at in range(len(piece) - 1))
