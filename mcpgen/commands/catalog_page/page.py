"""Writes one JSON file and one page that needs no server."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...building.render.encoders import json_file
from ...building.render.templating import render_text
from ...diagnostics import Location, unusable
from ...documents import read_bytes
from ...folder import ServerFolder, servers_in
from .entries import catalog_of
from .texts import chinese_words, markdown_html

# Each file, and the mark by which an earlier one is known to be ours.
_MARKS = {
    "index.html": b'name="generator" content="mcpgen"',
    "catalog.json": b'"generator": "mcpgen"',
}


def write_catalog(paths: Sequence[Path], folder: Path, title: str) -> dict[str, Any]:
    catalog = catalog_of(_servers(paths))
    script = render_text("catalog.js.jinja")
    page = render_text(
        "catalog.html.jinja",
        title=title,
        servers=catalog["servers"],
        markdown_html=markdown_html,
        chinese_words=chinese_words,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    for name, mark in _MARKS.items():
        if (folder / name).exists() and mark not in read_bytes(folder / name):
            message, fix = "`mcpgen catalog` did not write this", "name another folder with -o"
            raise unusable("file-exists", message, Location(folder / name), fix)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "index.html").write_bytes(page.encode())
        (folder / "catalog.json").write_bytes(json_file(catalog, depth=6))
    except OSError as error:
        message, fix = f"cannot write: {error.strerror}", "check the folder's path and permissions"
        raise unusable("cannot-write", message, Location(folder), fix) from error
    return catalog


def _servers(paths: Sequence[Path]) -> list[ServerFolder]:
    found: dict[str, ServerFolder] = {}
    for path in paths:
        for name, server in servers_in(path).items():
            if not found.setdefault(name, server).path.samefile(server.path):
                message = f"{found[name].path} is also named {name}"
                raise unusable("name-clash", message, Location(server.path), "leave one out")
    return list(found.values())
