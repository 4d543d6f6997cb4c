"""How an overlay builds on the one that it `extends`. Each key's rule is a mark on its field."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from ..config.base import Mark
from ..config.declarations import Declaration

_SQLITE_FILE = re.compile(r"(?<=sqlite:///)[^}?]+")
_NOT_A_RELATIVE_PATH = re.compile(r"\$\{|[A-Za-z][A-Za-z0-9+.-]*:")


def merged(base: Any, own: Any, declared: Declaration) -> Any:
    """Unless a mark says otherwise, mappings merge key by key and all else is replaced."""
    if Mark.ADDS_TO_BASE in declared.marks:
        inherited = _as_list(base)
        return inherited + [item for item in _as_list(own) if item not in inherited]
    if not isinstance(base, dict):
        return own
    if isinstance(own, dict) and Mark.REPLACED_WHOLE not in declared.marks:
        return base | {
            key: merged(base[key], item, declared.under(key)) if key in base else item
            for key, item in own.items()
        }
    return base if own is None else own


def rebased(value: Any, declared: Declaration, origin: Path, folder: Path) -> Any:
    """The value with its paths, which start at `origin`, made to start at `folder`."""
    if isinstance(value, list):
        return [rebased(item, declared, origin, folder) for item in value]
    if isinstance(value, str) and Mark.PATH in declared.marks:
        return _moved(value, origin, folder)
    if isinstance(value, str) and Mark.DATABASE_URL in declared.marks:
        return _SQLITE_FILE.sub(lambda file: _moved(file[0], origin, folder), value)
    if not isinstance(value, dict):
        return value
    moved = {key: rebased(item, declared.under(key), origin, folder) for key, item in value.items()}
    if "seed" in declared.fields and {"seed", "url"} <= value.keys():
        moved["url"] = value["url"]  # A seeded database lies in the state directory.
    return moved


def _moved(path: str, origin: Path, folder: Path) -> str:
    if not path or _NOT_A_RELATIVE_PATH.match(path) or PureWindowsPath(path).anchor:
        return path
    # An overlay written on Windows must also build in CI on Linux.
    path = path.replace("\\", "/")
    if origin.resolve() == folder.resolve():
        return path
    return (Path(os.path.relpath(origin.resolve(), folder.resolve())) / path).as_posix()


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
