"""Where the record stands in an update's request and in its read's reply, and what it holds."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from msgspec import structs

from ...diagnostics import did_you_mean
from ...model import NamedArguments, Operation
from ...runtime.common.schemas import COMBINATORS, Definitions, branches, resolve, types_of
from ...runtime.contract.backends.rest import RestBinding
from ...runtime.contract.base import Schema
from ...runtime.contract.details import Merge, ReadArgument
from ..matching import MatchedOperation
from ..reporting import Reporter

Path = tuple[str, ...]
_MAX_DEPTH = 5
_MAX_WRAPPERS = 2


@dataclass(frozen=True)
class _Object:
    """An object in the request."""

    fields: dict[str, Any]
    required: Collection[str]
    is_closed: bool
    has_alternatives: bool


@dataclass(frozen=True)
class Record:
    write: Operation
    read: Operation
    definitions: Definitions
    request_path: Path
    """Within a REST body, or within a SOAP operation's arguments."""
    reply_path: Path
    objects: dict[Path, _Object]
    """The record, and the objects inside it."""

    def argument_path(self, path: Path) -> Path:
        """A place in the record, as a place in the update's arguments."""
        body, inside = _body(self.write), (*self.request_path, *path)
        if isinstance(body, NamedArguments):
            return (body.names[inside[0]], *inside[1:])
        return (body, *inside) if body else inside

    @property
    def argument_paths(self) -> set[Path]:
        return {self.argument_path((name,)) for name in self.objects[()].fields}

    def merge(self, read: str, arguments: tuple[ReadArgument, ...]) -> Merge:
        objects = {".".join(path): each for path, each in self.objects.items()}
        in_body = self.write.body.read_only if self.write.body else ()
        # What the update declares can be written, whatever the reply's schema says.
        declared = {".".join(path) for path in _field_paths(self.objects)}
        read_only = _below(in_body, self.request_path)
        read_only += _below(self.read.reply_read_only, self.reply_path)
        return Merge(
            read=read,
            arguments=arguments,
            request_path=self.request_path,
            reply_path=self.reply_path,
            fields={path: tuple(each.fields) for path, each in objects.items() if each.fields},
            required={path: tuple(own.required) for path, own in objects.items() if own.required},
            closed=tuple(path for path, each in objects.items() if each.is_closed),
            unmerged=tuple(path for path, own in objects.items() if path and own.has_alternatives),
            read_only=tuple(path for path in dict.fromkeys(read_only) if path not in declared),
        )

    def warn_of_unread_fields(self, reporter: Reporter) -> None:
        if unread := [name for name in self.objects[()].fields if not self._is_read((name,))]:
            message = (
                f"{self.read.key} does not return {', '.join(unread[:10])}, "
                f"which {self.write.key} may still clear"
            )
            fix = "under `params`, make those that matter `required`"
            reporter.warn("unread-merge-field", message, fix)

    def relaxed(self, kept: Collection[Path]) -> Operation:
        """The update, requiring only what the read cannot supply, and the `kept` arguments."""
        optional = {
            self.argument_path(path) for path in _field_paths(self.objects) if self._is_read(path)
        }
        for path, each in self.objects.items():
            if path and each.has_alternatives:
                optional -= {self.argument_path((*path, name)) for name in each.fields}
        optional -= {path[:length] for path in kept for length in range(len(path) + 1)}
        binding = self.write.binding
        if isinstance(binding, RestBinding) and binding.body:
            binding = structs.replace(binding, body=structs.replace(binding.body, needs=()))
            headers = (self.write.request.places or {}).get("headers")
            names = headers.names if isinstance(headers, NamedArguments) else {}
            optional |= {(names[name],) for name in names if name.lower() == "if-match"}
        schema = _relaxed(self.write.schema, optional, self.definitions)
        return replace(self.write, schema=schema, binding=binding)

    @cached_property
    def _read_paths(self) -> set[str]:
        return set(_below(self.read.reply_fields or (), self.reply_path))

    def _is_read(self, path: Path) -> bool:
        """Also true where the spec describes nothing."""
        parent = ".".join(path[:-1])
        is_described = any(each.rpartition(".")[0] == parent for each in self._read_paths)
        return not is_described or ".".join(path) in self._read_paths


def record_of(
    write: Operation,
    read: MatchedOperation,
    stated_path: str | None,
    definitions: Definitions,
    reporter: Reporter,
) -> Record | None:
    objects = _request_objects(write, definitions)
    if not objects:
        message = f"{write.key} sends no JSON object and is no SOAP operation, so it cannot merge"
        reporter.error("bad-merge", message, "remove `merge`")
        return None
    declared = read.operation.reply_fields
    reply_paths = _reply_objects(read.operation)
    if stated_path is not None:
        if declared and stated_path not in ("", *declared):
            fix = did_you_mean(stated_path, declared, "name the field that holds the record")
            message = f"the reply of {read.operation.key} has no field {stated_path!r}"
            reporter.warn("unknown-reply-field", message, fix)
        reply_paths = [tuple(filter(None, stated_path.split(".")))]

    def overlap(pair: tuple[Path, Path]) -> int:
        sent = (".".join(path) for path in _field_paths(_within(objects, pair[0])))
        return len(set(_below(declared or (), pair[1])).intersection(sent))

    # Of equal pairs the outermost wins.
    places = sorted((path for path in objects if len(path) <= _MAX_WRAPPERS), key=len)
    best = max(((a, b) for a in places for b in reply_paths), key=overlap, default=None)
    if best is None or (not overlap(best) and _below(declared or (), best[1])):
        message = f"the reply of {read.operation.key} is not a record that {write.key} takes"
        reporter.error("bad-merge", message, "name the operation that reads one such record")
        return None
    request_path, reply_path = best
    parts = [path for path in places if len(path) == 1 and path != ("soap_headers",)]
    if not overlap(best) and write.request.kind == "Soap" and len(parts) == 1:
        request_path = parts[0]
    inside = _within(objects, request_path)
    return Record(write, read.operation, definitions, request_path, reply_path, inside)


def _body(write: Operation) -> NamedArguments | str | None:
    return (write.request.places or {}).get("body")


def _request_objects(write: Operation, definitions: Definitions) -> dict[Path, _Object]:
    if write.request.kind == "Soap":
        return dict(_objects(write.schema, (), definitions))
    form = write.binding.body if isinstance(write.binding, RestBinding) else None
    body, arguments = _body(write), write.schema["properties"]
    if form is None or form.kind != "json" or body is None:
        return {}
    if isinstance(body, str):
        return dict(_objects(arguments[body], (), definitions))
    required = write.schema["required"]
    schema = {
        "properties": {name: arguments[argument] for name, argument in body.names.items()},
        "required": [name for name, own in body.names.items() if own in required] + [*form.needs],
        "additionalProperties": not (write.body and write.body.is_closed),
    }
    return dict(_objects(schema, (), definitions))


def _objects(schema: Any, path: Path, definitions: Definitions) -> Iterator[tuple[Path, _Object]]:
    """Not those in lists, since a list is kept or replaced whole."""
    if "object" not in (types_of(schema, definitions) or ["object"] * (not path)):
        return
    options = [each for each in branches([schema], definitions) if "properties" in each]
    fields = {name: own for each in options for name, own in each["properties"].items()}
    only = options[0] if len(options) == 1 else {}
    is_closed = bool(options) and all(
        each.get("additionalProperties") is False and "patternProperties" not in each
        for each in options
    )
    yield path, _Object(fields, only.get("required", ()), is_closed, len(options) > 1)
    if len(path) < _MAX_DEPTH and (len(options) == 1 or not path):
        for name, inner in fields.items():
            yield from _objects(inner, (*path, name), definitions)


def _within(objects: dict[Path, _Object], start: Path) -> dict[Path, _Object]:
    depth = len(start)
    return {path[depth:]: each for path, each in objects.items() if path[:depth] == start}


def _field_paths(objects: dict[Path, _Object]) -> Iterator[Path]:
    return ((*path, name) for path, each in objects.items() for name in each.fields)


def _reply_objects(read: Operation) -> list[Path]:
    parents = {"", *(path.rpartition(".")[0] for path in read.reply_fields or ())}
    paths = sorted((tuple(filter(None, each.split("."))) for each in sorted(parents)), key=len)
    lists = set(read.reply_lists)
    return [
        path
        for path in paths
        if len(path) <= _MAX_WRAPPERS
        and lists.isdisjoint(".".join(path[:length]) for length in range(len(path) + 1))
    ]


def _below(paths: Collection[str], start: Path) -> list[str]:
    prefix = "".join(f"{name}." for name in start)
    return [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]


def _relaxed(schema: Any, optional: set[Path], definitions: Definitions) -> Any:
    """A copy in which no field at these paths is required."""
    if not optional or not isinstance(schema, dict):
        return schema
    changed: Schema = dict(resolve(schema, definitions))
    for keyword in changed.keys() & set(COMBINATORS):
        changed[keyword] = [_relaxed(each, optional, definitions) for each in changed[keyword]]
    if "required" in changed:
        changed["required"] = [name for name in changed["required"] if (name,) not in optional]
    if "properties" in changed:
        changed["properties"] = {
            name: _relaxed(own, {p[1:] for p in optional if p[0] == name and p[1:]}, definitions)
            for name, own in changed["properties"].items()
        }
    return changed
