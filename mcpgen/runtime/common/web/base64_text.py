"""A file argument as bytes. Much plain text is valid base64 too, so that alone proves nothing."""

import base64
import re

_DATA_URL = re.compile(r"data:[^,]*;base64,")
_URL_SAFE = str.maketrans("-_", "+/")
_ONE_ALPHABET = re.compile(r"(?:[A-Za-z0-9+/]*|[\w-]*)={0,2}", re.ASCII)
_SHORTEST_LINE = 32
_SEPARATORS = re.compile("[-_+/]")
_WORDS = re.compile(r"(?:[A-Z]*|[a-z]*+(?:[A-Z][a-z]{2,}+)*+)[0-9]*")
_HEXADECIMAL = re.compile(r"[0-9a-f-]{16,}|[0-9A-F-]{16,}")
# A few random bytes often look like words, so a short text must also hold a known one.
_SHORTEST_BY_FORM = 28
_KNOWN_WORD = re.compile(
    "test|data|file|text|todo|none|null|hello|sample|example|content|report|note|document|temp"
    "|tmp/|home/|user",
    re.IGNORECASE,
)


def decode_base64(text: str) -> bytes:
    """Raises ValueError, whose text completes "The argument x ..."."""
    prefix = _DATA_URL.match(text)
    lines = text[prefix.end() if prefix else 0 :].split()
    joined = "".join(lines)
    standard = joined.translate(_URL_SAFE)
    problem = "must be the file's content in base64, not a path or plain text"
    try:
        content = base64.b64decode(standard, validate=True)
    except ValueError:
        raise ValueError(problem) from None
    if prefix:
        return content
    is_encoders = _ONE_ALPHABET.fullmatch(joined) and base64.b64encode(content).decode() == standard
    if not is_encoders or not _is_wrapped(lines) or _is_words(joined, content):
        certain = "If it is base64, put `data:;base64,` in front"
        raise ValueError(f"{problem}. {certain}")
    return content


def _is_wrapped(lines: list[str]) -> bool:
    """Whether any white space is where an encoder breaks its lines."""
    return all(len(line) >= _SHORTEST_LINE for line in lines[:-1])


def _is_words(text: str, content: bytes) -> bool:
    """Whether it reads like `Data2024` or `tmp/file`, and what it decodes to is no text."""
    if not re.search("[A-Za-z0-9]{3}", text) or text.count("A") * 2 > len(text):  # A is zero.
        return False
    may_be_words = len(text) >= _SHORTEST_BY_FORM or _KNOWN_WORD.search(text)
    is_words = may_be_words and all(map(_WORDS.fullmatch, _SEPARATORS.split(text)))
    if not is_words and not _HEXADECIMAL.fullmatch(text):
        return False
    return content.decode(errors="ignore").encode() != content
