"""Compares rendered files with a folder, and replaces those that mcpgen owns, all or none."""

import contextlib
import hashlib
import secrets
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Literal

import msgspec

from .. import __version__
from ..diagnostics import Diagnostic, InputError, Location, unusable
from ..folder import read_versioned, reading_generated
from ..runtime.contract.base import FORMAT

LOCK = "mcpgen.lock"
_WHOLLY_OWNED = ("tools", "_runtime", "sources")


class Lock(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    generator: str = __version__
    prefix: str | None = None
    names: Mapping[str, str] = {}
    """Published tool names that the overlay does not state, by source and operation."""
    files: Mapping[str, str] = {}
    """The digest of each file that mcpgen owns."""

    def to_bytes(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


@dataclass(frozen=True)
class Drift:
    path: Path
    state: Literal["stale", "missing", "edited", "orphaned"]


@dataclass(frozen=True, kw_only=True)
class Output:
    folder: Path
    files: Mapping[str, bytes]
    """What mcpgen owns, the lock included."""
    starters: Mapping[str, bytes]
    """Written only where absent."""
    local: Mapping[str, bytes]
    """Made for this machine: always written, never checked."""
    previous: Lock


def digest(data: bytes) -> str:
    """Blind to line ends, which git converts on Windows."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:32]


def read_lock(folder: Path) -> Lock:
    path = folder / LOCK
    if not path.exists():
        return Lock()
    data = read_versioned(path)
    with reading_generated(path):
        if not data.keys() >= {"names", "files"}:
            raise ValueError("it lacks `names` or `files`")
        lock = msgspec.convert(data, Lock)
        for file in map(PureWindowsPath, lock.files):
            if file.anchor or ".." in file.parts:
                raise ValueError(f"{file.as_posix()} is outside the folder")
    return lock


def find_drift(output: Output) -> list[Drift]:
    drift = list(_owned_drift(output))
    known = {output.folder / name for name in (*output.files, *output.previous.files)}
    for folder in _WHOLLY_OWNED:
        for path in sorted((output.folder / folder).rglob("*")):
            is_litter = path.suffix == ".pyc" or path.name.startswith(".")
            if path.is_file() and path not in known and not is_litter:
                drift.append(Drift(path, "orphaned"))
    return drift


def _owned_drift(output: Output) -> Iterator[Drift]:
    for name in sorted({*output.files, *output.previous.files}):
        path = output.folder / name
        wanted = output.files.get(name)
        found = path.read_bytes() if path.is_file() else None
        if found == wanted or (found and wanted and digest(found) == digest(wanted)):
            continue
        if found is None:
            yield Drift(path, "missing")
        elif name != LOCK and digest(found) != output.previous.files.get(name):
            yield Drift(path, "edited")
        else:
            yield Drift(path, "orphaned" if wanted is None else "stale")


def refuse_edits(output: Output) -> None:
    fix = "move the change to the overlay or hooks.py, or overwrite it with --force"
    findings = [
        Diagnostic(
            "error",
            "edited-file",
            "mcpgen did not write this as it stands",
            Location(drift.path),
            fix,
        )
        for drift in _owned_drift(output)
        if drift.state == "edited"
    ]
    if findings:
        raise InputError(*findings)


def write(output: Output) -> int:
    """Gives the number of owned files that changed."""
    folder = output.folder
    drifted = [drift.path.relative_to(folder).as_posix() for drift in _owned_drift(output)]
    # The lock goes last, so that a build that is killed halfway is finished by the next.
    changes = {
        name: output.files.get(name) for name in sorted(drifted, key=lambda name: name == LOCK)
    }
    starters = {
        name: data for name, data in output.starters.items() if not (folder / name).exists()
    }
    # Not tempfile's: on Windows, files moved out of its folders stay closed to other accounts.
    staging = folder / f".mcpgen-{secrets.token_hex(4)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging.mkdir()
        _swap_in({**starters, **output.local, **changes}, folder, staging)
    except OSError as error:
        location = Location(Path(error.filename2 or error.filename or folder))
        fix = "check the folder's permissions and free space, and that no program has the file open"
        raise unusable("cannot-write", f"cannot write: {error.strerror}", location, fix) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return len(changes)


def _swap_in(changes: Mapping[str, bytes | None], folder: Path, staging: Path) -> None:
    for at, (name, data) in enumerate(changes.items()):
        if data is not None:
            (staging / f"{at}.new").write_bytes(data)
        if (folder / name).is_file():
            shutil.copy2(folder / name, staging / f"{at}.old")
    with contextlib.ExitStack() as undo:
        for at, (name, data) in enumerate(changes.items()):
            path, old = folder / name, staging / f"{at}.old"
            if data is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                (staging / f"{at}.new").replace(path)
            undo.callback(partial(old.replace, path) if old.exists() else path.unlink)
        undo.pop_all()
    for name in changes:
        _discard_leftovers(folder / name, folder)


def _discard_leftovers(path: Path, folder: Path) -> None:
    """Bytecode is trusted by a file's size and second, which a quick rebuild may leave the same."""
    with contextlib.suppress(OSError):
        for compiled in (path.parent / "__pycache__").glob(f"{path.stem}.*.pyc"):
            compiled.unlink()
        while not path.exists() and (path := path.parent) != folder:
            shutil.rmtree(path / "__pycache__", ignore_errors=True)
            path.rmdir()
