"""Goes through one value, and masks it or lists what it would mask."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from ...common.field_names import MASK
from .embedded import MARK, FieldFinder
from .objects import Objects
from .spans import Find, Span, masked, merged

TIMED_OUT = f"{MASK} (a regex in mask.patterns took too long)"


class Walk:
    def __init__(
        self,
        objects: Objects,
        known: Sequence[Find],
        fields: FieldFinder | None,
        patterns: Find | None,
        cursor: Any = None,
    ) -> None:
        """`known` find values that no field is exempt from. `patterns` may raise TimeoutError."""
        self._objects, self._known, self._fields = objects, known, fields
        self._patterns, self._cursor = patterns, cursor
        self._scrubs = bool(known or patterns)
        self._keys: dict[str, str] = {}

    def masked(self, value: Any) -> Any:
        if self._scrubs:
            # Before the values, which may use up the time that the overlay's patterns have.
            self._note_keys(value)
        members_of, text = self._objects.members, self._text
        scrubs, reads_fields, has_mark = self._scrubs, self._fields is not None, MARK.search
        renames = any(key != shown for key, shown in self._keys.items())
        unchanged = {bool, type(None), *(() if scrubs else (int, float, Decimal))}
        unchanged.update(() if scrubs or reads_fields else (str,))

        def walk(node: Any, is_exempt: bool) -> Any:
            if isinstance(node, str):
                return text(node, is_exempt) if scrubs or has_mark(node) else node
            if isinstance(node, dict):
                hidden, exempt, _, _ = members_of(node)
                fields = {
                    key: (
                        item
                        if type(item) in unchanged or key in hidden
                        else walk(item, is_exempt or key in exempt)
                    )
                    for key, item in node.items()
                }
                for key in hidden:
                    fields[key] = self._hide(key, node[key])
                return self._renamed(fields) if renames else fields
            if isinstance(node, list):
                return [item if type(item) in unchanged else walk(item, is_exempt) for item in node]
            # A spreadsheet's import leaves a phone number as an integer or a float.
            if scrubs and type(node) in (int, float, Decimal):
                shown = text(digits := str(node), is_exempt)
                return node if shown == digits else TIMED_OUT if shown is TIMED_OUT else MASK
            return node

        return walk(value, False)

    def hidden_values(
        self, node: Any, is_hidden: bool = False, is_exempt: bool = False
    ) -> Iterator[str]:
        if isinstance(node, dict):
            hidden, exempt, _, _ = self._objects.members(node)
            for key, item in node.items():
                yield from self.hidden_values(
                    item, is_hidden or key in hidden, is_exempt or key in exempt
                )
        elif isinstance(node, list):
            for item in node:
                yield from self.hidden_values(item, is_hidden, is_exempt)
        elif is_hidden and node is not None and not isinstance(node, bool):
            yield str(node)
        elif isinstance(node, str):
            try:
                yield from (node[a:b] for a, b, _, _ in merged(self._spans(node, is_exempt)))
            except TimeoutError:
                yield node

    def _text(self, text: str, is_exempt: bool) -> str:
        try:
            spans = self._spans(text, is_exempt)
        except TimeoutError:
            return TIMED_OUT
        return masked(text, spans) if spans else text

    def _spans(self, text: str, is_exempt: bool) -> list[Span]:
        spans = self._fields.spans(text) if self._fields else []
        for find in self._known:
            spans += find(text)
        if self._patterns and not is_exempt:
            spans += self._patterns(text)
        return spans

    def _hide(self, key: str, value: Any) -> Any:
        # Whether there is a value gives nothing away, and a model needs to know.
        if value is None or value == "" or isinstance(value, bool):
            return value
        if value == self._cursor and self._objects.names.may_be_identifier(key):
            return self.masked(value)
        return MASK

    def _note_keys(self, node: Any) -> None:
        if isinstance(node, dict):
            for key in node:
                if key not in self._keys:
                    self._keys[key] = self._text(key, False)
        for item in node.values() if isinstance(node, dict) else node if type(node) is list else ():
            if isinstance(item, dict | list):
                self._note_keys(item)

    def _renamed(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A changed key gets its position added, so that no two fall together."""
        return {
            key if self._keys[key] == key else f"{self._keys[key]} {position}": item
            for position, (key, item) in enumerate(fields.items(), 1)
        }
