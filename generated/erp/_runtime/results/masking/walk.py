"""Goes through one value, and masks it or lists what it would mask."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import Any

from ...common.field_names import MASK
from . import tables
from .embedded import MARK, FieldFinder
from .objects import Objects
from .scanning import STEP
from .spans import Find, Span, masked, merged

TIMED_OUT = f"{MASK} (a regex in mask.patterns took too long)"
# A shorter one may stand in several places, as a SOAP reference does, under different rules.
_LONG_LIST = 1000
_NUMBERS = frozenset({int, float, Decimal})
_NO_TEXT = frozenset({bool, type(None)})
_NO_STRING = _NO_TEXT | _NUMBERS
_SCALARS = _NO_STRING | {str}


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
        self._plain_keys: set[str] = set()
        self._changed_keys: dict[str, str] = {}

    def masked(self, value: Any, *, reuses_lists: bool = False) -> Any:
        """Shares with `value` whatever holds nothing to hide, since a reply may be huge.

        With `reuses_lists`, a masked item of a long list takes the place of its original.
        """
        members_of, names, text = self._objects.members, self._objects.names, self._text
        scrubs, has_mark, has_plain_keys = self._scrubs, MARK.search, self._plain_keys.issuperset
        unchanged = _NO_TEXT if scrubs else _NO_STRING if self._fields else _SCALARS

        def walk(node: Any, is_exempt: bool, may_have_headings: bool = True) -> Any:
            if isinstance(node, str):
                may_change = scrubs or len(node) > STEP or has_mark(node)
                return text(node, is_exempt) if may_change else node
            if isinstance(node, dict):
                hidden, exempt, _, _, may_be_table = members_of(node)
                only_rows: Collection[str] = ()
                if may_be_table:
                    only_rows = tables.keys_without_heading_row(node)
                    node = tables.masked(node, names)
                is_renamed = scrubs and not has_plain_keys(node) and self._changes_keys(node)
                fields = node
                for key, item in node.items():
                    if key in hidden:
                        shown = self._hide(key, item)
                    elif type(item) in unchanged:
                        continue
                    else:
                        shown = walk(item, is_exempt or key in exempt, key not in only_rows)
                    if shown is not item:
                        fields = node.copy() if fields is node else fields
                        fields[key] = shown
                return self._renamed(fields) if is_renamed else fields
            if isinstance(node, list):
                if node and type(node[0]) is list and may_have_headings:
                    node = tables.masked(node, names)
                items, must_copy = node, not (reuses_lists and len(node) > _LONG_LIST)
                for index, item in enumerate(node):
                    if type(item) not in unchanged and (shown := walk(item, is_exempt)) is not item:
                        items = node.copy() if must_copy and items is node else items
                        items[index] = shown
                return items
            # A spreadsheet's import leaves a phone number as an integer or a float.
            if scrubs and type(node) in _NUMBERS:
                shown = text(digits := str(node), is_exempt)
                return node if shown == digits else TIMED_OUT if shown is TIMED_OUT else MASK
            return node

        return walk(value, False)

    def note_keys(self, node: Any) -> None:
        """Ahead of the values, which may use up the time that the overlay's patterns have."""
        if isinstance(node, dict):
            self._changes_keys(node)
        for item in node.values() if isinstance(node, dict) else node if type(node) is list else ():
            if isinstance(item, dict | list):
                self.note_keys(item)

    def hidden_values(
        self, node: Any, is_hidden: bool = False, is_exempt: bool = False
    ) -> Iterator[str]:
        if isinstance(node, dict):
            hidden, exempt, _, _, may_be_table = self._objects.members(node)
            if may_be_table:
                yield from self._hidden_cells(node)
            for key, item in node.items():
                yield from self.hidden_values(
                    item, is_hidden or key in hidden, is_exempt or key in exempt
                )
        elif isinstance(node, list):
            if node and type(node[0]) is list:
                yield from self._hidden_cells(node)
            for item in node:
                yield from self.hidden_values(item, is_hidden, is_exempt)
        elif is_hidden and node is not None and not isinstance(node, bool):
            yield str(node)
        elif isinstance(node, str):
            try:
                yield from (node[a:b] for a, b, _, _ in merged(self._spans(node, is_exempt)))
            except TimeoutError:
                yield node

    def _hidden_cells(self, table: dict[str, Any] | list[Any]) -> Iterator[str]:
        for row, index in tables.hidden_cells(table, self._objects.names):
            yield from self.hidden_values(row[index], is_hidden=True)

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

    def _changes_keys(self, node: dict[str, Any]) -> bool:
        plain, changed = self._plain_keys, self._changed_keys
        for key in node:
            if key not in plain and key not in changed:
                if (shown := self._text(key, False)) == key:
                    plain.add(key)
                else:
                    changed[key] = shown
        return bool(changed) and not plain.issuperset(node)

    def _renamed(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A changed key gets its position added, so that no two fall together."""
        changed = self._changed_keys
        return {
            f"{changed[key]} {position}" if key in changed else key: item
            for position, (key, item) in enumerate(fields.items(), 1)
        }
