"""Which field names hold something to hide."""

import re
from collections.abc import Collection
from fnmatch import translate
from functools import lru_cache

MASK = "[masked]"
_PASSWORD_LIKE = (
    *("*password", "*password_hash", "*passwd", "*passphrase", "pwd", "*_pwd", "*密码"),
    *("secret", "*_secret", "*secret_key", "*private_key", "*api_key", "*apikey"),
    *("*access_token", "*refresh_token", "*auth_token", "authorization"),
)
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[-. ]")
_CREDENTIAL_WORD = re.compile(
    r"(^|_)(pass|pwd|password|passwd|secret|token|key|apikey|appkey|auth|authorization|sig|sign"
    r"|signature|credentials?|session_?id)$"
)


def _snake(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def _any_of(globs: Collection[str]) -> re.Pattern[str]:
    # The hyphen in a range such as [0-9] parts no words.
    in_snake_case = [_snake(glob) for glob in globs if "[" not in glob]
    return re.compile("|".join(map(translate, {*map(str.lower, globs), *in_snake_case})) or "(?!)")


def may_be_credential(name: str) -> bool:
    """A wider net than the default masks, for values that come from the server's own settings."""
    return bool(_CREDENTIAL_WORD.search(_snake(name)))


class MaskedNames:
    """Says whether a field is masked. `id_card`, `idCard` and `ID-CARD` stand for each other."""

    def __init__(self, fields: Collection[str] = (), reveal: Collection[str] = ()) -> None:
        self._listed = _any_of(fields)
        self._default = _any_of(_PASSWORD_LIKE)
        self._revealed = _any_of(reveal)
        self.covers = lru_cache(maxsize=4096)(self._covers)

    def _covers(self, name: str) -> bool:
        # XML attributes and prefixed elements carry their names after a mark.
        bare = re.split("[:@]", name)[-1]
        spellings = {name.lower(), bare.lower(), _snake(bare)}

        def matches(globs: re.Pattern[str]) -> bool:
            return any(map(globs.match, spellings))

        return matches(self._listed) or (matches(self._default) and not matches(self._revealed))
