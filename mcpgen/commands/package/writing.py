"""Writes the packages, and never over a server or an edited file."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...building.output import LOCK, Lock, Output, digest, read_lock, refuse_edits, write
from ...diagnostics import Diagnostics, InputError, Location, unusable
from ...folder import ServerFolder
from ...runtime.contract.catalog import CATALOG_FILE
from .bundle import bundle_of
from .container import container_files
from .contents import contents_of
from .options import Options


@dataclass(frozen=True)
class Packaged:
    bundle: Path | None
    container: Path | None
    image: str | None


def write_packages(
    server: ServerFolder, folder: Path, options: Options, diagnostics: Diagnostics
) -> Packaged:
    contents = contents_of(server, options, diagnostics)
    bundle = folder / f"{server.name}.mcpb" if options.only != "container" else None
    container = folder / f"{server.name}-container" if options.only != "desktop" else None
    outputs, image = [], None
    if container:
        files, image = container_files(server, contents, options, diagnostics)
        outputs.append(_owned(container, files, force=options.force))
    if bundle:
        local = {bundle.name: bundle_of(server, contents, options)}
        outputs.append(Output(folder=folder, files={}, starters={}, local=local, previous=Lock()))
    for output in outputs:
        write(output)
    return Packaged(bundle, container, image)


def _owned(folder: Path, files: dict[str, bytes], *, force: bool) -> Output:
    if (folder / CATALOG_FILE).exists():
        message, fix = "a generated server stands here", "name another folder with -o"
        raise unusable("file-exists", message, Location(folder), fix)
    lock = Lock(files={name: digest(data) for name, data in sorted(files.items())})
    output = Output(
        folder=folder,
        files=files | {LOCK: lock.to_bytes()},
        starters={},
        local={},
        previous=read_lock(folder),
    )
    if not force:
        try:
            refuse_edits(output)
        except InputError as error:
            fix = "keep your changes in a patch or a copy, or overwrite them with --force"
            raise InputError(*(replace(found, fix=fix) for found in error.findings)) from None
    return output
