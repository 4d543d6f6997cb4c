"""Fetches one source's spec into a scratch folder, as `init` would save it."""

import re
from dataclasses import replace
from pathlib import Path

from ...config import SourceConfig
from ...config.origin import Origin
from ...diagnostics import Diagnostic, Diagnostics, InputError, unusable
from ...model import Source
from ...overlay.loading import LoadedOverlay
from ...runtime.common.errors import ToolError
from ...runtime.common.sql.address import resolve_address, url_dialect
from ...runtime.contract.sources import Tls
from ...sources.kinds import kind_of
from ...sources.sql.sqlite_files import is_database
from ..init.downloading import Download
from ..init.starting_point import InitOptions
from .access import Variables, spec_request
from .saved_files import links_of, refuse_foreign_files

# The advice of `init` names its flags. Here the same things are keys of the overlay.
_ADVICE = {
    "--token": "set the source's credentials, or give `origin` its own `headers`",
    "--allow-origin": "if you trust it, add it to `allow_origins` under `origin`",
    "--schema": "check `origin` and its `schemas`, and the account's rights",
    "--ca|--cert|--legacy-tls": "check the source's `tls`",
    "MCPGEN_SPEC_PASSWORD": "check `origin`, and the variables that it names",
    "name the spec itself": "check `origin`, and any credentials that it needs",
    "name a spec's encoding": "name it as `encoding` under `origin`",
}


def fetch(overlay: LoadedOverlay, source: Source, origin: Origin, scratch: Path) -> Path:
    """Gives the main file, which has the saved one's name."""
    saved = (overlay.folder / source.config.spec_file).resolve()
    fetched = scratch / saved.name
    try:
        variables = Variables(overlay.config.name)
        is_schema = bool(url_dialect(variables.expand(origin.url)))
        _refuse_unfit(source.config, saved, is_schema)
        if is_schema:
            fetched.write_bytes(_schema(source.config, origin, variables, overlay.folder).encode())
        else:
            _download(source, origin, variables, overlay.folder, fetched)
    except InputError as error:
        place = overlay.locate("sources", source.name, "origin")
        findings = (
            replace(each, severity="error", location=place, fix=_advice(each))
            for each in error.findings
        )
        raise InputError(*findings) from None
    return fetched


def _advice(finding: Diagnostic) -> str:
    return next((new for old, new in _ADVICE.items() if re.search(old, finding.fix)), finding.fix)


def _refuse_unfit(config: SourceConfig, saved: Path, is_schema: bool) -> None:
    if is_database(saved):
        message = f"{saved} is a database, whose rows a refresh would destroy"
        raise unusable("bad-origin", message, fix="remove `origin`: each build reads this file")
    if is_schema and not config.sql:
        message = f"a database cannot be the origin of {saved.name}"
        raise unusable("bad-origin", message, fix="name the spec's URL")
    if config.encoding not in (None, "utf-8") and (is_schema or kind_of(config).has_links):
        message = f"the spec would be saved as UTF-8, and read as {config.encoding}"
        fix = f"convert {saved.name} to UTF-8, and move `encoding` under `origin`"
        raise unusable("bad-origin", message, fix=fix)


def _schema(config: SourceConfig, origin: Origin, variables: Variables, folder: Path) -> str:
    from ..init.database import database_script

    try:
        address = resolve_address(origin.url, {}, variables.expand)
    except ToolError:
        fix = "write one such as postgresql://user:${PASSWORD}@host:5432/database"
        raise unusable("bad-url", "the database URL cannot be read", fix=fix) from None
    if config.dialect not in (None, address.dialect):
        message = f"the origin is {address.dialect}, and the source's dialect is {config.dialect}"
        raise unusable("bad-origin", message, fix="correct one of them")
    if address.dialect == "sqlite":
        address = replace(address, database=str(folder / (address.database or "")))
    return database_script(address, origin.schemas)


def _download(
    source: Source, origin: Origin, variables: Variables, folder: Path, fetched: Path
) -> None:
    config, kind = source.config, kind_of(source.config)
    request = spec_request(source, origin, variables)
    options = InitOptions(
        spec=str(request.url),
        headers=[f"{name}: {value}" for name, value in request.headers.items()],
        tls=_tls(config, variables, folder),
        origins=origin.allow_origins,
        encoding=origin.encoding,
    )
    download = Download(options, fetched.parent, Diagnostics())
    saved = (folder / config.spec_file).resolve()
    links = links_of(saved, kind)
    try:
        found = download.run(fetched.name, request.key_parameter).kind
        if found.name != kind.name:
            message = f"the answer is no {kind.name} spec"
            raise unusable("unknown-kind", message, fix="name the spec itself")
        # Only a link that the saved spec does without may stay unfetched.
        unfetched = set(map(download.without_path_secrets, links))
        if missed := [why for link, why in download.missed.items() if link not in unfetched]:
            raise InputError(*missed[0])
    except InputError as error:
        raise InputError(*(_without(request.key_parameter, e) for e in error.findings)) from None
    refuse_foreign_files(fetched, saved, links)


def _without(parameter: str | None, finding: Diagnostic) -> Diagnostic:
    if not parameter:
        return finding
    pair = rf"(?<=[?&]){re.escape(parameter)}=[^&\s]*"
    return replace(finding, message=re.sub(pair, "...", finding.message))


def _tls(config: SourceConfig, variables: Variables, folder: Path) -> Tls:
    if not (tls := config.tls):
        return Tls()

    def file(path: str | None) -> str | None:
        return str(folder / variables.expand(path)) if path else None

    password = tls.password and variables.expand(tls.password)
    return tls.as_record(
        Tls, ca=file(tls.ca), cert=file(tls.cert), key=file(tls.key), password=password
    )
