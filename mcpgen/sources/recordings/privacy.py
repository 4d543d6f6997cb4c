"""Tells names from values. Only names are written, so a doubtful text counts as a value."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from ...naming import snake_case, words
from ...runtime.common.field_names import is_secret, mentions_credential
from .calls import Call, Recording, named_texts
from .credentials import cookies_of

PEOPLE = re.compile(
    r"(user|member|customer|account|profile|employee|author|owner|contact|patient|student|friend"
    r"|follower|player|person|client|tenant|org|organi[sz]ation|repo|assignee|participant)s"
    r"|people|staff|u"
)
SELECTORS = re.compile(
    r"(?i)_?(action|act|method|op|operation|cmd|command|do|func|function|grant_type)"
)
"""Parameters whose value chooses what the service does."""
_PERSONAL_FIELD = re.compile(
    r"(.*_)?(login|user|owner|author|account|handle|nick|e?mail|phone|mobile|surname|assignee"
    r"|(user|login|nick|first|last|full|real|given|family|display|account|customer)_?(name|id)"
    r"|(created|updated)_by|xing_ming|yong_hu_ming)"
)
_NAME = re.compile(r"[$@_#]*[^\W\d][\w.:$@\[\]-]*")
_EMAIL = re.compile(r"[\w.+-]{1,128}+(?:@|%40)[\w-]+\.[\w.-]+")
_ANNOTATION = re.compile(r".*@odata\.[A-Za-z]+")
_STANDARD = re.compile(r"(?i)sha(1|256|512)|md5|base64|iso_?\d{3,4}|x509|utf_?8|[il]1[08]n")
_RANDOM = re.compile(r"\d{3}|\d[A-Za-z]+\d+[A-Za-z]+\d|[a-z]{30}|(?i:^[0-9a-f]{8,}$)")
_WORD = re.compile(r"[A-Za-z0-9_-]+")
_LONGEST_NAME = 80
_SHORTEST_SECRET = 6
_SAMPLE_IN_PROSE = re.compile(
    r"(?s:```.*?(?:```|$)|<pre\b.*?(?:</pre>|$))|\w{1,32}+://\S+|\+?\d[\d ()-]{5,}\d"
    r"|(?i:(?:password|passwd|pwd|secret|token|key)[\"'`*]*\s*[:=]\s*\S+)"
)


def looks_like_name(text: str) -> bool:
    """Whether a programmer may have chosen it, as for a field, and not a generator or a user."""
    if len(text) > _LONGEST_NAME or not _NAME.fullmatch(text):
        return False
    return bool(_ANNOTATION.fullmatch(text)) or not _is_value(text)


def _is_value(text: str) -> bool:
    plain = _STANDARD.sub("std", text)
    if _EMAIL.search(plain) or _RANDOM.search(plain):
        return True
    # Random letters change case far more often than words do.
    runs = re.findall(r"[A-Za-z0-9]{12,}", plain)
    return any(len(run) < 3 * len(words(run)) for run in runs)


class PrivateValues:
    """The credentials and personal values of a recording, which may turn up again as names."""

    def __init__(self, recording: Recording) -> None:
        named = [*recording.variables]
        for call in recording.calls:
            named += [*call.query, *call.fields, *named_texts(call.sent)]
            named += named_texts(call.received)
        by_name: dict[str, set[str]] = {}
        for name, value in named:
            by_name.setdefault(name, set()).add(value)
        secrets = {*recording.secrets, *(v for call in recording.calls for v in _sent(call))}
        personal: set[str] = set()
        for name, values in by_name.items():
            if is_secret(name):
                secrets |= values
            elif _PERSONAL_FIELD.fullmatch(snake_case(name)):
                personal |= values
        personal |= {each.partition("@")[0] for each in personal}
        self._whole = {each.casefold() for each in secrets | personal if len(each) > 1}
        # A sample such as "password" or "token" stands for a secret, and "admin" is a route too.
        self._whole -= {each for each in self._whole if _is_placeholder(each)}
        self._secrets = {
            each.casefold()
            for each in secrets
            if len(each) >= _SHORTEST_SECRET and each.casefold() in self._whole
        }
        self._phrases = [each for each in self._whole if _is_phrase(each)]
        self._verdicts: dict[str, bool] = {}

    @property
    def refused_names(self) -> int:
        return sum(not is_name for is_name in self._verdicts.values())

    def holds(self, text: str) -> bool:
        folded = text.casefold()
        return folded in self._whole or any(each in folded for each in self._secrets)

    def is_name(self, text: str) -> bool:
        """Whether it may be written as the name of a field or a parameter."""
        if text not in self._verdicts:
            inner = re.findall(r"\[([^\]]+)\]", text)
            self._verdicts[text] = looks_like_name(text) and not any(
                map(self.holds, (text, *inner))
            )
        return self._verdicts[text]

    def is_operation_name(self, value: str) -> bool:
        """Whether a selector's value, such as `order/list`, may be written."""
        is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_./-]*", value)
        return bool(is_plain) and all(map(self.is_name, value.split("/")))

    def examples(self, name: str, values: list[str]) -> dict[str, list[str]]:
        """The schema keyword, for a selector only: a caller could not guess its values."""
        is_shown = SELECTORS.fullmatch(name) and all(map(self.is_operation_name, values))
        return {"examples": sorted(set(values))} if is_shown else {}

    def cleaned(self, prose: str) -> str:
        """A collection's own words, without the samples that they quote."""

        def word(found: re.Match[str]) -> str:
            is_short_number = found[0].isdigit() and len(found[0]) <= 4
            is_value = self.holds(found[0]) or (_is_value(found[0]) and not is_short_number)
            return "…" if is_value else found[0]

        for value in (*self._secrets, *self._phrases):
            if value in prose.casefold():
                prose = re.sub(re.escape(value), "…", prose, flags=re.IGNORECASE)
        prose = _SAMPLE_IN_PROSE.sub("…", _EMAIL.sub("…", prose))
        return _WORD.sub(word, prose).strip()


def _is_phrase(value: str) -> bool:
    """Whether a search word by word would miss it, as it would `ann.lee` or a Chinese name."""
    return any(map(str.isalnum, value)) and not _WORD.fullmatch(value.strip())


def _is_placeholder(value: str) -> bool:
    return bool(
        re.fullmatch(
            r"\{\{.*\}\}|<\w+>|string|true|false|null|none|me|self|all|id|name|api|bearer|basic"
            r"|(api|access|refresh|client)?[_-]?(key|token|secret)|password|user(name)?|e?mail"
            r"|admin|root|guest|test|demo|system|default|public|anonymous",
            value,
        )
    )


def _sent(call: Call) -> Iterator[str]:
    """What its headers hold of credentials."""
    for name, value in cookies_of(call):
        if len(value) >= 2 * _SHORTEST_SECRET or mentions_credential(name) or "user" in name:
            yield value
    for name, value in call.headers:
        if name.lower() != "cookie" and (mentions_credential(name) or "user" in words(name)[-1:]):
            scheme, _, token = value.rpartition(" ")
            yield token
            if scheme.lower() == "basic":
                with suppress(ValueError):
                    yield from base64.b64decode(token).decode().split(":", 1)
