"""Each operation's result, as the shape from which the mock makes one."""

from collections.abc import Iterator, Mapping

from ...runtime.contract.backends.soap import Field, Group, Operation, Particle, Type, result_path
from ...runtime.contract.samples import NAMED, Fields, Given, Items, Sample, Samples, Shape
from .xsd.types import Types

_MOST_CHOICES = 3
_KINDS = {
    **{kind: kind for kind in ("boolean", "integer", "decimal", "date", "time", "duration")},
    "float": "number",
    "dateTime": "date-time",
    "base64Binary": "byte",
}


def samples_of(operations: Mapping[str, Operation], types: Types) -> Samples:
    return Samples(
        operations={key: _sample(operation, types) for key, operation in operations.items()},
        shapes={
            key: _structure(kind, types) for key, kind in types.all.items() if _is_structure(kind)
        },
    )


def _sample(operation: Operation, types: Types) -> Sample:
    if (message := operation.output) is None:
        return Sample(status=202)
    wrappers = result_path(types.all, message)
    shape = _field(wrappers[-1], types) if wrappers else _value(message.type, types)
    if operation.shows_reply_headers:
        headers = _value(message.headers, types) if message.headers else Fields({})
        shape = Fields({"result": shape, "headers": headers})
    return Sample(shape=shape)


def _is_structure(kind: Type) -> bool:
    return kind.kind in ("complex", "array", "list") or kind.dataset is not None


def _value(type_id: str, types: Types) -> Shape:
    kind = types.all.get(type_id) or Type(kind="any")
    if _is_structure(kind):
        return NAMED + type_id
    members = types.simple.get(type_id, {}).get("enum")
    return Given(members[:_MOST_CHOICES]) if members else _KINDS.get(kind.kind, "text")


def _structure(kind: Type, types: Types) -> Shape:
    if kind.dataset:
        return Fields(
            {
                table: Items(Fields({name: _value(each, types) for name, each in columns.items()}))
                for table, columns in kind.dataset.tables.items()
            }
        )
    if kind.kind != "complex":
        return Items(_value(kind.item, types))
    own = [*kind.attributes, *filter(None, [kind.text])]
    fields = [*own, *(_present(kind.content) if kind.content else ())]
    return Fields({field.key: _field(field, types) for field in fields})


def _present(particle: Particle) -> Iterator[Field]:
    """Of a choice, the first alternative."""
    if isinstance(particle, Field):
        yield particle
    elif isinstance(particle, Group):
        for member in particle.members[: 1 if particle.choice else None]:
            yield from _present(member)


def _field(field: Field, types: Types) -> Shape:
    shape = _value(field.type, types)
    return Items(shape) if field.repeats else shape
