"""What an overlay says about one column."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from .base import Mark, Section


def _as_codes(value: Any) -> Any:
    def text(item: Any) -> Any:
        return str(item).lower() if isinstance(item, bool) else "" if item is None else item

    if isinstance(value, list):
        if any(item is None or isinstance(item, list | dict) for item in value):
            raise ValueError("write a list of values, or a mapping such as {10: open, 20: paid}")
        return {text(item): "" for item in value}
    if isinstance(value, dict):
        return {text(code): text(meaning) for code, meaning in value.items()}
    return value


_Scalar = str | float | bool


class ColumnConfig(Section):
    description: str | None = None
    """What the column holds. It replaces the DDL's comment."""
    values: Annotated[
        dict[str, str],
        BeforeValidator(_as_codes, json_schema_input_type=dict[str, _Scalar] | list[_Scalar]),
        Mark.REPLACED_WHOLE,
    ] = {}
    """What each code stands for, or a list of the values. No value is changed or refused."""
    references: str | None = Field(None, min_length=1)
    """The column that it refers to, such as `customers.id`."""
