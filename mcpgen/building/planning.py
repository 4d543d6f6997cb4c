"""Works out every file of one server's folder, before any is written."""

from dataclasses import dataclass
from pathlib import Path

from ..cache import Cache
from ..diagnostics import Diagnostics, InputError
from ..folder import ServerFolder
from ..model import Server
from ..overlay.applying import prefix_of
from ..overlay.loading import LoadedOverlay
from ..runtime.common.caller_variables import misplaced_credentials
from .assembling import load_server
from .clients.snippets import client_files
from .output import LOCK, Lock, Output, digest, read_lock
from .render import render


@dataclass(frozen=True)
class Build:
    server: Server
    output: Output
    variables: dict[str, str | None]
    """Each that the server reads, with its default."""


def plan_build(
    overlay: LoadedOverlay,
    root: Path,
    diagnostics: Diagnostics,
    *,
    lenient: bool,
    force: bool,
    cache: Cache,
) -> Build:
    """Renders everything, and writes nothing."""
    folder = root / overlay.config.name
    previous = _previous_lock(folder, force=force)
    same_prefix = previous.prefix == prefix_of(overlay.config.name, overlay.config.prefix)
    server = load_server(
        overlay,
        diagnostics,
        lenient=lenient,
        pins=previous.names if same_prefix else {},
        cache=cache,
    )
    rendered = render(server, folder)
    for problem in misplaced_credentials(rendered.settings):
        fix = "use the variable only there, or take it out of `credentials`"
        diagnostics.error("bad-credential", problem, overlay.locate("access", "credentials"), fix)
    diagnostics.raise_errors()
    digests = {name: digest(data) for name, data in sorted(rendered.files.items())}
    lock = Lock(prefix=server.prefix, names=server.pins, files=digests)
    output = Output(
        folder=folder,
        files={**rendered.files, LOCK: lock.to_bytes()},
        starters=rendered.starters,
        local=client_files(ServerFolder(folder.absolute(), rendered.catalog, rendered.settings)),
        previous=previous,
    )
    return Build(server, output, rendered.settings.variables)


def _previous_lock(folder: Path, *, force: bool) -> Lock:
    try:
        return read_lock(folder)
    except InputError:
        if force:
            return Lock()
        raise
