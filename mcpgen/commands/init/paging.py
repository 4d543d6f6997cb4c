"""The `paging` that a first overlay proposes, from a recording or from parameters' names."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...model import Operation, Spec, Tool
from ...overlay.arguments.overrides import fields_of
from ...overlay.arguments.paging import declared_start
from ...runtime.common.schemas import Definitions, branches, types_of
from ...runtime.common.web.paging_names import (
    CURSORS,
    HAS_MORE,
    NEXT_TOKENS,
    OFFSETS,
    PAGE_NUMBERS,
    SIZES,
    STARTS,
    folded,
)
from ...runtime.contract.backends.rest import RestBinding
from ...sources.recordings.calls import FieldPath
from ...sources.recordings.paging import SeenPaging

_DEEPEST = 3
_SIZES_BESIDE_A_POSITION = SIZES | {"count", "rows"}
_NO_COUNT = re.compile(r"(?i)\b(cursor|token|identifier|bytes?|utc|time ?zone|seconds|minutes)\b")
_ABOUT_PAGING = re.compile(r"(?i)skip|pag(e|in)|results|items|records|rows|页|跳过")
_COUNTS_PAGES = re.compile(r"(?i)page (number|index|no)\b|number of pages|页[数码]|第几页")
_DATA = re.compile(r"json|xml|\*/\*")


@dataclass(frozen=True)
class _Parameter:
    path: tuple[str, ...]
    name: str
    """Folded."""
    schemas: list[Any]
    types: list[str]
    description: str

    @property
    def dotted(self) -> str:
        return ".".join(self.path)

    @property
    def is_number(self) -> bool:
        return bool({"integer", "number"} & set(self.types))


@dataclass(frozen=True)
class Proposal:
    keys: dict[str, str | int]
    lacks: str | None = None
    """What a person must add. Until then the entry is a comment."""

    def line(self, scalar: Callable[[str], str]) -> str:
        def shown(value: str | int) -> str:
            text = scalar(value) if isinstance(value, str) else str(value)
            # In a flow mapping, plain text cannot hold braces.
            return f'"{text}"' if text == value and set(text) & set("{}") else text

        keys = ", ".join(f"{key}: {shown(value)}" for key, value in self.keys.items())
        entry = f"paging: {{{keys}, guessed: true}}"
        return f"# {entry} # {self.lacks}" if self.lacks else entry


def proposed_paging(tool: Tool, spec: Spec, seen: Mapping[str, SeenPaging]) -> Proposal | None:
    operation = tool.operation
    if operation.key in seen and (recorded := _recorded(seen[operation.key], tool, spec)):
        return recorded
    accept = operation.binding.accept if isinstance(operation.binding, RestBinding) else None
    is_data = _DATA.search(accept or "json")
    if tool.risk != "read" or operation.method == "HEAD" or not is_data:
        return None
    found = sorted(_parameters([operation.schema], (), spec.definitions), key=lambda p: len(p.path))
    in_path = set(re.findall(r"\{([^{}]+)\}", operation.path or ""))
    proposals = []
    for position in found:
        size = _size_beside(position, found, spec.definitions)
        # `/books/{id}/pages/{page}` names one thing.
        if position.dotted in in_path and size is None:
            continue
        if proposal := _proposal(position, size, operation, spec.definitions):
            proposals.append(proposal)
    # Beside a cursor, a page number is often deprecated or only echoed.
    return min(proposals, key=lambda p: (bool(p.lacks), "cursor" not in p.keys), default=None)


def _recorded(seen: SeenPaging, tool: Tool, spec: Spec) -> Proposal | None:
    parameters = list(_parameters([tool.operation.schema], (), spec.definitions))

    def argument(path: FieldPath | None) -> str | None:
        """An argument may have lost its `$` or brackets, or stand under `body`."""
        wanted = folded("".join(map(str, path or ())))
        spellings = (wanted, f"body{wanted}") if wanted else ()
        found = [each.dotted for each in parameters if folded(each.dotted) in spellings]
        return found[0] if len(found) == 1 else None

    if not (position := argument(seen.parameter)):
        return None
    keys: dict[str, str | int | None] = {
        seen.kind: position,
        "size": argument(seen.size),
        "first": seen.first,
        "items": _expression(seen.items) or None,
        "next": _expression(seen.next) if seen.next else None,
    }
    lacks = None if tool.risk == "read" else "If it only reads, also state `risk: read`."
    return Proposal({key: value for key, value in keys.items() if value is not None}, lacks)


def _proposal(
    position: _Parameter, size: _Parameter | None, operation: Operation, definitions: Definitions
) -> Proposal | None:
    name, sized = position.name, {"size": size.dotted} if size else {}
    is_count = not _NO_COUNT.search(position.description) or (
        position.is_number and name in PAGE_NUMBERS
    )
    is_text = "string" in position.types and not position.is_number
    if name in CURSORS or (name in PAGE_NUMBERS | OFFSETS and is_text and not is_count):
        if following := _next_cursor(position, operation.reply_fields or ()):
            return Proposal({"cursor": position.dotted, **sized, "next": following})
        if name in ("after", "marker") and not re.search("(?i)cursor|pag", position.description):
            return None
        return Proposal({"cursor": position.dotted, **sized}, "Add `next`: where the cursor is.")
    is_evident = size is not None or bool(_ABOUT_PAGING.search(position.description))
    if not is_count or not (position.is_number or (is_text and is_evident)):
        return None
    start = declared_start(position.schemas, definitions)
    first = {} if start is None else {"first": start}
    if name in PAGE_NUMBERS:
        return Proposal({"page": position.dotted, **sized, **first})
    if name in OFFSETS | STARTS and _COUNTS_PAGES.search(position.description):
        return Proposal({"page": position.dotted, **sized}, "Check that this counts pages.")
    if name in OFFSETS and (is_evident or name != "offset"):
        return Proposal({"offset": position.dotted, **sized, **(first if start else {})})
    if name in STARTS and size and position.is_number:
        lacks = None if first else "If this skips items, add `first`: 0 or 1."
        return Proposal({"offset": position.dotted, **sized, **first}, lacks)
    return None


def _parameters(
    schemas: list[Any], parent: tuple[str, ...], definitions: Definitions
) -> Iterator[_Parameter]:
    for name, own in fields_of(schemas, definitions).items():
        path, types = (*parent, name), types_of({"anyOf": own}, definitions)
        if "object" in types and len(path) < _DEEPEST:
            yield from _parameters(own, path, definitions)
        elif not {"object", "array"} & set(types):
            options = [
                each for each in (*own, *branches(own, definitions)) if isinstance(each, dict)
            ]
            description = " ".join(str(each.get("description", "")) for each in options)
            # `page[size]` may be one name, or an object with fields.
            whole = folded("".join(path[-2:]))
            key = whole if whole in PAGE_NUMBERS else folded(name)
            if not any("enum" in each or "date" in str(each.get("format")) for each in options):
                yield _Parameter(path, key, own, list(types), description)


def _size_beside(
    position: _Parameter, found: list[_Parameter], definitions: Definitions
) -> _Parameter | None:
    sizes = [
        each
        for each in found
        if each.name in _SIZES_BESIDE_A_POSITION
        and each.path[:-1] == position.path[:-1]
        and "boolean" not in each.types
        # A server asks for as few as one result holds.
        and all(option.get("minimum", 0) <= 1 for option in branches(each.schemas, definitions))
    ]
    # Beside `pageSize`, a plain `size` or `count` is a filter.
    sizes = [each for each in sizes if "page" in each.name] or sizes
    return sizes[0] if len(sizes) == 1 else None


def _next_cursor(position: _Parameter, fields: tuple[str, ...]) -> str | None:
    names = {path: folded(path.rpartition(".")[2]) for path in fields if path.count(".") < _DEEPEST}
    leaves = [path for path in names if not any(other.startswith(f"{path}.") for other in fields)]
    wanted = {*NEXT_TOKENS, f"next{position.name}"}
    if position.name not in ("after", "cursor", "marker", *PAGE_NUMBERS, *OFFSETS):
        wanted.add(position.name)
    if found := [path for path in leaves if names[path] in wanted]:
        best = min(found, key=lambda path: (path.count("."), "next" not in names[path]))
        return _expression(tuple(best.split(".")))
    has_flag = any(HAS_MORE.fullmatch(folded(path)) for path in fields)
    if position.name in ("startingafter", "after") and has_flag and "data.id" in fields:
        return "data[-1].id"
    return None


def _expression(path: FieldPath) -> str:
    def step(key: str | int) -> str:
        if isinstance(key, int):
            return f"[{key}]"
        is_plain = key.isascii() and key.isidentifier()
        return f".{key if is_plain else json.dumps(key, ensure_ascii=False)}"

    return "".join(map(step, path)).removeprefix(".")
