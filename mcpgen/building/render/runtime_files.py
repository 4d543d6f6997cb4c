"""The runtime's own source, copied into a server as far as that server can import it."""

from collections.abc import Iterator, Mapping

from ...model import Server
from ...runtime.contract.settings import Settings
from .optional_modules import optional_modules
from .runtime_imports import RUNTIME, imports_of, module_paths, source_of, with_parents

_DATA_SUFFIXES = (".html", ".license", ".lua", ".txt")


def runtime_files(server: Server, settings: Settings) -> dict[str, bytes]:
    """By path within the runtime."""
    modules = _reachable(optional_modules(server, settings))
    paths = {module_paths()[name] for name in modules}
    return {path: source_of(path) for path in sorted({*paths, *_data_files(paths)})}


def _reachable(optional: Mapping[str, bool]) -> set[str]:
    """Follows every import, except those that wait for a setting which this server lacks."""
    unused = {name for name, is_used in optional.items() if not is_used}
    pending = ["main", *(name for name, is_used in optional.items() if is_used)]
    # hooks.py and tools/ import the root package.
    pending += [each.name for each in imports_of(module_paths()[""]) if each.is_own]
    found = {""}
    while pending:
        for name in with_parents(pending.pop()):
            if name in module_paths() and name not in found:
                found.add(name)
                pending += [
                    each.name
                    for each in imports_of(module_paths()[name])
                    if each.is_own
                    and (each.is_at_top or unused.isdisjoint(with_parents(each.name)))
                ]
    return found


def _data_files(module_files: set[str]) -> Iterator[str]:
    """Those that a module beside them names."""
    for file in RUNTIME.rglob("*"):
        if file.suffix in _DATA_SUFFIXES:
            beside = (each.relative_to(RUNTIME).as_posix() for each in file.parent.glob("*.py"))
            if any(file.stem.encode() in source_of(path) for path in module_files & set(beside)):
                yield file.relative_to(RUNTIME).as_posix()
