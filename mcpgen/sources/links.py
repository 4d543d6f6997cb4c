"""Points the links in a saved spec file at the other saved files."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from ..documents import load_document, read_text
from .wsdl.files import parse_file

Relink = Callable[[str], str]
"""Takes a link as written, and gives what should stand in its place."""
_IMPORTS = ("{*}import", "{*}include", "{*}redefine", "{*}override")
_NAMED_BY_AUTHOR = ("properties", "schemas", "definitions", "$defs", "parameters", "responses")


def relink_xml(path: Path, encoding: str | None, relink: Relink) -> None:
    root, changed = parse_file(path, encoding), bool(encoding)
    for node in root.iter(*_IMPORTS):
        for attribute in ("schemaLocation", "location"):
            link = node.get(attribute, "").strip()
            if link and (local := relink(link)) != link:
                node.set(attribute, local)
                changed = True
    if changed:
        path.write_bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def relink_data(path: Path, encoding: str | None, relink: Relink) -> None:
    """A file whose links change is written as JSON, which is YAML too."""
    document, changed = load_document(path, encoding), False
    # YAML aliases share objects, and each must be changed only once.
    places = {(id(holder), key): (holder, key) for holder, key in _references(document.data, "")}
    for holder, key in places.values():
        file, mark, fragment = holder[key].partition("#")
        if file and (local := relink(file)) != file:
            holder[key], changed = local + mark + fragment, True
    if changed:
        path.write_bytes(json.dumps(document.data, ensure_ascii=False, indent=1).encode() + b"\n")
    elif encoding:
        path.write_bytes(read_text(path, encoding).encode())


def _references(value: Any, under: str) -> Iterator[tuple[dict[str, Any], str]]:
    if isinstance(value, list):
        for item in value:
            yield from _references(item, "")
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str):
                is_mapped_file = under == "mapping" and ("/" in item or "#" in item)
                if key == "$ref" or is_mapped_file:
                    yield value, key
            # An example is data, whatever its keys are called.
            elif key not in ("example", "value") or under in _NAMED_BY_AUTHOR:
                yield from _references(item, key)
