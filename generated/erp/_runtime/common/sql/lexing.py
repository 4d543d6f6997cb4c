"""What counts as a string, a quoted name or a comment in each dialect."""

import re
from functools import cache

from ...contract.backends.sql import Dialect

_PLAIN_STRING = r"'(?:[^']++|'')*+'"
_ESCAPED_STRING = r"'(?:[^'\\]++|\\.|'')*+'"
_DOUBLE_QUOTED = r'"(?:[^"]++|"")*+"'
_BACKTICKED = r"`(?:[^`]++|``)*+`"
_BRACKETED = r"\[(?:[^\]]++|\]\])*+\]"
_LINE_COMMENT = r"--[^\n]*+"
_BLOCK_COMMENT = r"/\*.*?\*/"
_COMMENT_TEXT = r"[^*/]++|\*(?!/)|/(?!\*)"
_NESTED_COMMENT = rf"/\*(?:{_COMMENT_TEXT}|/\*(?:{_COMMENT_TEXT}|{_BLOCK_COMMENT})*+\*/)*+\*/"

STRINGS: dict[Dialect, str] = {
    "postgres": rf"[eE]{_ESCAPED_STRING}|[nN]?{_PLAIN_STRING}"
    r"|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)",
    "mysql": rf"""[nN]?{_ESCAPED_STRING}|"(?:[^"\\]++|\\.|"")*+\"""",
    "oracle": r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<tag>\S).*?(?P=tag))'"
    rf"|[nN]?{_PLAIN_STRING}",
    "tsql": rf"[nN]?{_PLAIN_STRING}",
    "sqlite": _PLAIN_STRING,
}
QUOTED_NAMES: dict[Dialect, str] = {
    "postgres": _DOUBLE_QUOTED,
    "mysql": _BACKTICKED,
    "oracle": _DOUBLE_QUOTED,
    "tsql": f"{_DOUBLE_QUOTED}|{_BRACKETED}",
    "sqlite": rf"{_DOUBLE_QUOTED}|{_BACKTICKED}|\[[^\]]*+\]",
}
COMMENTS: dict[Dialect, str] = {
    "postgres": f"{_LINE_COMMENT}|{_NESTED_COMMENT}",
    # MySQL runs what stands in `/*!40101 ... */`, so only those marks are skipped.
    "mysql": rf"{_LINE_COMMENT}|\#[^\n]*+|/\*!\d*|{_BLOCK_COMMENT}|\*/(?!\*)",
    "oracle": f"{_LINE_COMMENT}|{_BLOCK_COMMENT}",
    "tsql": f"{_LINE_COMMENT}|{_NESTED_COMMENT}",
    "sqlite": f"{_LINE_COMMENT}|{_BLOCK_COMMENT}",
}


def split_at_placeholders(sql: str, dialect: Dialect) -> list[str]:
    """Text and placeholder names by turns. `':x'` and the cast in `:id::int` stay text."""
    parts, start = [], 0
    for match in _placeholder_pattern(dialect).finditer(sql):
        if match["placeholder"]:
            parts += [sql[start : match.start()], match["placeholder"]]
            start = match.end()
    return [*parts, sql[start:]]


def first_word(sql: str, dialect: Dialect) -> str:
    match = re.match(rf"(?:\s|{COMMENTS[dialect]})*+(\w+)", sql, re.DOTALL)
    return match[1].upper() if match else ""


@cache
def _placeholder_pattern(dialect: Dialect) -> re.Pattern[str]:
    text = f"{COMMENTS[dialect]}|{STRINGS[dialect]}|{QUOTED_NAMES[dialect]}"
    return re.compile(rf"{text}|::|\w[\w$]*+:?|:(?P<placeholder>[^\W\d]\w*)", re.DOTALL)
