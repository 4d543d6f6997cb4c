"""Finds the overlays that a command is given, or makes one for a bare spec."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..diagnostics import Location, unusable
from ..naming import server_name_for
from ..overlay.loading import LoadedOverlay, load_overlay, validated
from ..sources.detect import detect_kind

# A path has lost the second slash. One letter would be a Windows drive.
_URL = re.compile(r"[A-Za-z][\w+]+:/")


def find_inputs(paths: Sequence[Path]) -> Iterator[Path]:
    """Each named file, and the overlays in each named folder."""
    for path in paths:
        if not path.exists():
            if _URL.match(path.as_posix()):
                # It is not repeated, since it may hold a password.
                fix = "save the spec with `mcpgen init URL`, and name the overlay that it writes"
                raise unusable("missing-file", "this command takes files, not a URL", fix=fix)
            fix = "name an overlay, a spec, or a folder of *.mcpgen.yaml files"
            raise unusable("missing-file", "there is no such file or folder", Location(path), fix)
        found = (
            sorted([*path.rglob("*.mcpgen.yaml"), *path.rglob("*.mcpgen.yml")])
            if path.is_dir()
            else [path]
        )
        if not found:
            fix = "name a spec itself, or write an overlay with `mcpgen init SPEC`"
            raise unusable("no-overlay", "the folder holds no *.mcpgen.yaml", Location(path), fix)
        yield from found


def open_input(path: Path, *, name: str | None = None, url: str | None = None) -> LoadedOverlay:
    """An overlay as written, or the one that a bare spec implies."""
    kind = detect_kind(path)
    address = {"url": url} if url else {}
    if kind:
        name = name or server_name_for(path)
        return validated({"name": name, "sources": {name: {kind.name: path.name, **address}}}, path)
    overrides = {"name": name} if name else {}
    overlay = load_overlay(path, overrides)
    if not url:
        return overlay
    if len(overlay.config.sources) > 1:
        message = "--url cannot tell which of the overlay's sources it is for"
        raise unusable(
            "ambiguous-url", message, overlay.locate("sources"), "set `url` on the source"
        )
    return load_overlay(
        path, {**overrides, "sources": dict.fromkeys(overlay.config.sources, address)}
    )
