"""Puts proposals into the overlay, once the result is known to build."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...building.planning import plan_build
from ...cache import Cache
from ...diagnostics import Diagnostics, InputError, Location, unusable
from ...documents import read_text
from ...documents.editing import EditedFile
from ...overlay.loading import LoadedOverlay, load_overlay
from ...runtime.common.paths import get_path
from .findings import Proposal


def write_proposals(overlay: LoadedOverlay, proposals: Sequence[Proposal]) -> None:
    path = overlay.path
    if read_text(path) != overlay.documents[0].text:
        message = "the overlay has changed since it was read, so nothing was written"
        raise unusable("changed-file", message, Location(path), "run the command again")
    edited = EditedFile.open(path)
    for proposal in proposals:
        value = proposal.value
        if isinstance(value, list):
            present = get_path(edited.data, proposal.keys) or []
            value = [*(present if isinstance(present, list) else [present]), *value]
        edited = edited.with_value(proposal.keys, value)
    try:
        _replace(path, edited.to_bytes())
    except OSError as error:
        message = f"cannot write the file: {error.strerror}"
        raise unusable("unwritable", message, Location(path), "check its permissions") from error


def _replace(path: Path, content: bytes) -> None:
    path.open("r+b").close()  # A rename would also replace a read-only file.
    # Beside the overlay, since its paths start there.
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=path.suffix, delete=False) as file:
        file.write(content)
    draft = Path(file.name)
    try:
        _check_builds(draft, path)
        shutil.copymode(path, draft)
        draft.replace(path.resolve())
    finally:
        draft.unlink(missing_ok=True)


def _check_builds(draft: Path, path: Path) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix="mcpgen-learn-") as root:
            cache = Cache(enabled=False)
            overlay = load_overlay(draft)
            plan_build(overlay, Path(root), Diagnostics(), lenient=False, force=False, cache=cache)
    except InputError as error:
        causes = "; ".join(finding.message for finding in error.findings)
        message = f"with the proposals it would not build, so nothing was written: {causes}"
        raise unusable("would-not-build", message, Location(path), "add them by hand") from error
