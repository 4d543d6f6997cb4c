"""What Semantic Kernel needs changed. It does not name itself, so MCPGEN_HOST does."""

from typing import Any

from ...common.listed_schema import as_alternatives

# It puts objects of its own into arguments with these names.
_TAKEN = ("kernel", "service", "execution_settings", "arguments")


def adapted_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """It also refuses a whole server if one argument's `type` is a list, as a nullable one's is."""
    properties = {_alias(name): as_alternatives(own) for name, own in schema["properties"].items()}
    required = [_alias(name) for name in schema.get("required", ())]
    return {**schema, "properties": properties, "required": required}


def own_arguments(arguments: dict[str, Any] | None) -> dict[str, Any]:
    names = {_alias(name): name for name in _TAKEN}
    return {names.get(name, name): value for name, value in (arguments or {}).items()}


def _alias(name: str) -> str:
    return f"{name}_" if name in _TAKEN else name
