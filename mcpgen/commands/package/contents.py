"""The files in a package. They are listed, never searched for, so that no other is included."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from ...building.output import LOCK, read_lock
from ...building.render.encoders import json_file
from ...diagnostics import Diagnostics, Location, unusable
from ...documents import read_bytes
from ...folder import ServerFolder
from ...runtime.common.variables import VARIABLE
from ...runtime.contract.backends.auth import WsseAuth
from ...runtime.contract.backends.sql import SEED_FILE
from ...runtime.contract.settings import SETTINGS_FILE
from ...runtime.contract.sources import SourceSettings, WebSource
from .credentials import written_credentials
from .options import Options

_PRIVATE_NAMES = ("*.env", ".env*", "*.key", "*.p12", "*.pfx", "*.state.db*", "audit*.jsonl")


@dataclass(frozen=True)
class Contents:
    files: dict[str, bytes]
    requirements: list[str]


def contents_of(server: ServerFolder, options: Options, diagnostics: Diagnostics) -> Contents:
    owned = [name for name in read_lock(server.path).files if not name.startswith(".")]
    for name in (LOCK, *owned):
        if not (server.path / name).is_file():
            fix = "build the server again"
            raise unusable("missing-file", "this is missing", Location(server.path / name), fix)
    names = [*owned, "hooks.py"] if (server.path / "hooks.py").is_file() else owned
    files = {name: read_bytes(server.path / name) for name in names}
    for place in written_credentials(server):
        fix = "write ${NAME} in the overlay, with no default, and build again"
        message = f"{place} holds a credential, which a package would hand on"
        diagnostics.error("literal-credential", message, Location(server.path), fix)
    diagnostics.raise_errors()
    files = dict(_included(path, server) for path in options.includes) | files
    _warn_of_files_left_behind(server, files, diagnostics)

    files[SETTINGS_FILE] = _without_overlay_folder(files[SETTINGS_FILE])
    project: Any = tomlkit.parse(files["pyproject.toml"])
    project["project"]["dependencies"].extend(options.requirements)
    files["pyproject.toml"] = tomlkit.dumps(project).encode()
    return Contents(dict(sorted(files.items())), list(project["project"]["dependencies"]))


def _without_overlay_folder(written: bytes) -> bytes:
    """Paths that started at the overlay then start at the server, where included files stand."""
    # Not through Settings, which leaves out defaults that an older folder's runtime reads.
    settings = msgspec.json.decode(written)
    settings.pop("overlay_folder", None)
    return json_file(settings, depth=6)


def _included(path: Path, server: ServerFolder) -> tuple[str, bytes]:
    data, whole = read_bytes(path), path.parent.resolve() / path.name
    homes = [server.path, server.path / (server.settings.overlay_folder or ".")]
    home = next((home for home in map(Path.resolve, homes) if whole.is_relative_to(home)), None)
    if home is None:
        fix = "put it in the server's folder, or where the overlay names it"
        raise unusable("bad-include", "the server would not find this", Location(path), fix)
    name = whole.relative_to(home).as_posix()
    is_private = any(map(Path(name.lower()).match, _PRIVATE_NAMES)) or b"PRIVATE KEY-----" in data
    if is_private or whole.is_relative_to(server.path.resolve() / "clients"):
        message = "this is a secret, state or a file for one machine, which no package holds"
        fix = "name it with a ${VAR}, and provide it where the server runs"
        raise unusable("bad-include", message, Location(path), fix)
    return name, data


def _warn_of_files_left_behind(
    server: ServerFolder, files: dict[str, bytes], diagnostics: Diagnostics
) -> None:
    fix = "add it with --include, or provide it where the server runs"
    for path in sorted([*server.path.glob("*.py"), *server.path.glob("*/__init__.py")]):
        if path.relative_to(server.path).as_posix() not in files:
            message = "hooks.py may need this, and it is not in the package"
            diagnostics.warn("file-left-out", message, Location(path), fix)
    for name, source in server.settings.sources.items():
        for text in _paths_in(source, is_seeded=f"sources/{name}/{SEED_FILE}" in files):
            # With a variable, or its closing brace, the path is chosen where the server runs.
            is_fixed = text and not VARIABLE.search(text) and not text.endswith("}")
            if is_fixed and Path(os.path.normpath(text)).as_posix() not in files:
                message = f"{name} needs the file {text}, which is not in the package"
                diagnostics.warn("file-left-out", message, Location(server.path), fix)


def _paths_in(source: SourceSettings, *, is_seeded: bool) -> Iterator[str]:
    if isinstance(source, WebSource) and source.tls:
        yield from filter(None, (source.tls.ca, source.tls.cert, source.tls.key))
    if isinstance(source, WebSource):
        for auth in source.auth or ():
            if isinstance(auth, WsseAuth):
                yield from filter(None, (auth.cert, auth.key))
    if not is_seeded:
        yield (source.url or source.spec_url or "").partition("sqlite:///")[2]
