"""A script's file as text, and that text as statements."""

import re
from pathlib import Path

from ....diagnostics import InputError, Location, unusable
from ....documents import read_bytes, read_text
from ....runtime.contract.backends.sql import Dialect
from .splitter import Statement, Unclosed, split_script

_MYSQLDUMP = re.compile(rb"^/\*!\d+ SET NAMES utf8", re.MULTILINE)
# mysqldump writes a row to a line, or all on one, and escapes each line break in a value.
_ROWS = re.compile(rb"^(?:INSERT|REPLACE) [^\n]*(?:\n\([^\n]*)*", re.MULTILINE)


def read_script(path: Path, encoding: str | None) -> str:
    try:
        return read_text(path, encoding)
    except InputError as error:
        data = read_bytes(path)
        if encoding or not _MYSQLDUMP.search(data, 0, 4096):
            raise
        # mysqldump writes a BLOB's bytes as they are. The build needs no rows, so they go.
        data = _ROWS.sub(lambda rows: b"\n" * rows[0].count(b"\n"), data)
        try:
            return data.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise error from None


def statements_in(text: str, dialect: Dialect, path: Path, line: int = 1) -> list[Statement]:
    """`line` is where the text starts in its file."""
    try:
        return list(split_script(text, dialect, line))
    except Unclosed as error:
        fix = f"close it, or set `dialect` on the source if this is not {dialect} SQL"
        raise unusable("bad-sql", str(error), Location(path, error.line), fix) from error
