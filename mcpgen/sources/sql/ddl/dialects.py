"""Recognises a script's dialect from what only that dialect writes."""

import re

from ....runtime.contract.backends.sql import Dialect

_SAMPLE_LENGTH = 2_000_000
_NOISE = re.compile(r"--[^\n]*|/\*(?!!)(?:.*?\*/|.*)|'[^'\n]*'", re.DOTALL)
_SIGNS: dict[Dialect, tuple[str, ...]] = {
    "mysql": (
        r"\bauto_increment\b",
        r"\bengine\s*=",
        r"/\*!\d{5}",
        r"^delimiter\s",
        r"\bcharset\s*=",
        r"\bcomment\s*=?\s*''",
        r"\bforeign_key_checks\b",
        r"\son\s+update\s+current_timestamp",
        r"\senum\s*\(''(?<!as enum \('')(?<!as enum\('')",
        r"^[ \t]*(?:unique\s+)?key\s+`",
    ),
    "postgres": (
        r"\bpg_catalog\b",
        r"\bowner\s+to\b",
        r"::\s*[a-z]",
        r"\s(?:big|small)?serial\s*(?:,|\)|primary\b|not\b|unique\b)(?<!,\sserial,)(?<!,\sserial\))",
        r"\s(?:bytea|jsonb|timestamptz|tsvector|int[248])\b(?!\()",
        r"\bwithout\s+time\s+zone\b",
        r"\bsearch_path\b",
        r"\bplpgsql\b",
        r"\bcreate\s+(?:extension|domain)\b|\bas\s+enum\b",
        r"\w\[\]",
        r"\bpublic\"?\.",
        r"\bfrom\s+stdin\b",
    ),
    "oracle": (
        r"\bn?varchar2\b",
        r"\w\"?[ \t]+number\s*(?:\(|,|not\b|primary\b|default\b|generated\b)",
        r"^/\s*$",
        r"\bsys(?:date|timestamp)\b(?!\()",
        r"^(?:rem|prompt)\s",
        r"\bpctfree\b",
        r"\bnull\s+enable\b",
    ),
    "tsql": (
        r"^\s{,8}go\s*$",
        r"\bdbo[\]\"]?\.",
        r"(?<!as )\bidentity\s*\(\s*\d",
        r"\b(?:datetime2|uniqueidentifier|datetimeoffset)\b",
        r"\(\s*max\s*\)",
        r"\b(?:non)?clustered\b",
        r"\bgetdate\s*\(",
        r"\bsp_addextendedproperty\b",
        r"\[(?:int|n?varchar)\]",
    ),
    "sqlite": (
        r"\bautoincrement\b",
        r"^pragma\s",
        r"\bwithout\s+rowid\b",
        r"\bsqlite_\w",
        r"\bdatetime\s*\(''",
        r"\bcreate\s+virtual\s+table\b",
        r"\bcollate\s+nocase\b",
    ),
}
_HINTS: dict[Dialect, str] = {
    "mysql": r"`|\s(?:unsigned|(?:long|medium)(?:text|blob))\b",
    "postgres": r"\bcomment\s+on\b|\bas\s+identity\b|\bcreate\s+s(?:chema|equence)\b|\btime zone\b"
    r"|\bcreate\s+table\s+(?!main\.)\w+\.",
}


def recognise_dialect(text: str, expected: Dialect | None) -> Dialect:
    """Plain SQL is taken to be in the `expected` dialect, or else in SQLite's."""
    code = _NOISE.sub(lambda m: "''" if m[0][0] == "'" else " ", text[:_SAMPLE_LENGTH]).lower()
    scores = {
        dialect: sum(bool(re.search(sign, code, re.MULTILINE)) for sign in signs)
        for dialect, signs in _SIGNS.items()
    }
    best = max(scores, key=lambda dialect: (scores[dialect], dialect == expected))
    if scores[best]:
        return best
    hinted = (dialect for dialect, hint in _HINTS.items() if re.search(hint, code))
    return expected or next(hinted, "sqlite")
