"""Files as bytes or text."""

import json
import os
from pathlib import Path

from ..diagnostics import InputError, Location, unusable
from ..runtime.common.values import MAX_NESTING

MAX_BYTES = 100 * 1024 * 1024


def most_growth(chars: int) -> int:
    """What repeats may add to a file. Later steps walk each, so it must not become a huge one."""
    return min(2_000_000 + 100 * chars, MAX_BYTES)


def too_large(location: Location) -> InputError:
    message = "the file holds more than 100 MB, counting what YAML aliases repeat"
    return unusable("too-large", message, location, "split it, or remove what is not needed")


def too_deep(location: Location) -> InputError:
    message = f"the file nests more than {MAX_NESTING} levels deep"
    return unusable("too-deep", message, location, "flatten it, or use references")


def is_file(path: Path) -> bool:
    """False also for a text that can name no file, on which `Path.is_file` raises."""
    return os.path.isfile(path)  # noqa: PTH113


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large(Location(path))
        return path.read_bytes()
    except (OSError, ValueError) as error:  # The second, for a NUL in the path.
        message = f"cannot read the file: {getattr(error, 'strerror', error)}"
        raise unusable("unreadable-file", message, Location(path), "check its path") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with `\\n` line ends and no byte order mark."""
    data = read_bytes(path)
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except UnicodeError as error:  # A few codecs name neither themselves nor the place.
        raise unusable(
            "bad-encoding",
            f"the file is not {getattr(error, 'encoding', encoding)} text",
            Location(path, data.count(b"\n", 0, getattr(error, "start", 0)) + 1),
            "save it as UTF-8, or name a spec's encoding on its source, such as `encoding: gbk`",
        ) from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def relative_path(path: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # On Windows, another drive.
        return path.resolve().as_posix()
