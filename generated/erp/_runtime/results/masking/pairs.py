"""A field that is given as a name beside a value, as in `{"name": "password", "value": "x"}`."""

import re
from functools import lru_cache
from typing import Generic, TypeVar

LONGEST_NAME = 200
_MOST_WORDS = 4
_LABEL = re.compile(r"(name|key)$|(^|[\W_])(field|param|parameter|property|attribute|label)$", re.I)
_VALUE = re.compile(r"values?$|(^|[\W_])(val|string)$|^#text$", re.I)
# The worth of a product called "Phone", or of a firm whose name ends in "Secret".
_AMOUNT = re.compile(
    r"(total|market|order|sales?|net|gross|book|face|stock|inventory|asset|contract|deal|invoice"
    r"|tax|discount|usd)[\W_]?value$",
    re.I,
)
Value = TypeVar("Value")


def could_be_name(text: str) -> bool:
    """Unlike a title such as "How to reset your password"."""
    return len(text) <= LONGEST_NAME and len(text.split()) <= _MOST_WORDS


@lru_cache(maxsize=4096)
def is_label(name: str) -> bool:
    return bool(_LABEL.search(name))


@lru_cache(maxsize=4096)
def is_value(name: str) -> bool:
    return bool(_VALUE.search(name)) and not _AMOUNT.search(name)


class Siblings(Generic[Value]):
    """The members of one object or element. A label sends the values beside it to `found`."""

    def __init__(self, found: list[Value]) -> None:
        self._found = found
        self._first: str | None = None
        self._waiting: list[Value] = []
        self._is_wanted = False

    def label(self, name: str, is_wanted: bool) -> None:
        self._note(name)
        if is_wanted:
            self._is_wanted = True
            self._found += self._waiting
            self._waiting = []

    def value(self, name: str, value: Value) -> None:
        self._note(name)
        (self._found if self._is_wanted else self._waiting).append(value)

    def _note(self, name: str) -> None:
        # Pairs may follow each other with nothing around them.
        if name == self._first:
            self._waiting, self._is_wanted = [], False
        self._first = self._first or name
