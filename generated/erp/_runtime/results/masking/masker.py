"""Chooses what to hide in a reply, a message or a log line."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_plus

from ...common.field_names import MaskedNames, signs_address
from ...common.values import json_text
from ...contract.settings import Mask
from ...system import caller_secrets
from .embedded import FieldFinder
from .literals import SHORTEST_IN_DATA, SHORTEST_IN_MESSAGES, Literals, credentials
from .objects import Objects
from .pattern_search import Patterns
from .scanning import matches
from .spans import Find, Span, masked
from .walk import Walk

_PARAMETER = re.compile(r"""[?&;]([\w.%-]{1,64})=([^\s&"'<>#\\?;,)]+)""")


class Masker:
    def __init__(self, settings: Mask, secrets: set[str]) -> None:
        self._settings, self._secrets = settings, secrets
        self._names = names = MaskedNames(settings.fields, settings.reveal)
        self.covers_field = names.covers
        self._objects = Objects(names)
        self._fields = FieldFinder(names.covers, names.clues)
        self._patterns = Patterns(settings, names)
        self._has_own_patterns = not all(isinstance(each, str) for each in settings.patterns)

    def secrets_only(self) -> "Masker":
        """For an approver, who must see the personal data that they approve."""
        patterns = tuple(each for each in self._settings.patterns if each == "secret")
        return Masker(Mask(patterns=patterns, reveal=self._settings.reveal), self._secrets)

    def data(
        self, value: Any, cursor: Any = None, *, is_huge: bool = False, is_last_use: bool = False
    ) -> Any:
        """An upstream's reply, with nothing else changed. `cursor` is the next page's token.

        A huge `value` is itself partly masked at its last use, which saves a copy.
        """
        secrets = credentials(self._secrets_in_use(), SHORTEST_IN_DATA)
        # The text of a huge reply would take as much memory again as the reply.
        if is_huge:
            known: list[Find] = [secrets.spans] if self._secrets_in_use() else []
            walk: Walk | None = Walk(
                self._objects, known, self._fields, self._patterns.finder(), cursor
            )
        else:
            walk = self._walk_if_needed(json_text(value), secrets, cursor)
        if walk:
            value = self._masked(walk, value, reuses_lists=is_huge and is_last_use)
        # A reply with no body is given as its status and its Location header.
        if isinstance(value, dict) and isinstance(location := value.get("location"), str):
            return value | {"location": masked(location, self._signatures(location))}
        return value

    def message(self, value: Any, arguments: Any = None) -> Any:
        """An error, a preview or a log line, where a hidden value may be quoted in any form."""
        hidden = set(self._hidden_in(value, None))
        if arguments:
            hidden.update(self._hidden_in(arguments, self._fields))
        known: list[Find] = [credentials(self._secrets_in_use(), SHORTEST_IN_MESSAGES).spans]
        known += [Literals(hidden, SHORTEST_IN_MESSAGES).spans] if hidden else []
        return self._masked(self._walk_for_messages(known), value)

    def log_line(self, text: str) -> str:
        hidden = frozenset(caller_secrets.of_recent_calls()) | self._secrets_in_use()
        known = credentials(hidden, SHORTEST_IN_MESSAGES).spans
        return str(self._walk_for_messages([known]).masked(text))

    def _walk_if_needed(self, whole: str, secrets: Literals, cursor: Any) -> Walk | None:
        """One search of the whole text is far cheaper than one for each string in it."""
        known = [secrets.spans] if secrets.stand_in_json(whole) else []
        patterns = self._patterns.finder(whole)
        has_clue = self._fields.has_clue(whole)
        if not (known or patterns or has_clue):
            return None
        fields = self._fields if has_clue and self._fields.has_mark_in_json(whole) else None
        return Walk(self._objects, known, fields, patterns, cursor)

    def _masked(self, walk: Walk, value: Any, *, reuses_lists: bool = False) -> Any:
        if self._has_own_patterns:
            walk.note_keys(value)
        return walk.masked(value, reuses_lists=reuses_lists)

    def _walk_for_messages(self, known: list[Find]) -> Walk:
        known = [*known, self._signatures]
        return Walk(self._objects, known, self._fields, self._patterns.finder())

    def _hidden_in(self, value: Any, fields: FieldFinder | None) -> Iterator[str]:
        return Walk(self._objects, [], fields, self._patterns.finder()).hidden_values(value)

    def _secrets_in_use(self) -> frozenset[str]:
        own = caller_secrets.running.get()
        return frozenset(self._secrets | own if own else self._secrets)

    def _signatures(self, text: str) -> Iterator[Span]:
        for match in matches(_PARAMETER, text) if "=" in text else ():
            name = unquote_plus(match[1])
            if signs_address(name, match[2]) and not self._names.exempts(name):
                yield Span(*match.span(2))
