"""`mcpgen build`: plans every server, then checks or writes them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..building.inputs import find_inputs, open_input
from ..building.output import refuse_edits, write
from ..building.planning import Build, plan_build
from ..cache import Cache
from ..diagnostics import Diagnostics, InputError, Location, unusable


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    paths: Sequence[Path]
    root: Path
    name: str | None = None
    url: str | None = None
    lenient: bool = False
    force: bool = False
    check: bool = False


def plan_all(
    options: BuildOptions, diagnostics: Diagnostics, show: Callable[[str], None]
) -> list[Build]:
    inputs = list({path.resolve(): path for path in find_inputs(options.paths)}.values())
    if len(inputs) > 1 and (options.name or options.url):
        message = "--name and --url apply to one spec, and several were found"
        raise unusable("ambiguous-option", message, fix="build one at a time, or write an overlay")
    cache = Cache(enabled=not (options.force or options.check))
    builds: list[Build] = []
    origins: dict[str, Path] = {}
    for path in inputs:
        show(f"Reading {path}")
        own = Diagnostics()
        try:
            overlay = open_input(path, name=options.name, url=options.url)
            if (first := origins.setdefault(overlay.config.name.lower(), path)) != path:
                message = f"{first} also makes a server named {overlay.config.name}"
                raise unusable("name-clash", message, overlay.locate("name"), "rename one")
            builds.append(
                plan_build(
                    overlay,
                    options.root,
                    own,
                    lenient=options.lenient,
                    force=options.force,
                    cache=cache,
                )
            )
        except InputError as error:
            diagnostics.add(*error.findings)
        except RecursionError:
            message = "its references or types nest too deeply to follow"
            diagnostics.error("too-deep", message, Location(path), "shorten the longest chain")
        diagnostics.add(*own.warnings_and_notes)
    diagnostics.raise_errors()
    return builds


def write_all(builds: Sequence[Build], *, force: bool) -> list[int]:
    """Gives the number of files changed in each."""
    if not force:
        for build in builds:
            refuse_edits(build.output)
    return [write(build.output) for build in builds]
