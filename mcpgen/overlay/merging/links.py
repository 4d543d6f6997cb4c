"""Which of an update's arguments tell its read what record to fetch."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...diagnostics import did_you_mean
from ...model import NamedArguments, Operation, Tool
from ...runtime.common.schemas import Definitions, types_of
from ...runtime.contract.details import ArgumentRule, ReadArgument
from ..arguments.overrides import find_path, schemas_at
from ..matching import MatchedOperation
from ..reporting import Reporter
from .records import Path, Record

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Link(NamedTuple):
    read_path: Path
    write_path: Path
    is_key: bool


def links_between(
    read: MatchedOperation, record: Record, stated: Mapping[str, str] | None, reporter: Reporter
) -> list[Link] | None:
    """None if the read's arguments cannot all be filled."""
    links = []
    for target, origin in (stated or {}).items():
        pairs = ((target, read.operation), (origin, record.write))
        own, other = (_path(name, each, record.definitions, reporter) for name, each in pairs)
        if not (own and other):
            return None
        links.append(Link(own, other, is_key=True))
    schema, required = read.operation.schema, read.operation.schema.get("required", ())
    unlinked = [name for name in schema["properties"] if all(name != own[0] for own, *_ in links)]
    # Many specs call every argument optional, so without a path any of them may name the record.
    is_open = stated is None and not _path_arguments(read.operation)
    missing = []
    for name in unlinked:
        is_key = is_open or name in required
        if path := _namesake(name, read.operation, record, is_key=is_key):
            links.append(Link((name,), path, is_key=path in record.argument_paths))
        elif name != "soap_headers" and not _is_filled(name, read):
            missing.append(name)
    if not is_open or any(link.is_key for link in links):
        missing = [name for name in missing if name in required]
    if missing:
        message = f"{read.operation.key} takes {missing[0]}, and {record.write.key} has no such"
        fix = f"write `merge: {{read: ..., arguments: {{{missing[0]}: THE_UPDATE'S_ARGUMENT}}}}`"
        reporter.error("bad-merge", f"{message} argument", fix)
    return None if missing else links


def read_argument(link: Link, read: Tool, definitions: Definitions) -> ReadArgument:
    shown, rules, is_hidden = [], read.argument_rules, False
    for name in link.read_path:
        rule = rules.get(name, ArgumentRule())
        shown.append(rule.name or name)
        rules, is_hidden = rule.fields, is_hidden or rule.hidden
    schemas = schemas_at(list(link.read_path), read.operation.schema, definitions)
    types = set(types_of({"anyOf": schemas}, definitions))
    return ReadArgument(
        path=link.read_path,
        shown_path=() if is_hidden else tuple(shown),
        origin=link.write_path,
        is_key=link.is_key,
        text="string" in types and not types & {"number", "integer"},
    )


def _path(dotted: str, operation: Operation, definitions: Definitions, reporter: Reporter) -> Path:
    path = find_path(dotted, [operation.schema], definitions)
    if path is None:
        known = list(operation.schema["properties"])
        fix = did_you_mean(dotted, known, f"its parameters are: {', '.join(known[:30])}")
        reporter.error("unknown-parameter", f"{operation.key} has no parameter {dotted!r}", fix)
    return tuple(path or ())


def _namesake(name: str, read: Operation, record: Record, *, is_key: bool) -> Path | None:
    """A field of the record fills only a key, since the read's other arguments are filters."""
    if argument := _in_the_same_path(read, record.write).get(name):
        return (argument,)
    in_record = record.argument_paths
    paths: list[Path] = [(each,) for each in record.write.schema["properties"]]
    paths = [path for path in paths if path not in in_record] + sorted(in_record) * is_key
    found = [path for path in paths if path[-1].casefold() == name.casefold()]
    # Such a header concerns the update alone.
    return found[0] if found and not name.lower().startswith("if-") else None


def _in_the_same_path(read: Operation, write: Operation) -> dict[str, str]:
    """The update's argument for each of the read's, if their paths differ only in these names."""
    if len({_PLACEHOLDER.sub("{}", each.path or each.key) for each in (read, write)}) > 1:
        return {}
    return dict(zip(_path_arguments(read), _path_arguments(write), strict=False))


def _path_arguments(operation: Operation) -> list[str]:
    place = (operation.request.places or {}).get("path")
    if not isinstance(place, NamedArguments):
        return []
    names = _PLACEHOLDER.findall(operation.request.literals[1])
    return [place.names[name] for name in names if name in place.names]


def _is_filled(name: str, read: MatchedOperation) -> bool:
    params = (own for key, own in read.config.params.items() if key.casefold() == name.casefold())
    return any(own.model_fields_set & {"default", "value", "caller"} for own in params)
