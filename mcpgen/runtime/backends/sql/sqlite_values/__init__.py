"""Values as the program that wrote a SQLite file chose to store them."""

from ....contract.sql import Kind
from .loose import BooleanField, LooseField, NumberField
from .text import ClockField, TextField
from .times import TimeField

FIELDS: dict[Kind, type[LooseField]] = {
    **dict.fromkeys(("integer", "decimal", "float"), NumberField),
    **dict.fromkeys(("date", "datetime", "zoned"), TimeField),
    **dict.fromkeys(("text", "uuid", "binary", "unknown"), TextField),
    "boolean": BooleanField,
    "time": ClockField,
}
