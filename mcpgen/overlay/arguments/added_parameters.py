"""`params: {NAME: {add: PLACE}}`: a parameter that the spec omits."""

from dataclasses import replace

from ...config import ParamConfig
from ...model import NamedArguments, Operation
from ...runtime.contract.backends.rest import PLACES, RestBinding
from ...runtime.contract.base import Schema
from ..matching import MatchedOperation
from ..reporting import Reporter


def with_added_parameters(matched: MatchedOperation, reporter: Reporter) -> MatchedOperation:
    operation = matched.operation
    for name, param in matched.config.params.items():
        if not param.add or _declares(operation, param.add, name):
            continue
        entry = next(entry for entry in matched.entries[::-1] if name in entry.config.params)
        keys = ("tools", entry.key, "params", name)
        if not isinstance(operation.binding, RestBinding):
            fix = "for a SOAP service, put it in the source's `url` or `headers`"
            reporter.error("bad-value", "`add` is only for an OpenAPI source", fix, *keys)
        elif name in operation.schema["properties"]:
            message = f"{operation.key} has an argument {name} already, which is sent elsewhere"
            fix = "leave out `add`, or add the parameter to the spec with `patches`"
            reporter.error("name-clash", message, fix, *keys)
        else:
            operation = _with_parameter(operation, param.add, name, _schema(param))
    return matched if operation is matched.operation else replace(matched, operation=operation)


def sent_as(operation: Operation, place: str) -> dict[str, str]:
    """The argument for each name that is sent in `query`, `header` or `cookie`."""
    named = (operation.request.places or {}).get(PLACES[place])
    return dict(named.names) if isinstance(named, NamedArguments) else {}


def _declares(operation: Operation, place: str, name: str) -> bool:
    """A glob may match operations whose spec has the parameter."""
    return any(
        argument == sent and (sent.lower() == name.lower() if place == "header" else sent == name)
        for sent, argument in sent_as(operation, place).items()
    )


def _with_parameter(operation: Operation, place: str, name: str, schema: Schema) -> Operation:
    named = NamedArguments(sent_as(operation, place) | {name: name})
    places = {**(operation.request.places or {}), PLACES[place]: named}
    return replace(
        operation,
        schema=operation.schema | {"properties": operation.schema["properties"] | {name: schema}},
        request=replace(operation.request, places=places),
    )


def _schema(param: ParamConfig) -> Schema:
    """A number is text too, which keeps the zeros of `001`."""
    samples = (param.value, param.default, param.example)
    if any(isinstance(sample, list) for sample in samples):
        return {"type": "array", "items": {"type": "string"}}
    return {"type": "boolean" if any(isinstance(each, bool) for each in samples) else "string"}
