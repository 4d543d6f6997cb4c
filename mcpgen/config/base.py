"""What every part of the overlay shares."""

from enum import Enum, auto
from typing import Annotated, Any, TypeVar

import jmespath
import msgspec
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from ..runtime.contract.base import Record

R = TypeVar("R", bound=Record)


class Mark(Enum):
    """A rule for one key, declared as in `hide: Annotated[Texts, Mark.ADDS_TO_BASE]`."""

    ADDS_TO_BASE = auto()
    """Under `extends` the lists are joined, so that an overlay cannot expose by accident."""
    REPLACED_WHOLE = auto()
    """Under `extends` the mapping is not merged key by key."""
    PATH = auto()
    """A text here names a file, from the folder of the overlay that holds it."""
    DATABASE_URL = auto()
    """The same for the file in a `sqlite:///` address."""
    TYPED_BY_SPEC = auto()
    """The spec decides whether a number under this key is text."""
    BUILD_ONLY = auto()
    """It tells the build what to read, and no server gets it."""


class Section(BaseModel):
    """A mapping in the overlay. A field's docstring is its description in the JSON Schema."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _allow_empty(cls, value: Any) -> Any:
        # Commenting out all that stands under a key leaves null there.
        if not isinstance(value, dict):
            return {} if value is None else value
        emptied = {name for name, field in cls.model_fields.items() if field.default in ({}, [])}
        return {key: item for key, item in value.items() if item is not None or key not in emptied}

    def as_record(self, record_type: type[R], **changes: Any) -> R:
        """The contract's form of this section. A key that it lacks is an error, never dropped."""
        fields = type(self).model_fields
        build_only = {name for name, field in fields.items() if Mark.BUILD_ONLY in field.metadata}
        return msgspec.convert(self.model_dump(exclude=build_only) | changes, record_type)


def _check_jmespath(expression: str) -> str:
    try:
        pending: list[Any] = [jmespath.compile(expression).parsed]
    except JMESPathError as error:
        raise ValueError(f"not a JMESPath expression: {str(error).splitlines()[0]}") from error
    except RecursionError:
        raise ValueError("the expression nests too deep") from None
    # The library would notice an unknown function only when a reply is in hand.
    for node in pending:
        if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
            raise ValueError(f"not a JMESPath expression: there is no function {node['value']}()")
        pending.extend(child for child in node["children"] if isinstance(child, dict))
    return expression


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


JmesPath = Annotated[str, AfterValidator(_check_jmespath)]
Texts = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
"""A list of strings, or one string by itself."""
InputFile = Annotated[str | None, Mark.PATH, Mark.BUILD_ONLY]
LiteralValue = Annotated[Any, Mark.REPLACED_WHOLE]
