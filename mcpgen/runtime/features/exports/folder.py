"""The export folder. Its methods block, so they run in threads.

    <folder>/<caller>/<name>                    a finished file
    <folder>/<caller>/.<server>.work/<name>/    marks it as the server's, and holds its drafts

Only what is marked is ever removed, so the folder may hold other people's files too.
"""

import contextlib
import io
import itertools
import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ...common.errors import ToolError
from ...contract.settings import ExportSettings
from ...system.environment import Environment
from ...system.threads import run_blocking
from .names import folder_name

T = TypeVar("T")
_MOST_FILES_PER_CALLER = 1000
_BLOCK_BYTES = 2_000_000
_CLEAN_UP = "Remove files that are no longer needed with the clean-up tool, or tell the user."


async def on_disk(work: Callable[[], T]) -> T:
    try:
        return await run_blocking(work)
    except OSError as error:
        message = f"The export folder cannot be used: {error}. Tell the user."
        raise ToolError("unavailable", message) from error


def _listed(folder: Path) -> list[Path]:
    """`glob` would fail if another caller's clean-up removed the folder as it looks."""
    try:
        return list(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


@dataclass(frozen=True)
class Entry:
    drafts: Path

    @property
    def name(self) -> str:
        return self.drafts.name

    @property
    def file(self) -> Path:
        return self.drafts.parents[1] / self.name

    def create(self) -> bool:
        """False if the name is taken. Of several processes, one succeeds."""
        if os.path.lexists(self.file):
            return False
        self.drafts.parent.mkdir(parents=True, exist_ok=True)
        if len(list(self.drafts.parent.iterdir())) >= _MOST_FILES_PER_CALLER:
            raise ToolError("busy", f"This caller has {_MOST_FILES_PER_CALLER} files. {_CLEAN_UP}")
        try:
            self.drafts.mkdir()
        except FileExistsError:
            return False
        return True

    def drafts_of(self, job_id: str) -> list[Path]:
        return [path for path in _listed(self.drafts) if path.name.startswith(f"{job_id}.")]

    def stats(self) -> list[os.stat_result]:
        found = []
        for path in (self.file, *_listed(self.drafts)):
            with contextlib.suppress(FileNotFoundError):
                found.append(path.lstat())
        return found

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)
        self.abandon()

    def abandon(self) -> None:
        """Removes the drafts. A file of this name is then no longer the server's."""
        shutil.rmtree(self.drafts, ignore_errors=True)

    def described(self) -> dict[str, Any]:
        return {"file": self.name, "path": str(self.file), "bytes": self.file.stat().st_size}


class ExportFolder:
    def __init__(
        self,
        server: str,
        options: ExportSettings,
        start: Path,
        default: Path,
        environment: Environment,
    ) -> None:
        """`start` is what a relative folder starts from."""
        self._options = options
        self._work_folder = f".{server}.work"
        self._start = start
        self._default = default
        self._environment = environment

    def entry(self, user: str, name: str) -> Entry:
        return Entry(self._root() / folder_name(user) / self._work_folder / name)

    def entries(self, user: str | None = None) -> Iterator[Entry]:
        """A caller's, or everyone's."""
        callers = "*" if user is None else folder_name(user)
        return map(Entry, list(self._root().glob(f"{callers}/{self._work_folder}/*")))

    def create_beside(self, user: str, name: str) -> Entry:
        """Under the name, or with a number added: no file is ever replaced."""
        stem, suffix = Path(name).stem, Path(name).suffix
        names = itertools.chain([name], (f"{stem}-{n}{suffix}" for n in itertools.count(2)))
        return next(entry for each in names if (entry := self.entry(user, each)).create())

    def append(self, draft: Path, offset: int, data: bytes) -> int:
        """Writes at a known place, so that doing it twice does no harm. Returns the new end."""
        self.check_room(len(data))
        with draft.open("r+b") as file:
            file.seek(offset)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        return offset + len(data)

    def append_block(self, draft: Path, offset: int, pieces: Iterator[bytes]) -> tuple[int, bool]:
        """Writes a few megabytes of the pieces. Returns the new end, and whether any may remain."""
        block = io.BytesIO()
        for piece in pieces:
            block.write(piece)
            if block.tell() >= _BLOCK_BYTES:
                break
        return self.append(draft, offset, block.getvalue()), block.tell() >= _BLOCK_BYTES

    def check_room(self, size: int) -> None:
        most = self._options.max_megabytes
        used = sum(stat.st_size for entry in self.entries() for stat in entry.stats())
        if used + size > most * 1_000_000:
            raise ToolError("busy", f"The export folder is limited to {most:g} MB. {_CLEAN_UP}")

    def remove_expired(self) -> None:
        oldest = time.time() - self._options.ttl
        for entry in self.entries():
            with contextlib.suppress(OSError):  # Open in Excel, or just removed by another process.
                if max(stat.st_mtime for stat in (entry.drafts.stat(), *entry.stats())) < oldest:
                    entry.remove()

    def _root(self) -> Path:
        folder = self._environment.expand(self._options.folder or "")
        return (self._start / Path(folder).expanduser()).resolve() if folder else self._default
