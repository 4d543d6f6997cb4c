"""Changes the user's own files: whole or not at all, and in the form in which they were saved."""

import contextlib
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...diagnostics import Location, unusable


@dataclass(frozen=True)
class Saved:
    changed: bool
    backup: Path | None = None


def edit_file(path: Path, edit: Callable[[str], str], *, backup: bool) -> Saved:
    """A new file is private. A link stays a link, and its target changes."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        exists = target.exists()
        old = target.read_bytes() if exists else b""
        encoding = json.detect_encoding(old)
        text = old.decode(encoding)
        if (edited := edit(text)) == text:
            return Saved(changed=False)
        new = edited.encode(encoding)
        if exists:
            target.open("ab").close()  # Replacing a file would ignore that it is read-only.
        target.parent.mkdir(parents=True, exist_ok=True)
        copy = _free_backup_name(path) if backup and exists else None
        if copy:
            _replace(copy, old, like=target)
        _replace(target, new, like=target)
        return Saved(changed=True, backup=copy)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        fix = "nothing was changed; save it as UTF-8"
        raise unusable("bad-encoding", "the file is not UTF-8 text", Location(path), fix) from error
    except OSError as error:
        message = f"cannot change the file: {error.strerror}"
        fix = "check its path and permissions"
        raise unusable("cannot-write", message, Location(path), fix) from error


def _free_backup_name(path: Path) -> Path:
    """No backup replaces an earlier one, which may be the only copy of the original."""
    numbers = itertools.chain([""], (f".{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{path.name}{number}.bak") for number in numbers)
    return next(name for name in names if not os.path.lexists(name))


def _replace(path: Path, data: bytes, *, like: Path) -> None:
    descriptor, name = tempfile.mkstemp(prefix=".mcpgen-", dir=path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if like.exists():
            shutil.copymode(like, draft)
            if hasattr(os, "chown"):
                with contextlib.suppress(PermissionError):
                    os.chown(draft, like.stat().st_uid, like.stat().st_gid)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
