"""The places in a text at which a field, a tag or an escaped document may start."""

import re

from ..pairs import LONGEST_NAME
from .elements import TAG
from .escapes import ENTITY

_NAME_CHARACTER = r"[\w.%$@\[\]-]"
_TOKEN = (
    # Most places are within a word or a blank, where nothing starts.
    r"(?!(?<=\w)[\w ])(?:"
    rf"(?P<cdata><!\[CDATA\[)|(?P<tag>{TAG})"
    r"""|(?:\A|(?<=[\[,]))\s*+"(?P<item>(?:[^"\\\n]++|\\.)*+)"(?=\s*+(?:[,\]]|\Z))"""
    rf"""|(?P<member>(?:"(?P<quoted>(?:[^"\\\n]|\\.){{1,{LONGEST_NAME}}}+)"(?=\s*+(?::|=>))"""
    rf"""|(?<!{_NAME_CHARACTER})(?P<bare>{_NAME_CHARACTER}{{1,{LONGEST_NAME}}}+)(?P<quote>["']?))"""
    # A value in escaped quotes is read after decoding.
    r"""(?:(?P<equals>=)(?![=>])|\s*+(?:=>|:|=(?!=))\s*+)(?!\\+["']|&(?:amp;)*(?:quot|apos|#)))"""
    rf"""|(?P<open>\{{)|(?P<close>\}})|(?P<backslash>\\["'\\/nrtu])|(?P<entity>{ENTITY})"""
    r"|(?P<percent>%[0-9a-fA-F]{2}))"
)
# Every token holds a mark, and starts no earlier than the last word before that mark.
_MARKS = r'<"{}\\&%=:'
_NO_MARK_SOON = rf"(?=[^{_MARKS}]{{512}})(?!(?s:.){{256}}\s{{256}})"  # Blanks may lead up to one.
_FAR_FROM_MARKS = rf"(?:[^{_MARKS}]{{512}}{_NO_MARK_SOON}){{0,64}}+"
_BLANKS = r"(?:(?<=[^\[,])\s{1,1024}+)?+"
_WORDS = rf"(?:[^{_MARKS}]{{0,1024}}\s(?=\w))?+"

next_token = re.compile(
    rf"(?:(?=[^{_MARKS}]{{8}}){_FAR_FROM_MARKS}{_WORDS}{_BLANKS})?+"
    rf"(?:(?s:.){{0,24}}?{_TOKEN}|(?s:.){{1,25}})"
).match
"""Takes a text and a position. The match's `lastgroup` names the token, or is None if the match
is only a stretch that holds none: one call never runs through a long text."""
