"""Where a source's writes take `If-Match`, its reads give the `etag` for it."""

from dataclasses import replace

from msgspec import structs

from ...runtime.contract.backends.rest import RestBinding
from ..matching import MatchedOperation
from .added_parameters import sent_as

_ADVICE = "The `etag` that a read of this item gave, exactly, with its quotes."


def with_etags(operations: list[MatchedOperation]) -> list[MatchedOperation]:
    if not any(map(_condition, operations)):
        return operations
    return [_giving(each) if each.risk == "read" else _taking(each) for each in operations]


def _condition(matched: MatchedOperation) -> str | None:
    """The argument that a write sends as If-Match."""
    headers = sent_as(matched.operation, "header") if matched.risk != "read" else {}
    return next((headers[name] for name in headers if name.lower() == "if-match"), None)


def _giving(read: MatchedOperation) -> MatchedOperation:
    assert isinstance(read.operation.binding, RestBinding)
    binding = structs.replace(read.operation.binding, gives_etag=True)
    return replace(read, operation=replace(read.operation, binding=binding))


def _taking(write: MatchedOperation) -> MatchedOperation:
    if not (argument := _condition(write)):
        return write
    schema = write.operation.schema
    own = schema["properties"][argument]
    described = own | {"description": f"{_ADVICE} {own.get('description', '')}".strip()}
    schema = schema | {"properties": schema["properties"] | {argument: described}}
    return replace(write, operation=replace(write.operation, schema=schema))
