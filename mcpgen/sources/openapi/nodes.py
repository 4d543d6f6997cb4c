"""Values of a spec that know where they stand, and the references between them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...diagnostics import Location, Suggestions, unusable
from ...documents import MAX_BYTES, Document, is_file, load_document
from ...documents.files import too_large


class Unusable(Exception):
    """One part of the spec cannot be used. The rest still can."""

    def __init__(self, reason: str, node: "Node", fix: str = "") -> None:
        super().__init__(reason)
        self.node = node
        self.fix = fix


@dataclass(slots=True, eq=False)
class Node:
    """Reads tolerantly: what is missing, or of the wrong type, is empty."""

    value: Any
    document: Document
    keys: tuple[str | int, ...]
    files: "Files"

    def __getitem__(self, key: str) -> "Node":
        return Node(self.mapping.get(key), self.document, (*self.keys, key), self.files)

    def __contains__(self, key: str) -> bool:
        return self.mapping.get(key) is not None

    @property
    def mapping(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def location(self) -> Location:
        return self.document.locate(self.keys)

    @property
    def reference(self) -> str | None:
        reference = self.mapping.get("$ref")
        return reference if isinstance(reference, str) else None

    def entries(self) -> Iterator[tuple[str, "Node"]]:
        return ((key, self[key]) for key in self.mapping)

    def elements(self) -> list["Node"]:
        values = self.value if isinstance(self.value, list) else []
        return [
            Node(value, self.document, (*self.keys, index), self.files)
            for index, value in enumerate(values)
        ]

    def with_value(self, value: Any) -> "Node":
        return Node(value, self.document, self.keys, self.files)

    def flag(self, key: str) -> bool | None:
        value = self.mapping.get(key)
        return None if value is None else str(value).lower() == "true"

    def text(self, key: str) -> str:
        value = self.mapping.get(key)
        if isinstance(value, dict):
            try:
                value = self[key].follow().value
            except Unusable:
                return ""
        if not isinstance(value, str | int | float):
            return ""
        # JSON can spell half a surrogate pair, which no output file could hold.
        return str(value).strip().encode(errors="replace").decode()

    def texts(self, key: str) -> list[str]:
        value = self.mapping.get(key)
        values = value if isinstance(value, list) else [value]
        return [str(item) for item in values if isinstance(item, str | int | float)]

    def follow(self) -> "Node":
        """The end of the chain of references that starts here."""
        node, seen = self, set()
        while node.reference is not None:
            if id(node.value) in seen:
                raise Unusable(f"the reference {self.reference} leads only to itself", self)
            seen.add(id(node.value))
            node = self.files.target(node)
        return node


class Files:
    """The spec's files, each read once, and only when a reference leads to it."""

    def __init__(self, main: Document, encoding: str | None) -> None:
        self._encoding = encoding
        self._roots: dict[Path, Node] = {}
        self._targets: dict[tuple[int, str], Node] = {}
        self._anchors: dict[int, dict[str, Node]] = {}
        self._suggestions = Suggestions()
        self._fixes: dict[tuple[int, str], str] = {}
        self._size = 0
        self.root = self._add(main)

    @property
    def paths(self) -> list[Path]:
        return [root.document.path for root in self._roots.values()]

    def target(self, node: Node) -> Node:
        """Where a node's `$ref` points."""
        key = (id(node.document), str(node.reference))
        if key not in self._targets:
            self._targets[key] = self._find(key[1], node)
        return self._targets[key]

    def _find(self, reference: str, origin: Node) -> Node:
        file, _, fragment = reference.partition("#")
        if file and (named := self._by_id(reference, origin)):
            return named
        root = self._open(file, origin)
        if fragment and "/" not in fragment and (named := self._by_id(f"#{fragment}", root)):
            return named
        found = _point(root, fragment)
        if found.value is None and root is not self.root and not file:
            # Split specs often point at the main file's components as if they were local.
            found = _point(self.root, fragment)
        if found.value is None:
            parent, _, name = unquote(fragment).rpartition("/")
            if (key := (id(root.document), fragment)) not in self._fixes:
                known, otherwise = _point(root, parent).mapping, "define it, or correct it"
                self._fixes[key] = self._suggestions.did_you_mean(name, known, otherwise)
            reason = f"the reference {reference} leads nowhere"
            raise Unusable(reason, origin["$ref"], self._fixes[key])
        return found

    def _by_id(self, name: str, origin: Node) -> Node | None:
        """The named schema with this `$id` or `$anchor`."""
        if id(origin.document) not in self._anchors:
            root = self._open("", origin)
            named = self._anchors[id(origin.document)] = {}
            for _, schema in (*root["components"]["schemas"].entries(), *root["$defs"].entries()):
                for prefix, key in (("", "$id"), ("#", "$anchor")):
                    if key in schema:
                        named[prefix + schema.text(key)] = schema
        return self._anchors[id(origin.document)].get(name)

    def _open(self, file: str, origin: Node) -> Node:
        if "://" in file or file.startswith(("/", "\\", "urn:", "file:")):
            reason = f"the reference {origin.reference} is no relative path, and is not fetched"
            raise Unusable(
                reason, origin["$ref"], "save that file beside the spec, and refer to it"
            )
        path = origin.document.path
        if file:
            path = Path(os.path.normpath(path.parent / unquote(file).replace("\\", "/")))
        if root := self._roots.get(_absolute(path)):
            return root
        if not is_file(path):
            if not path.suffix:
                raise Unusable(f"the reference {origin.reference} leads nowhere", origin["$ref"])
            message = f"the reference {origin.reference} names a file that does not exist"
            fix = f"put the file at {path}, or correct the reference"
            raise unusable("missing-file", message, origin["$ref"].location, fix)
        document = load_document(path, self._encoding)
        if not isinstance(document.data, dict | list):
            raise Unusable(f"{file} holds no JSON or YAML structure", origin["$ref"])
        return self._add(document)

    def _add(self, document: Document) -> Node:
        self._size += len(document.text)
        if self._size > MAX_BYTES:
            raise too_large(Location(document.path))
        root = self._roots[_absolute(document.path)] = Node(document.data, document, (), self)
        return root


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _point(root: Node, pointer: str) -> Node:
    node, steps = root, pointer.removeprefix("/").split("/") if pointer.strip("/") else []
    for at, step in enumerate(steps):
        if node.value is None:
            break
        key = step if step in node else unquote(step).replace("~1", "/").replace("~0", "~")
        if isinstance(node.value, list):
            listed = {str(element.keys[-1]): element for element in node.elements()}
            node = listed.get(key) or node[key]
        elif key not in node and (whole := unquote("/".join(steps[at:]))) in node:
            return node[whole]  # Generators leave the slash in a name such as `入库/出库` as it is.
        else:
            node = node[key]
    return node
