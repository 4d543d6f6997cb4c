"""Reads an overlay file, with those that it extends."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..config import Overlay
from ..config.base import Mark
from ..config.declarations import Declaration
from ..diagnostics import Diagnostic, InputError, Location, did_you_mean, unusable
from ..documents import Document, is_file, load_document
from .extending import merged, rebased

Keys = Sequence[str | int]
_OVERLAY = Declaration(Overlay)
_TYPE_ADVICE = {
    "string_type": "write text here; put it in quotes if it holds `: ` or starts with { or [",
    "dict_type": "write `key: value` lines here",
    "model_type": "write `key: value` lines here",
    "list_type": "write a list here, such as [a, b]",
}


@dataclass(frozen=True)
class LoadedOverlay:
    config: Overlay
    path: Path
    documents: tuple[Document, ...] = ()
    """The file itself, then what it extends. Empty for a bare spec."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    def locate(self, *keys: str | int) -> Location:
        return _locate(self.documents, keys) if self.documents else Location(self.path)

    def as_written(self, value: Any) -> Any:
        for document in self.documents:
            value = document.as_written(value)
        return value


def load_overlay(path: Path, overrides: dict[str, Any] | None = None) -> LoadedOverlay:
    documents = _chain(path)
    data: dict[str, Any] = {}
    for document in reversed(documents):
        own = _respelled(document.data, _OVERLAY, document)
        data = merged(data, rebased(own, _OVERLAY, document.path.parent, path.parent), _OVERLAY)
    return validated(merged(data, overrides or {}, _OVERLAY), path, documents)


def validated(data: Any, path: Path, documents: tuple[Document, ...] = ()) -> LoadedOverlay:
    try:
        return LoadedOverlay(Overlay.model_validate(data), path, documents)
    except ValidationError as error:
        raise InputError(*_findings(error.errors(), data, path, documents)) from None


def _respelled(value: Any, declared: Declaration, document: Document) -> Any:
    """A header's `2.10` must not become "2.1". pydantic reads text where it wants a number."""
    if Mark.TYPED_BY_SPEC in declared.marks:
        return value
    if isinstance(value, dict):
        return {key: _respelled(item, declared.under(key), document) for key, item in value.items()}
    if isinstance(value, list):
        return [_respelled(item, declared, document) for item in value]
    return document.as_written(value)


def _chain(path: Path) -> tuple[Document, ...]:
    documents = [_read(path)]
    while isinstance(base := documents[-1].data.get("extends"), str):
        base_path, location = documents[-1].path.parent / base, documents[-1].locate(["extends"])
        if not is_file(base_path):
            raise unusable("missing-file", f"there is no file {base_path}", location, "correct it")
        if any(base_path.samefile(document.path) for document in documents):
            raise unusable("extends-cycle", f"{base} extends itself", location, "remove this line")
        documents.append(_read(base_path))
    return tuple(documents)


def _read(path: Path) -> Document:
    document = load_document(path, unique_keys=True)
    if not isinstance(document.data, dict):
        message = "an overlay is a mapping with `name` and `sources`"
        raise unusable("bad-overlay", message, Location(path, 1), "start from `mcpgen init SPEC`")
    return document


def _locate(documents: Sequence[Document], keys: Keys) -> Location:
    return max(documents, key=lambda document: len(_written(keys, document.data))).locate(keys)


def _written(keys: Keys, data: Any) -> list[str | int]:
    """The keys that lead through the data. pydantic's paths also name the members of unions."""
    found = []
    for key in keys:
        in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
        if in_list or (isinstance(data, dict) and key in data):
            found.append(key)
            data = data[key]
    return found


def _findings(
    errors: list[ErrorDetails], data: Any, path: Path, documents: tuple[Document, ...]
) -> Iterator[Diagnostic]:
    places = [(tuple(_written(error["loc"], data)), error) for error in errors]
    kinds = {(keys, error["type"]) for keys, error in places}
    above_others = {keys[:length] for keys, _ in places for length in range(len(keys))}
    reported = set()
    # A union fails once for each member. Only the member that got furthest is worth reading.
    for keys, error in sorted(places, key=lambda place: place[1]["type"].endswith("_type")):
        if error["type"].endswith("_type") and (keys in above_others or keys in reported):
            continue
        if error["type"] not in ("missing", "extra_forbidden") and keys in reported:
            continue
        reported.add(keys)
        code, message, fix = _explained(error, ".".join(map(str, keys)), data, keys)
        if error["type"] == "literal_error" and (keys, "float_parsing") in kinds:
            message += ", or a number with no unit"
        location = _locate(documents, keys) if documents else Location(path)
        yield Diagnostic("error", code, message, location, fix)


def _explained(error: ErrorDetails, place: str, data: Any, keys: Keys) -> tuple[str, str, str]:
    last = str(error["loc"][-1]) if error["loc"] else ""
    if error["type"] == "extra_forbidden":
        declared = _OVERLAY
        for key in keys[:-1]:
            data, declared = data[key], declared.under(key) if isinstance(key, str) else declared
        known = declared.fields.keys() - data.keys()
        fix = did_you_mean(last, known, "remove it, or check its indentation")
        if last != last.strip():
            fix = "indent with plain spaces, not full-width or no-break ones"
        return "unknown-key", f"{place} is not a key of the overlay", fix
    if error["type"] == "missing":
        return "missing-key", f"{place or 'the overlay'} lacks `{last}`", f"add `{last}`"
    cause = error["msg"].removeprefix("Value error, ")
    message = f"{place or 'the overlay'}: {cause[0].lower()}{cause[1:]}"
    return "bad-value", message, _value_advice(error)


def _value_advice(error: ErrorDetails) -> str:
    if error["input"] is None:
        return "give it a value, or remove the key"
    if error["type"] == "literal_error":
        if error["input"] == error["ctx"]["expected"]:
            return "remove the quotes"
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        return did_you_mean(str(error["input"]).lower(), choices, "write one of those")
    if error["type"] == "string_pattern_mismatch" and error["loc"][-1:] == ("name",):
        return "keep it short, and use only ASCII letters, digits, _ and -"
    return _TYPE_ADVICE.get(error["type"], "correct the value")
