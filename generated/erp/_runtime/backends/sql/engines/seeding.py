"""Finds a SQLite source's file, and makes a seeded one once."""

import contextlib
import logging
import os
import sqlite3
import tempfile
import zlib
from pathlib import Path

from ....common.errors import ToolError
from ....contract.backends.sql import SEED_FILE
from ....model.source import Source

_log = logging.getLogger(__name__)


def database_file(name: str, source: Source) -> Path:
    seed = source.folder / SEED_FILE
    if seed.is_file() and not Path(name).is_absolute():
        path = source.state_folder / Path(name.strip(":") or "data.db").name
        _seed_once(path, seed.read_text(encoding="utf-8"))
        return path.absolute()
    path = Path(os.path.normpath((source.overlay_folder / name).absolute()))
    if not path.is_file():
        message = (
            f"The SQLite file {path} does not exist. Ask the user to correct the source's URL."
        )
        raise ToolError("not_configured", message)
    return path


def _seed_once(path: Path, script: str) -> None:
    mark = zlib.crc32(script.encode()) >> 1
    if path.exists():
        with contextlib.closing(sqlite3.connect(path)) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != mark:
                _log.warning("%s was made from an older script. Delete it to seed it anew.", path)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        with contextlib.closing(sqlite3.connect(draft)) as database:
            database.executescript(f"BEGIN;\n{script}PRAGMA application_id = {mark};\nCOMMIT;")
        # Unlike a rename, a link never replaces what another process has made and begun to use.
        with contextlib.suppress(FileExistsError):
            os.link(draft, path)
