"""Which members of an object to hide, and which to exempt from patterns."""

from functools import lru_cache
from typing import Any, NamedTuple

from ...common.field_names import MaskedNames
from .pairs import could_be_name, is_label, is_value
from .tables import names_headings

_MOST_KEYS_REMEMBERED = 256


class Members(NamedTuple):
    hidden: frozenset[str]
    exempt: frozenset[str]
    labels: tuple[str, ...] = ()
    """Those whose text names the field that `values` hold."""
    values: frozenset[str] = frozenset()
    may_be_table: bool = False


class Objects:
    def __init__(self, names: MaskedNames) -> None:
        self.names = names
        # The rows of a list have the same keys.
        self._remembered = lru_cache(maxsize=512)(self._by_keys)

    def members(self, node: dict[str, Any]) -> Members:
        by_keys = self._remembered if len(node) <= _MOST_KEYS_REMEMBERED else self._by_keys
        members = by_keys(tuple(node))
        for key in members.labels:
            if isinstance(label := node[key], str) and could_be_name(label):
                if self.names.covers(label):
                    return members._replace(hidden=members.hidden | members.values)
                if self.names.exempts(label):
                    members = members._replace(exempt=members.exempt | members.values)
        return members

    def _by_keys(self, keys: tuple[str, ...]) -> Members:
        hidden = frozenset(filter(self.names.covers, keys))
        exempt = frozenset(filter(self.names.exempts, keys))
        labels, values = tuple(filter(is_label, keys)), set(filter(is_value, keys))
        # All that `<field name="password">` holds is its value.
        if any(label.startswith("@") for label in labels):
            values.update(key for key in keys if not key.startswith("@"))
        may_be_table = any(map(names_headings, keys))
        return Members(hidden, exempt, labels if values else (), frozenset(values), may_be_table)
