"""From the user's files to a model, and from the model to files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..cache import Cache
from ..diagnostics import Diagnostics, InputError, Location, unusable
from ..folder import ServerFolder
from ..model import Server, Source
from ..naming import server_name_for
from ..overlay.applying import apply_overlay, prefix_of
from ..overlay.loading import LoadedOverlay, load_overlay, validated
from ..overlay.matching import is_selected
from ..overlay.reporting import Reporter
from ..runtime.common.caller_variables import misplaced_credentials
from ..runtime.common.field_names import MaskedNames
from ..sources import load_spec
from ..sources.context import SourceContext
from ..sources.credentials import warn_of_unsent_credentials
from ..sources.detect import detect_kind
from .clients import client_files
from .output import LOCK, Lock, Output, digest, read_lock
from .render import render
from .render.templating import blackened


@dataclass(frozen=True)
class Build:
    server: Server
    output: Output
    variables: dict[str, str | None]
    """Each that the server reads, with its default."""


def find_inputs(paths: Sequence[Path]) -> Iterator[Path]:
    """Each named file, and the overlays in each named folder."""
    for path in paths:
        if not path.exists():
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
    if kind != "overlay":
        name = name or server_name_for(path)
        return validated({"name": name, "sources": {name: {kind: path.name, **address}}}, path)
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


def load_server(
    overlay: LoadedOverlay,
    diagnostics: Diagnostics,
    *,
    lenient: bool = False,
    pins: Mapping[str, str] | None = None,
    cache: Cache | None = None,
    proposing: bool = False,
) -> Server:
    """With `proposing`, each tool has the risk that `init` would state for it."""
    reporter = Reporter(overlay, diagnostics, lenient)
    sources = []
    for name in overlay.config.sources:
        try:
            sources.append(_load_source(name, reporter, cache))
        except InputError as error:
            diagnostics.add(*error.findings)
    diagnostics.raise_errors()
    if proposing:
        sources = [_with_proposed_risks(source) for source in sources]
    server = apply_overlay(sources, reporter, pins or {})
    diagnostics.raise_errors()
    return server


def _with_proposed_risks(source: Source) -> Source:
    operations = tuple(
        replace(operation, guess=operation.proposal) if operation.proposal else operation
        for operation in source.spec.operations
    )
    return replace(source, spec=replace(source.spec, operations=operations))


def _load_source(name: str, reporter: Reporter, cache: Cache | None) -> Source:
    overlay = reporter.overlay
    config, mask = overlay.config.sources[name], overlay.config.mask
    context = SourceContext(
        name=name,
        config=config,
        folder=overlay.folder,
        diagnostics=reporter.diagnostics,
        locate=partial(overlay.locate, "sources", name),
        masks_field=MaskedNames(mask.fields, mask.reveal).covers,
        masks_text=bool(mask.patterns),
        selects=partial(is_selected, config),
        lenient=reporter.lenient,
    )
    if not context.spec_path.is_file():
        is_url = "://" in config.spec_file
        fix = (
            "a build uses no network: save it with `mcpgen init URL`"
            if is_url
            else "paths start at the overlay's folder"
        )
        message = f"there is no file {config.spec_file if is_url else context.spec_path}"
        raise unusable("missing-file", message, context.locate(config.kind), fix)
    warn_of_unsent_credentials(context)
    return Source(name=name, config=config, spec=load_spec(context, cache))


def plan_build(
    overlay: LoadedOverlay,
    root: Path,
    diagnostics: Diagnostics,
    show: Callable[[str], None],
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

    def format_python(path: str, code: str) -> str:
        show(f"Rendering {server.name}: {path}")
        if (formatted := cache.get("black", code)) is None:
            cache.put(formatted := blackened(code), "black", code)
        return str(formatted)

    rendered = render(server, folder, format_python)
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
    return Build(server, output, rendered.settings["variables"])


def _previous_lock(folder: Path, *, force: bool) -> Lock:
    try:
        return read_lock(folder)
    except InputError:
        if force:
            return Lock()
        raise
