"""The one classifier of secrets, and which fields an overlay masks.

Each test takes in all that the one before it does: `is_secret`, `may_be_credential`,
`mentions_credential`. The more harm a wrong guess does, the narrower the test to use.
"""

import re
from collections.abc import Collection
from fnmatch import translate
from functools import lru_cache

MASK = "[masked]"
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[-. ]")
_PASSWORD = re.compile(
    r"(password|password_hash|passwd|passphrase|(^|_)(pwd|secret)|密码|^authorization"
    r"|(secret|private|api)_key|apikey|(access|refresh|auth)_token)$"
)
_OTHER_SECRET = re.compile(
    r"(pass_?(word|wd|phrase)|pwd)_?(hash|digest|md5|sha\d*|confirm(ation)?|[12])?$"
    r"|(token|secret)(_?(hash|digest))?$|(secret_?(access_?)?|private_?)key$"
    r"|(^|_)(proxy_authorization|set_cookie|jwt)$|(口令|密钥|秘钥|令牌)$"
)
_CURSOR = re.compile(
    r"(next|prev(ious)?|page|paging|pagination|continuation|continue|cursor|skip|scroll|resume"
    r"|resumption|forward|backward|after|before|marker|sync|delta|query|(^|_)(start|end|more))"
    r"_?(token|key)$"
)
# A later call needs these, and they let nobody in. Or they count a language model's tokens.
_HARMLESS_TOKEN = re.compile(
    r"(^|_)(confirm|idempotency|idempotence|request|change|version|concurrency|lock|upload|job|task"
    r"|file|folder|doc|document|node|obj|parent|sheet|spreadsheet|wiki|image"
    r"|max|min|total|num|per|prompt|completion|input|output|stop|[be]os|pad|unk)_?token$"
)
_CREDENTIAL = re.compile(
    r"(^|_)(pass|token|key|appkey|auth|authorization|sig|sign|signature|credentials?|cookie"
    r"|session_?id)$"
)
_MENTION = re.compile(
    "authorization|token|secret|passw|pwd|cookie|session|signature|credential|ticket"
    "|(key|pass|pw|auth)$",
    re.I,
)
_SHORT_CODE = re.compile(r"(^|_)(pin|passcode|t?otp|mfa|2fa)(_?code)?$")
# One of these is found in every secret's name, also where an escape parts its words.
_CLUES = (
    *("pass.{0,6}(?:w|ph)", "pwd", "secret", "token", "api.{0,6}key", "private.{0,6}key"),
    *("authorization", "set.{0,6}cookie", "jwt", "密", "令", "钥"),
)
_SHORTEST_API_KEY = 20


def _snake(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def _spellings(name: str) -> set[str]:
    # XML attributes and prefixed elements carry their names after a mark.
    bare = re.split("[:@]", name)[-1]
    return {name.lower(), bare.lower(), _snake(bare)}


def _is_password(name: str) -> bool:
    return any(map(_PASSWORD.search, _spellings(name)))


def is_cursor(name: str) -> bool:
    """Whether it names a place in a list, as `next_token` does."""
    return bool(_CURSOR.search(_snake(name)))


def is_secret(name: str) -> bool:
    """Whether a field of this name is masked in any data."""
    if _is_password(name):
        return True
    words = _snake(re.split("[:@]", name)[-1])
    return bool(_OTHER_SECRET.search(words)) and not (
        is_cursor(words) or _HARMLESS_TOKEN.search(words)
    )


def may_be_credential(name: str) -> bool:
    """For a header, a parameter or a variable, where `key` or `sig` is seldom plain data."""
    return is_secret(name) or bool(_CREDENTIAL.search(_snake(name)))


@lru_cache(maxsize=1024)
def mentions_credential(name: str) -> bool:
    """For what the server itself sends to sign in, and for the debug log."""
    return may_be_credential(name) or bool(
        _MENTION.search(name) or _SHORT_CODE.search(_snake(name))
    )


def signs_address(name: str, value: str) -> bool:
    """Whether this parameter lets whoever has the address in. A short key only names a record."""
    words = _snake(name)
    if not may_be_credential(name) or is_cursor(name) or _HARMLESS_TOKEN.search(words):
        return False
    return not words.endswith("key") or len(value) >= _SHORTEST_API_KEY


def _any_of(globs: Collection[str]) -> re.Pattern[str]:
    # The hyphen in a range such as [0-9] parts no words.
    in_snake_case = [_snake(glob) for glob in globs if "[" not in glob]
    return re.compile("|".join(map(translate, {*map(str.lower, globs), *in_snake_case})) or "(?!)")


def _longest_word(glob: str) -> str:
    plain = _snake(re.sub(r"\[.*\]", "*", glob))
    return max(re.split(r"[\W_]", plain), key=len)


class MaskedNames:
    """Says whether a field is masked. `id_card`, `idCard` and `ID-CARD` stand for each other."""

    def __init__(self, fields: Collection[str] = (), reveal: Collection[str] = ()) -> None:
        self._listed = _any_of(fields)
        self._revealed = _any_of(reveal)
        # A lone `*` names no field, and would turn every pattern off.
        self._exempt = _any_of([glob for glob in reveal if glob.strip("*")])
        self.covers = lru_cache(maxsize=4096)(self._covers)
        self.exempts = lru_cache(maxsize=4096)(self._exempts)
        self.clues = (*_CLUES, *map(_longest_word, fields))
        """Regexes, of which one is found in the name of each masked field, in lower case."""

    def may_be_identifier(self, name: str) -> bool:
        """Whether it is masked only on a guess, as `token` is, and may be a key or a cursor."""
        return self.covers(name) and not (_is_password(name) or _matches(self._listed, name))

    def _covers(self, name: str) -> bool:
        if _matches(self._listed, name):
            return True
        return is_secret(name) and not _matches(self._revealed, name)

    def _exempts(self, name: str) -> bool:
        """Whether patterns leave the field alone."""
        return _matches(self._exempt, name)


def _matches(globs: re.Pattern[str], name: str) -> bool:
    return any(map(globs.match, _spellings(name)))
