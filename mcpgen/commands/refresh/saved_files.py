"""The files of a saved spec, and replacing them all or not at all."""

import contextlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ...building.output import digest
from ...diagnostics import Location, unusable
from ...documents import read_bytes
from ...sources.kinds.base import SourceKind


def links_of(main: Path, kind: SourceKind) -> set[str]:
    """The main file's name, and each link in it and in the files beside it that it reaches."""
    links = [main.name]

    def note(link: str, _suffix: str) -> str:
        if (target := link.partition("#")[0]) not in links:
            links.append(target)
        return link

    beside = {path.name for path in main.parent.iterdir() if path.is_file()}
    with tempfile.TemporaryDirectory(prefix="mcpgen-") as scratch:
        for name in links:
            if kind.has_links and name in beside and not name.endswith((".md", ".txt")):
                kind.relink(
                    Path(shutil.copyfile(main.parent / name, Path(scratch, name))), None, note
                )
    return {link.removeprefix("./") for link in links}


def changed_files(fetched: Path, saved: Path) -> dict[Path, bytes]:
    """Both are main files. Line ends do not count, since git converts them."""
    files = {saved.parent / path.name: read_bytes(path) for path in fetched.parent.iterdir()}
    return {
        path: data
        for path, data in sorted(files.items())
        if not path.exists() or digest(read_bytes(path)) != digest(data)
    }


def refuse_foreign_files(fetched: Path, saved: Path, links: set[str]) -> None:
    for path in changed_files(fetched, saved):
        if path.exists() and path.name not in links:
            message = f"the spec now has a file {path.name}, and {path} is no part of the saved one"
            raise unusable("file-exists", message, fix="move that file away")


def replace_all(files: Mapping[Path, bytes]) -> None:
    mark = secrets.token_hex(4)
    targets = {path.resolve(): data for path, data in files.items()}

    def spare(path: Path, state: str) -> Path:
        return path.with_name(f".{path.name}.{mark}.{state}")

    try:
        for path, data in targets.items():
            spare(path, "new").write_bytes(data)
            if path.exists():
                shutil.copy2(path, spare(path, "old"))
                shutil.copymode(path, spare(path, "new"))
        with contextlib.ExitStack() as undo:
            for path in targets:
                spare(path, "new").replace(path)
                if spare(path, "old").exists():
                    undo.callback(os.replace, spare(path, "old"), path)
                else:
                    undo.callback(path.unlink)
            undo.pop_all()
    except OSError as error:
        fix = "check the folder's permissions and free space, and that no program has the file open"
        message = f"cannot write: {error.strerror}"
        raise unusable("cannot-write", message, Location(path), fix) from error
    finally:
        for path in targets:
            for state in ("new", "old"):
                with contextlib.suppress(OSError):
                    spare(path, state).unlink()
