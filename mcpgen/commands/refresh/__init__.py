"""`mcpgen refresh`: fetches saved specs again, and works out what that does to the tools."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...building.inputs import find_inputs, open_input
from ...building.output import Lock, write
from ...building.planning import Build, plan_build
from ...cache import Cache
from ...diagnostics import Diagnostic, Diagnostics, InputError, Location, unusable
from ...overlay.loading import LoadedOverlay
from ..diff.acceptance import Report, make_report
from .fetching import fetch
from .saved_files import changed_files, replace_all

__all__ = ["Refresh", "plan_refresh", "replace_all"]


@dataclass(frozen=True)
class Refresh:
    files: dict[Path, bytes]
    """Those that differ from the saved ones."""
    report: Report
    findings: list[Diagnostic]
    """What a build will say that it does not say now. An error stops that build."""
    without_origin: list[str]
    """The sources that were not fetched, as `server.source`."""


def plan_refresh(paths: Sequence[Path], root: Path, show: Callable[[str], None]) -> Refresh:
    """Writes nothing outside a scratch folder. `root` has the locks with the pinned tool names."""
    inputs = {path.resolve(): path for path in find_inputs(paths)}
    overlays = [open_input(path) for path in inputs.values()]
    if not any(each.origin for overlay in overlays for each in overlay.config.sources.values()):
        fix = "give a source `origin:`, the URL of its spec or database"
        raise unusable("no-origin", "no source says where its spec came from", fix=fix)
    with tempfile.TemporaryDirectory(prefix="mcpgen-refresh-") as name:
        scratch, known = Path(name), Diagnostics()
        olds = [(overlay, _plan(overlay, root, known, lenient=True)) for overlay in overlays]
        fetched = _fetch_all(olds, scratch, show)
        changed = {saved: changed_files(new, saved) for saved, new in fetched.items()}
        findings = []
        for side in ("old", "new"):
            (scratch / side).mkdir()
        for overlay, old in olds:
            if any(changed.get(saved) for saved in _specs(overlay).values()):
                show(f"Comparing {overlay.path}")
                new, said = _plan_fetched(overlay, root, fetched)
                findings += said
                for side, build in (("old", old), ("new", new)):
                    folder = scratch / side / overlay.config.name
                    write(replace(build.output, folder=folder, previous=Lock()))
        if any(changed.values()):
            report = make_report(scratch / "old", scratch / "new", None)
        else:
            report = Report({}, [])
    old_news = {(each.code, each.message) for each in known.warnings_and_notes}
    return Refresh(
        files={path: data for files in changed.values() for path, data in files.items()},
        report=report,
        findings=[
            each
            for each in dict.fromkeys(findings)
            if each.severity == "error" or (each.code, each.message) not in old_news
        ],
        without_origin=[
            f"{overlay.config.name}.{source}"
            for overlay in overlays
            for source, saved in _specs(overlay).items()
            if saved not in fetched
        ],
    )


def _specs(overlay: LoadedOverlay) -> dict[str, Path]:
    sources = overlay.config.sources.items()
    return {name: (overlay.folder / config.spec_file).resolve() for name, config in sources}


def _plan(overlay: LoadedOverlay, root: Path, diagnostics: Diagnostics, *, lenient: bool) -> Build:
    cache = Cache(enabled=False)
    return plan_build(overlay, root, diagnostics, lenient=lenient, force=False, cache=cache)


def _fetch_all(
    olds: Sequence[tuple[LoadedOverlay, Build]], scratch: Path, show: Callable[[str], None]
) -> dict[Path, Path]:
    """The fetched main file for each saved one. Sources that share a spec fetch it once."""
    fetched: dict[Path, Path] = {}
    files: dict[Path, bytes] = {}
    failures = Diagnostics()
    for overlay, build in olds:
        for source in build.server.sources:
            saved = _specs(overlay)[source.name]
            if not source.config.origin or saved in fetched:
                continue
            show(f"Fetching {overlay.config.name}.{source.name}")
            folder = Path(tempfile.mkdtemp(dir=scratch))
            try:
                fetched[saved] = fetch(overlay, source, source.config.origin, folder)
            except InputError as error:
                failures.add(*error.findings)
                continue
            for path, data in changed_files(fetched[saved], saved).items():
                if files.setdefault(path, data) != data:
                    message, fix = "two specs have a file of this name", "give each its own folder"
                    failures.error("file-exists", message, Location(path), fix)
    failures.raise_errors()
    return fetched


def _plan_fetched(
    overlay: LoadedOverlay, root: Path, fetched: Mapping[Path, Path]
) -> tuple[Build, list[Diagnostic]]:
    """The server that the fetched specs make, and what a build will say of them."""
    sources, spellings = dict(overlay.config.sources), {}
    for name, saved in _specs(overlay).items():
        if saved in fetched:
            config = sources[name]
            sources[name] = config.model_copy(update={config.kind: str(fetched[saved])})
            spellings[str(fetched[saved])] = config.spec_file
    trial = replace(overlay, config=overlay.config.model_copy(update={"sources": sources}))
    folders = {new.parent: saved.parent for saved, new in fetched.items()}

    def as_saved(finding: Diagnostic) -> Diagnostic:
        message, place = finding.message, finding.location
        for scratch_path, written in spellings.items():
            message = message.replace(scratch_path, written)
        if place and (folder := folders.get(place.file.parent)):
            place = Location(folder / f"{place.file.name} (as fetched)", place.line)
        return replace(finding, message=message, location=place)

    said, errors = Diagnostics(), tuple[Diagnostic, ...]()
    try:
        build = _plan(trial, root, said, lenient=False)
    except InputError as strict:
        errors = strict.findings
        try:
            build = _plan(trial, root, Diagnostics(), lenient=True)
        except InputError as error:
            raise InputError(*map(as_saved, error.findings)) from None
    return build, [as_saved(each) for each in (*said.warnings_and_notes, *errors)]
