"""SQL text as tokens, and a cursor over them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Self

from ....runtime.common.sql.lexing import COMMENTS, QUOTED_NAMES, STRINGS
from ....runtime.contract.backends.sql import Dialect

_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}
_OPENINGS: dict[Dialect, str] = {
    "postgres": r"\$(?:[^\W\d]\w*)?\$",
    "mysql": "`",
    "oracle": "[nN]?[qQ]'",
    "tsql": r"\[",
    "sqlite": r"[`\[]",
}


class Token(NamedTuple):
    kind: str
    """`string`, `quoted`, `word`, `unclosed` or `mark`."""
    text: str
    start: int
    keyword: str
    """A word in upper case, or a mark. Empty for what is quoted."""


class Name(NamedTuple):
    text: str
    exact: bool = False


class Unreadable(Exception):
    """A statement is not what its first words promise."""


@cache
def token_pattern(dialect: Dialect) -> re.Pattern[str]:
    unclosed = rf"['\"]|/\*|{_OPENINGS[dialect]}"
    word = r"\w[\w$]*+" if dialect in ("mysql", "postgres") else r"[\w#@][\w$#@]*+"
    return re.compile(
        rf"(?:\s++|{COMMENTS[dialect]})*+(?:(?P<string>{STRINGS[dialect]})"
        rf"|(?P<quoted>{QUOTED_NAMES[dialect]})|(?P<unclosed>{unclosed})"
        rf"|(?P<word>{word})|(?P<mark>.))",
        re.DOTALL,
    )


def next_token(text: str, position: int, dialect: Dialect) -> Token | None:
    match = token_pattern(dialect).match(text, position)
    if match is None:
        return None
    kind = str(match.lastgroup)
    keyword = match[kind].upper() if kind in ("word", "mark") else ""
    return Token(kind, match[kind], match.start(kind), keyword)


def tokenize(text: str, dialect: Dialect) -> Iterator[Token]:
    position = 0
    while token := next_token(text, position, dialect):
        yield token
        position = token.start + len(token.text)


def unquote(token: Token, dialect: Dialect) -> str:
    text = token.text
    if token.kind not in ("string", "quoted"):
        return text
    if text[0] == "$":
        tag = text.index("$", 1) + 1
        return text[tag:-tag]
    body = text.lstrip("nNeEqQ")
    prefix = text[: len(text) - len(body)].lower()
    if "q" in prefix:
        return body[2:-2]
    quote = body[-1]
    if token.kind == "string" and (dialect == "mysql" or prefix == "e"):
        escape = re.compile(rf"\\(.)|{quote}({quote})", re.DOTALL)
        return escape.sub(lambda m: m[2] or _ESCAPES.get(m[1], m[1]), body[1:-1])
    return body[1:-1].replace(quote * 2, quote)


def folded(text: str, quoted: bool, dialect: Dialect) -> Name:
    """A name in the letter case that tools show: lower where the database ignores it."""
    if dialect == "oracle":
        exact = quoted and text != text.lower().upper()
        return Name(text if exact else text.lower(), exact)
    if dialect == "postgres" and not quoted:
        return Name(re.sub("[A-Z]+", lambda match: match[0].lower(), text))
    return Name(text, quoted and text != text.lower())


@cache
def _by_first_word(phrases: tuple[str, ...]) -> dict[str, list[list[str]]]:
    found: dict[str, list[list[str]]] = {}
    for words in map(str.split, phrases):
        found.setdefault(words[0], []).append(words)
    return found


class Tokens:
    def __init__(self, tokens: list[Token], dialect: Dialect) -> None:
        self._tokens = tokens
        self._index = 0
        self.dialect: Dialect = dialect

    @classmethod
    def of(cls, text: str, dialect: Dialect) -> Self:
        return cls(list(tokenize(text, dialect)), dialect)

    def __bool__(self) -> bool:
        return self._index < len(self._tokens)

    @property
    def rest(self) -> list[Token]:
        return self._tokens[self._index :]

    def peek(self, ahead: int = 0) -> Token:
        index = self._index + ahead
        return self._tokens[index] if index < len(self._tokens) else Token("end", "", -1, "")

    def at(self, *phrases: str) -> str | None:
        """The first of the phrases that comes next."""
        for words in _by_first_word(phrases).get(self.peek().keyword, ()):
            if all(self.peek(i).keyword == word for i, word in enumerate(words)):
                return " ".join(words)
        return None

    def accept(self, *phrases: str) -> str | None:
        if phrase := self.at(*phrases):
            self._index += len(phrase.split())
        return phrase

    def take(self) -> Token:
        if not self:
            raise Unreadable("it ends too early")
        self._index += 1
        return self._tokens[self._index - 1]

    def skip(self) -> None:
        """Passes one token, or all that stands in parentheses."""
        if self.at("("):
            self.group()
        else:
            self.take()

    def seek(self, *phrases: str) -> str | None:
        """Moves past the next of the phrases outside parentheses, or to the end."""
        while self:
            if phrase := self.accept(*phrases):
                return phrase
            self.skip()
        return None

    def group(self) -> Self:
        if not self.accept("("):
            raise Unreadable(f"expected '(' but found {self.peek().text or 'nothing'!r}")
        start, depth = self._index, 1
        while depth:
            if not self:
                raise Unreadable("a parenthesis is never closed")
            depth += {"(": 1, ")": -1}.get(self.take().keyword, 0)
        return type(self)(self._tokens[start : self._index - 1], self.dialect)

    def items(self) -> Iterator[Self]:
        """What remains, cut at the commas outside parentheses and brackets."""
        start, depth = self._index, 0
        while self:
            keyword = self.take().keyword
            depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(keyword, 0)
            comma = keyword == "," and depth == 0
            if comma or not self:
                if item := self._tokens[start : self._index - comma]:
                    yield type(self)(item, self.dialect)
                start = self._index

    def text(self) -> str:
        """A string's value, joined to those that continue it."""
        parts = [unquote(self.take(), self.dialect)]
        while self.peek().kind == "string":
            parts.append(unquote(self.take(), self.dialect))
        return "".join(parts)

    def spelling(self) -> str:
        """What remains as it was written, with one space for each gap or comment."""
        text, end = "", 0
        for token in self.rest:
            text += f" {token.text}" if text and token.start > end else token.text
            end = token.start + len(token.text)
        return text

    def name(self) -> Name:
        token = self.take()
        if token.kind not in ("word", "quoted", "string"):
            raise Unreadable(f"expected a name but found {token.text!r}")
        return folded(unquote(token, self.dialect), token.kind != "word", self.dialect)

    def path(self) -> list[Name]:
        """A name with its qualifiers, such as `sales.orders`."""
        names = [self.name()]
        while self.accept(". .", "."):
            names.append(self.name())
        return names

    def names(self) -> list[Name]:
        """A list in parentheses, without what follows each name, such as `DESC`."""
        return [item.name() for item in self.group().items()]
