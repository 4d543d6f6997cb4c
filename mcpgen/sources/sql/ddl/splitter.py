"""Cuts a script into statements, as each database's own command-line client would."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ....runtime.common.sql.lexing import STRINGS
from ....runtime.contract.backends.sql import Dialect
from .tokens import Token, next_token

_FLAGS = re.IGNORECASE | re.MULTILINE
_CLIENT_COMMANDS: dict[Dialect, re.Pattern[str]] = {
    "oracle": re.compile(
        r"(?:@|(?:rem(?:ark)?|pro(?:mpt)?|set|spo(?:ol)?|(?:un)?def(?:ine)?|whenever|conn(?:ect)?"
        r"|disconnect|exit|quit|show|col(?:umn)?|accept|pause|exec(?:ute)?|var(?:iable)?|host"
        r"|start|clear|[tb]title)\b).*",
        _FLAGS,
    ),
    "postgres": re.compile(r"\\.*"),
    "sqlite": re.compile(r"\..*"),
    "tsql": re.compile(r":.*"),
    "mysql": re.compile(r"delimiter[ \t]+(?P<delimiter>\S+).*|(?:source\b|\\).*", _FLAGS),
}
_BATCH_ENDS = {
    "oracle": re.compile(r"/[ \t]*$", _FLAGS),
    "tsql": re.compile(r"go(?:[ \t]+\d+)?[ \t;]*(?:--.*)?$", _FLAGS),
}
DEFINER = r"DEFINER = \S+ (?:\( \) |@ \S+ (?:[.-] \S+ )*)?"
"""MySQL's clause, as it stands in a statement's head."""
_ROUTINE = re.compile(
    rf"(?:CREATE|ALTER) (?:OR \w+ )?(?:(?:NON)?EDITIONABLE |TEMP(?:ORARY)? |{DEFINER})?"
    r"(?:PROC|PROCEDURE|FUNCTION|TRIGGER|EVENT) "
)
_ORACLE_BLOCK = re.compile(
    r"CREATE (?:OR REPLACE )?(?:\w*EDITIONABLE )?(?:PACKAGE|TYPE BODY|AND|JAVA) |DECLARE |BEGIN "
)
_COPY_END = re.compile(r"^\\\.$|\Z", re.MULTILINE)
_TSQL_STARTS = {"EXEC", "EXECUTE", "INSERT", "IF", "PRINT", "USE", "GRANT", "END"}
_STARTS = {"CREATE", "ALTER", "DROP", "COMMENT", *_TSQL_STARTS}
_OBJECTS = ("TABLE", "VIEW")
_HEAD_LENGTH = 36  # Room for a DEFINER whose host is not quoted.


@dataclass(frozen=True)
class Statement:
    text: str
    line: int
    head: str
    """Its first words in upper case, each followed by a space."""


class Unclosed(Exception):
    def __init__(self, mark: str, line: int) -> None:
        super().__init__(f"{mark} opens here and is never closed")
        self.line = line


def split_script(text: str, dialect: Dialect, first_line: int = 1) -> Iterator[Statement]:
    return _Splitter(text, dialect, first_line).statements()


class _Splitter:
    def __init__(self, text: str, dialect: Dialect, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        self._dialect: Dialect = dialect
        self._position = 0
        self._delimiter = ";"
        self._rows = re.compile(
            rf"(?:\s*+,?\s*+\((?:{STRINGS[dialect]}|[\w.+]++|[\s,]++|-(?!-))*+\))*+", re.DOTALL
        )

    def statements(self) -> Iterator[Statement]:
        line, counted = self._first_line, 0
        while first := self._next():
            if command := _CLIENT_COMMANDS[self._dialect].match(self._text, first.start):
                self._delimiter = command.groupdict().get("delimiter") or self._delimiter
                self._position = command.end()
                continue
            end, head = self._read_statement()
            if end > first.start:
                line += self._text.count("\n", counted, first.start)
                counted = first.start
                statement = Statement(self._text[first.start : end], line, head)
                if head.startswith("COPY ") and re.search(r"(?i)\bfrom\s+stdin\b", statement.text):
                    rows_end = _COPY_END.search(self._text, self._position)
                    self._position = rows_end.end() if rows_end else self._position
                yield statement

    def _next(self) -> Token | None:
        return next_token(self._text, self._position, self._dialect)

    def _read_statement(self) -> tuple[int, str]:
        """Moves past one statement and its terminator. Returns where it ends, and its head."""
        head, count, end, previous = "", 0, 0, ""
        routine, blocks, parentheses = False, 0, 0
        while token := self._next():
            if token.kind == "unclosed":
                line = self._first_line + self._text.count("\n", 0, token.start)
                raise Unclosed(token.text, line)
            if batch_end := self._batch_end(token):
                self._position = batch_end
                break
            # These two end a routine only with its batch; the others, with its last END.
            inside = routine and (self._dialect in _BATCH_ENDS or blocks > 0)
            cut = self._delimiter_in(token)
            if cut is not None and not (inside and self._delimiter == ";"):
                self._position = cut + len(self._delimiter)
                return (cut if cut > token.start else end), head
            if count and not parentheses and self._starts(token, previous, head, routine):
                break
            self._position = end = token.start + len(token.text)
            if count < _HEAD_LENGTH:
                head += f"{token.keyword or '?'} "
                routine = routine or self._is_routine(head)
            if routine:
                blocks += self._block_change(token.keyword, previous)
            elif token.keyword == "VALUES" and (rows := self._rows.match(self._text, end)):
                self._position = end = rows.end()  # Most of a large dump, passed in one step.
            parentheses += {"(": 1, ")": -1}.get(token.keyword, 0)
            count, previous = count + 1, token.keyword
        else:
            self._position = len(self._text)
        return end, head

    def _batch_end(self, token: Token) -> int | None:
        pattern = _BATCH_ENDS.get(self._dialect)
        if pattern is None or not (match := pattern.match(self._text, token.start)):
            return None
        line_start = self._text.rfind("\n", 0, token.start) + 1
        return None if self._text[line_start : token.start].strip() else match.end()

    def _delimiter_in(self, token: Token) -> int | None:
        if not token.keyword:
            return None
        # `END$$` is one word to the tokenizer.
        limit = token.start + len(token.text) + len(self._delimiter) - 1
        found = self._text.find(self._delimiter, token.start, limit)
        return found if found >= 0 else None

    def _is_routine(self, head: str) -> bool:
        return bool(
            _ROUTINE.match(head) or (self._dialect == "oracle" and _ORACLE_BLOCK.match(head))
        )

    def _block_change(self, keyword: str, previous: str) -> int:
        if previous == "END" and keyword in ("IF", "LOOP", "WHILE", "REPEAT"):
            return 1  # Their openings are not counted, since IF is also a function.
        if previous == "." or (previous == "END" and keyword == "CASE"):
            return 0
        return {"BEGIN": 1, "CASE": 1, "END": -1}.get(keyword, 0)

    def _starts(self, token: Token, previous: str, head: str, routine: bool) -> bool:
        """Whether a new statement begins although no terminator came.

        SQL Server needs none, and by default Oracle's DBMS_METADATA writes none.
        """
        word = token.keyword
        if word not in _STARTS or previous in ("GRANT", "REVOKE", "DENY", "SHOW", ",", "."):
            return False
        following = next_token(self._text, token.start + len(token.text), self._dialect)
        second = following.keyword if following else ""
        if routine:  # PL/SQL holds DDL only in strings.
            is_ddl = word in ("CREATE", "ALTER") and second in (
                *_OBJECTS,
                "TRIGGER",
                "OR",
                "GLOBAL",
            )
            return (
                self._dialect == "oracle" and is_ddl and previous not in ("BEFORE", "AFTER", "OR")
            )
        if word == "CREATE" or (word in ("ALTER", "DROP") and second in _OBJECTS):
            return True
        if self._dialect == "oracle":
            return (word, second) == ("COMMENT", "ON") or (word == "GRANT" and previous != "WITH")
        if self._dialect != "tsql" or word not in _TSQL_STARTS:
            return False
        if word == "IF":
            return previous not in (*_OBJECTS, "COLUMN", "CONSTRAINT")
        return word != "END" or " VIEW " not in head
