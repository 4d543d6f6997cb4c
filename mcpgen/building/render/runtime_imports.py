"""The runtime's modules, and what each imports.

Imports are found by pattern, which is several times faster than parsing every module.
The source is formatted by black, and a test compares the result with Python's own parser.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

RUNTIME = Path(__file__).parents[2] / "runtime"

_IMPORT = re.compile(
    r"^(?P<indent> *)(?:import (?P<package>[\w.]+)(?: as \w+)?(?:  #.*)?$"
    r"|from (?P<dots>\.*)(?P<origin>[\w.]*) import (?P<names>\([^)]*|[^#\n]*))",
    re.MULTILINE,
)


class Import(NamedTuple):
    name: str
    """Dotted; for the runtime's own, from its root. It may end in a name within the module."""
    is_own: bool
    is_at_top: bool
    """Whether it runs as soon as the importing module loads."""


@cache
def module_paths() -> dict[str, str]:
    """Each module's file within the runtime. The root package's name is empty."""
    paths = (path.relative_to(RUNTIME) for path in RUNTIME.rglob("*.py"))
    return {
        ".".join(part for part in path.with_suffix("").parts if part != "__init__"): path.as_posix()
        for path in paths
    }


@cache
def source_of(path: str) -> bytes:
    # A checkout on Windows may have given the source other line ends.
    return (RUNTIME / path).read_bytes().replace(b"\r\n", b"\n")


@cache
def imports_of(path: str) -> tuple[Import, ...]:
    folders = path.split("/")[:-1]
    imports = []
    for match in _IMPORT.finditer(source_of(path).decode()):
        is_own, is_at_top = bool(match["dots"]), not match["indent"]
        if match["package"]:
            imports.append(Import(match["package"], is_own, is_at_top))
            continue
        start = folders[: len(folders) + 1 - len(match["dots"])] if is_own else []
        for item in filter(str.strip, match["names"].lstrip("(").split(",")):
            name = ".".join(filter(None, [*start, match["origin"], item.split()[0]]))
            imports.append(Import(name, is_own, is_at_top))
    return tuple(imports)


def with_parents(name: str) -> Iterator[str]:
    """`a.b.c`, then `a.b` and `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]
