"""Values as the program that wrote a SQLite file chose to store them."""

from ....contract.backends.sql import Kind
from .booleans import BooleanField
from .loose import LooseField, NumberField
from .text import TextField
from .times import TimeField
from .times_of_day import TimeOfDayField

FIELDS: dict[Kind, type[LooseField]] = {
    **dict.fromkeys(("integer", "decimal", "float"), NumberField),
    **dict.fromkeys(("date", "datetime", "zoned"), TimeField),
    **dict.fromkeys(("text", "uuid", "binary", "unknown"), TextField),
    "boolean": BooleanField,
    "time": TimeOfDayField,
}
