"""The language of a catalogue, so that a model can translate a request before it searches."""

from collections import Counter
from collections.abc import Sequence

from ...contract.catalog import ToolEntry

# In this order, since Japanese and Korean also use Han characters.
_SCRIPTS = {
    "Japanese": ("\u3041", "\u30fa"),
    "Korean": ("\uac00", "\ud7af"),
    "Chinese": ("\u4e00", "\u9fff"),
}
_ENGLISH = {"the", "of", "for", "to", "an", "and", "by", "with", "from"}
_ENGLISH_VERBS = {"get", "list", "create", "update", "delete", "add", "retrieve", "return"}
_SAMPLE = 50
_OPENING_CHARS = 100
_LEAST_SHARE = 0.25


def languages_of(entries: Sequence[ToolEntry]) -> list[str]:
    """The commonest first, or none if it cannot be told. It reads a sample, as a server starts."""
    sample = entries[:: len(entries) // _SAMPLE + 1]
    counts = Counter(_language(each.description[:_OPENING_CHARS]) for each in sample)
    least = _LEAST_SHARE * len(sample)
    return [name for name, count in counts.most_common() if name and count >= least]


def _language(description: str) -> str | None:
    # What a build adds below the first line is always in English.
    opening = description.partition("\n")[0]
    if not opening.isascii():
        for name, (first, last) in _SCRIPTS.items():
            if any(first <= char <= last for char in opening):
                return name
    words = opening.lower().split()
    is_english = any(word in _ENGLISH or word.removesuffix("s") in _ENGLISH_VERBS for word in words)
    return "English" if is_english else None
