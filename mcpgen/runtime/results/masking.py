"""Hides personal data and credentials in everything that leaves the server."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote, quote_plus

from ..common.field_names import MASK, MaskedNames
from ..common.values import json_text
from ..contract.settings import Mask
from ..system import caller_secrets
from .mask_patterns import pattern_for

# A short credential, such as "admin", is also an ordinary word, and data must not be changed.
_SHORTEST_SECRET_IN_DATA = 8
_SHORTEST_SECRET_IN_MESSAGES = 4
_FEW = 8
_FIELD_MARK = re.compile("[:=<]")
_FIELDS_IN_TEXT = (
    re.compile(
        r"""(?<!\w)(?P<name>\w[\w-]{0,63})\\?["']?\s?[:=]\s?\\?"(?P<value>(?:[^"\\]|\\[^"])+)"""
    ),
    re.compile(r"""(?<!\w)(?P<name>\w[\w-]{0,63})["']?\s?[:=]\s?'(?P<value>[^']+)"""),
    re.compile(r"""(?<!\w)(?P<name>\w[\w-]{0,63})(?:["']: ?|=)(?P<value>[^\s"'&,;<>{}\[\]\\]+)"""),
    re.compile(r"<(?P<name>[\w:.-]+)(?:\s[^<>]*)?(?<!/)>(?P<value><!\[CDATA\[.*?\]\]>|[^<]+)"),
)


class Masker:
    def __init__(self, settings: Mask, secrets: set[str]) -> None:
        self.covers_field = MaskedNames(settings.fields, settings.reveal).covers
        self._has_own_fields = bool(settings.fields)
        self._patterns = [pattern_for(setting) for setting in settings.patterns]
        self._has_own_patterns = not all(isinstance(each, str) for each in settings.patterns)
        self._secrets = secrets
        self._settings = settings

    def secrets_only(self) -> "Masker":
        """For an approver, who must see the personal data that they approve."""
        patterns = tuple(each for each in self._settings.patterns if each == "secret")
        return Masker(Mask(patterns=patterns, reveal=self._settings.reveal), self._secrets)

    def data(self, value: Any) -> Any:
        """An upstream's reply, with nothing else changed."""
        secrets = _spellings(self._secrets_in_use(), _SHORTEST_SECRET_IN_DATA)
        whole = json_text(value) if secrets or self._patterns else ""
        # JSON's escapes can hide a match, and the user's own pattern may be anchored.
        if "\\" in whole or self._has_own_patterns:
            return self._walk(value, partial(self._scrub, secrets), self._has_own_fields)
        # One search of the whole text is far cheaper than one for each string in it.
        found = {secret for secret in secrets if secret in whole}
        found.update(
            match[0] for pattern in self._patterns for match in pattern.regex.finditer(whole)
        )

        def scrub(text: str) -> str:
            suspect = len(found) > _FEW or any(map(text.__contains__, found))
            return self._scrub(secrets, text) if suspect else text

        return self._walk(value, scrub if found else None, self._has_own_fields)

    def message(self, value: Any, arguments: Any = None) -> Any:
        """An error, a preview or a log line, where a hidden value may be quoted in any form."""
        hidden = self._secrets_in_use().union(self._hidden_values([arguments, value]))
        spellings = _spellings(hidden, _SHORTEST_SECRET_IN_MESSAGES)
        return self._walk(value, lambda text: self._fields_in(self._scrub(spellings, text)), False)

    def log_line(self, text: str) -> str:
        hidden = frozenset(caller_secrets.of_recent_calls()) | self._secrets_in_use()
        return self._fields_in(self._scrub(_spellings(hidden, _SHORTEST_SECRET_IN_MESSAGES), text))

    def _secrets_in_use(self) -> frozenset[str]:
        own = caller_secrets.running.get()
        return frozenset(self._secrets | own if own else self._secrets)

    def _walk(self, value: Any, scrub: Callable[[str], str] | None, embedded: bool) -> Any:
        covers = self.covers_field

        def walk(node: Any) -> Any:
            if isinstance(node, str):
                if embedded and node.lstrip()[:1] in ("<", "{", "["):
                    node = self._fields_in(node)
                return scrub(node) if scrub else node
            if isinstance(node, dict):
                fields = {
                    key: _hide(item) if covers(key) else walk(item) for key, item in node.items()
                }
                return _with_scrubbed_keys(fields, scrub) if scrub else fields
            if isinstance(node, list):
                return [walk(item) for item in node]
            # A spreadsheet's import leaves a phone number as an integer or a float.
            if scrub and type(node) in (int, float, Decimal) and scrub(str(node)) != str(node):
                return MASK
            return node

        return walk(value)

    def _scrub(self, spellings: Iterable[str], text: str) -> str:
        for spelling in spellings:
            text = text.replace(spelling, MASK)
        for regex, accepts in self._patterns:
            text = regex.sub(partial(_mask_if, accepts), text)
        return text

    def _fields_in(self, text: str) -> str:
        """Masks fields in JSON, XML or a query string that stands inside a text."""

        def mask_value(match: re.Match[str]) -> str:
            if not self.covers_field(match["name"]) or match["value"] in ("null", "true", "false"):
                return match[0]
            return match[0][: match.start("value") - match.start()] + MASK

        for regex in _FIELDS_IN_TEXT if _FIELD_MARK.search(text) else ():
            text = regex.sub(mask_value, text)
        return text

    def _hidden_values(self, node: Any, covered: bool = False) -> Iterator[str]:
        if isinstance(node, dict):
            for key, item in node.items():
                yield from self._hidden_values(item, covered or self.covers_field(key))
        elif isinstance(node, list):
            for item in node:
                yield from self._hidden_values(item, covered)
        elif covered and node is not None and not isinstance(node, bool):
            yield str(node)
        elif isinstance(node, str):
            for regex, accepts in self._patterns:
                yield from (match[0] for match in regex.finditer(node) if accepts(match[0]))


def _hide(value: Any) -> Any:
    # Whether there is a value gives nothing away, and a model needs to know.
    return value if value is None or value == "" or isinstance(value, bool) else MASK


def _mask_if(accepts: Callable[[str], bool], match: re.Match[str]) -> str:
    return MASK if accepts(match[0]) else match[0]


def _with_scrubbed_keys(fields: dict[str, Any], scrub: Callable[[str], str]) -> dict[str, Any]:
    """A changed key gets its position added, so that no two fall together."""
    return {
        key if (scrubbed := scrub(key)) == key else f"{scrubbed} {position}": item
        for position, (key, item) in enumerate(fields.items(), 1)
    }


@lru_cache(maxsize=8)
def _spellings(values: frozenset[str], shortest: int) -> tuple[str, ...]:
    """Each value as it stands in plain text, a URL, XML or JSON; the longest first."""
    forms = {
        form
        # A header is sent, and so echoed, without the blanks that were pasted with its value.
        for value in map(str.strip, values)
        if len(value) >= shortest
        for form in (
            value,
            quote(value, safe=""),
            quote_plus(value),
            html.escape(value, quote=False),
            html.escape(value),
            json.dumps(value)[1:-1],
        )
    }
    return tuple(sorted(forms, key=len, reverse=True))
