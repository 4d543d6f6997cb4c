"""`mcpgen init`: from a file, a URL or a live database to a first overlay."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from ...building.assembling import load_server
from ...diagnostics import Diagnostic, Diagnostics, InputError, Location, unusable
from ...model import Server, Spec
from ...naming import server_name_for
from ...overlay.loading import validated
from ...runtime.common.sql.address import url_dialect
from ...runtime.common.variables import variables_in
from ...runtime.common.web.schemes import place_of
from ...runtime.common.web.urls import origin
from ...sources.detect import detect_kind, detect_recording
from ..schema import overlay_schema
from ..web import tls_context, web_address
from .addresses import stated_url, variable
from .login import session_auth, windows_auth
from .masks import proposed_masks
from .overlay_text import SCHEMA_FILE, overlay_text
from .starting_point import InitOptions, RoutineEntry, StartingPoint

__all__ = ["InitOptions", "Started", "initialise"]

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,23}")
_ADDRESS = re.compile(r"\w\w:|[@?]|\w=")


@dataclass(frozen=True)
class Started:
    server: Server
    overlay: Path
    spec: Path | None
    """The main file that was saved, if any was."""
    masks: list[str]
    routines: int
    """How many stored procedures and functions the overlay lists."""
    variables: dict[str, str | None]
    """Those that the server reads, with their defaults."""
    unused_login: str | None
    """The operation with which `--login` would have the server sign in."""
    summary: str | None
    """What was used of a recording, and what was left out."""


def initialise(options: InitOptions, diagnostics: Diagnostics) -> Started:
    """Writes nothing until the spec is known to load."""
    options = _checked(options)
    with tempfile.TemporaryDirectory(prefix="mcpgen-") as scratch:
        start = _starting_point(options, Path(scratch), diagnostics)
        overlay = options.output or options.folder / f"{start.name}.mcpgen.yaml"
        folder = options.folder if start.saves_beside_overlay else options.folder / start.name
        kept = {path: folder / path.name for path in start.saved}
        _refuse_existing(overlay, *kept.values())
        keys = dict(start.keys)
        if options.url:
            keys["url"] = stated_url(start.name, start.kind, options.url, options.from_overlay)
        with _naming_origins(start.saved):
            routines: list[RoutineEntry] = []
            if not start.kind.is_web:
                from .entries import sql_entries

                entries = sql_entries(start, keys)
                keys, routines = keys | entries.keys, entries.routines
            server = _trial(start, keys)
            spec = server.sources[0].spec
            login = session_auth(start.name, spec)
            if start.kind.is_web:
                service = options.url or ("" if "url" in keys else spec.url)
                keys |= _credentials(start, spec, service) | _tls(start.name, options)
            if options.login:
                keys["auth"] = login or _refuse_login()
            elif "auth" not in keys and (windows := windows_auth(start, spec)):
                keys["auth"] = windows
            if any(keys.get(key) != start.keys.get(key) for key in ("auth", "headers", "tls")):
                server = _trial(start, keys)
                spec = server.sources[0].spec
        files = {target: path.read_bytes() for path, target in kept.items()}
    keys = {start.kind.name: options.from_overlay(kept.get(start.spec, start.spec)), **keys}
    keys |= start.kind.proposed_keys(spec)
    if start.address and "url" not in keys:
        _warn_of_another_host(start.address, spec.url or "", diagnostics)
    masks = proposed_masks(spec)
    if not (options.folder / SCHEMA_FILE).exists():
        files[options.folder / SCHEMA_FILE] = overlay_schema().encode()
    text = overlay_text(server, keys, masks, routines, start.paging)
    _write({**files, overlay: text.encode()})
    # Under `tables` stand the schema's comments, in which `${...}` is just text.
    unread = {"tables": None, "origin": None}
    named = variables_in([{"url": spec.url, "auth": spec.auth} | keys | unread])
    unused_login = login["login"] if login and not options.login else None
    return Started(
        server,
        overlay,
        kept.get(start.spec),
        masks,
        len(routines),
        named,
        unused_login,
        start.summary,
    )


def _checked(options: InitOptions) -> InitOptions:
    if options.name and not _NAME.fullmatch(options.name):
        fix = "use up to 24 ASCII letters, digits, _ and -"
        raise unusable("bad-value", f"{options.name!r} cannot name a server", fix=fix)
    if options.encoding:
        source = {"sql": "-", "encoding": options.encoding}
        validated({"name": "name", "sources": {"source": source}}, Path("--encoding"))
    if (options.tls.key or options.tls.password) and not options.tls.cert:
        raise unusable("bad-value", "a key needs its certificate", fix="name it with --cert")
    if options.tls.ca or options.tls.cert:
        tls_context(options.tls)
    if not options.output:
        return options
    _refuse_existing(options.output)
    if not options.output.suffix:
        fix = f"name the overlay's file, such as {options.output / 'NAME.mcpgen.yaml'}"
        raise unusable("bad-value", "-o takes a file, not a folder", fix=fix)
    stem = options.output.name.removesuffix(".yaml").removesuffix(".yml")
    is_named = stem.endswith(".mcpgen") and _NAME.fullmatch(stem := stem.removesuffix(".mcpgen"))
    return replace(options, name=options.name or (stem if is_named else None))


def _starting_point(options: InitOptions, scratch: Path, diagnostics: Diagnostics) -> StartingPoint:
    # Path.is_file raises on a name too long for a file, as a connection string may be.
    is_file = os.path.isfile(options.spec)  # noqa: PTH113
    recorded = detect_recording(Path(options.spec)) if is_file else None
    if options.environment and recorded != "a Postman collection":
        raise unusable(
            "bad-value", "--environment goes with a Postman collection", fix="leave it out"
        )
    if recorded:
        from .recording import from_recording

        return from_recording(options, recorded, scratch, diagnostics)
    if url_dialect(options.spec):
        from .database import from_database

        return from_database(options, scratch)
    if options.spec.lower().startswith(("http://", "https://")):
        from .downloading import Download

        download = Download(options, scratch, diagnostics)
        with _naming_origins(download.saved):
            return download.run()
    path = Path(options.spec)
    if _ADDRESS.search(options.spec) and not os.path.exists(path):  # noqa: PTH110
        # It may hold a password, so it is not repeated.
        fix = (
            "start a spec's URL with http:// or https://, and a database's with postgresql://, "
            "mysql://, oracle://, mssql:// or sqlite:///, as in oracle://user@host:1521/service"
        )
        raise unusable("bad-url", "SPEC is neither a file nor a URL that mcpgen reads", fix=fix)
    kind = detect_kind(path)
    if kind is None:
        raise unusable("unknown-kind", "this is an overlay already", Location(path), "build it")
    keys = {"encoding": options.encoding} if options.encoding else {}
    return StartingPoint(
        name=options.name or server_name_for(path), kind=kind, spec=path, keys=keys
    )


def _trial(start: StartingPoint, keys: dict[str, Any]) -> Server:
    """Its warnings are left for the build, which can point at the saved files."""
    source = {start.kind.name: start.spec.name, **keys}
    data = {"name": start.name, "sources": {start.name: source}}
    return load_server(validated(data, start.spec), Diagnostics(), proposing=True)


def _warn_of_another_host(address: str, service: str, diagnostics: Diagnostics) -> None:
    """A test system's spec often names production, and one behind a proxy an inner host."""
    if service.startswith(("http://", "https://")) and not _is_same_origin(address, service):
        message = (
            f"calls will go to {service.partition('?')[0].rpartition('@')[2]}, which the spec names"
        )
        fix = "if that is wrong, set the source's `url` in the overlay"
        diagnostics.warn("other-address", message, fix=fix)


def _is_same_origin(one: str, other: str) -> bool:
    try:
        return origin(web_address(one)) == origin(web_address(other))
    except InputError:
        return False


def _credentials(start: StartingPoint, spec: Spec, service: str | None) -> dict[str, Any]:
    """What opened the spec goes to the service only if both are in the same place."""
    if service and start.address and not _is_same_origin(service, start.address):
        return {}
    # What the spec's own security sends has a variable already.
    schemes = (spec.auth or {}).values()
    sent = {place.name.lower() for place in map(place_of, schemes) if place.kind == "header"}
    headers = start.credentials.get("headers", {})
    keys = {
        "auth": None if schemes else start.credentials.get("auth"),
        "headers": {name: value for name, value in headers.items() if name.lower() not in sent},
    }
    return {key: value for key, value in keys.items() if value}


def _tls(name: str, options: InitOptions) -> dict[str, Any]:
    tls = options.tls
    files = {"ca": tls.ca, "cert": tls.cert, "key": tls.key}
    keys: dict[str, Any] = {
        key: options.from_overlay(Path(path)) for key, path in files.items() if path
    }
    if tls.password:
        keys["password"] = variable(name, "key_password")
    if tls.legacy:
        keys["legacy"] = True
    return {"tls": keys} if keys else {}


def _refuse_login() -> NoReturn:
    message = "--login needs exactly one REST operation that signs in by user name and password"
    fix = "leave it out, and give the source an `auth` of type session in the overlay"
    raise unusable("no-login", message, fix=fix)


@contextmanager
def _naming_origins(saved: dict[Path, str]) -> Iterator[None]:
    """A finding in a scratch file would name a path that is gone when the user reads it."""

    def moved(finding: Diagnostic) -> Diagnostic:
        fix = "name its encoding, as in --encoding gbk"
        finding = replace(finding, fix=fix) if finding.code == "bad-encoding" else finding
        if not finding.location or finding.location.file not in saved:
            return finding
        place = f"{saved[finding.location.file]}, line {finding.location.line or 1}"
        return replace(finding, location=None, message=f"{place}: {finding.message}")

    try:
        yield
    except InputError as error:
        raise InputError(*map(moved, error.findings)) from None


def _refuse_existing(*paths: Path) -> None:
    for path in paths:
        if path.exists() or path.is_symlink():
            fix = "move it away, or choose another place with -o or another name with --name"
            raise unusable("file-exists", "init never overwrites a file", Location(path), fix)


def _write(files: dict[Path, bytes]) -> None:
    written: list[Path] = []
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(content)
        except OSError as error:
            for each in written:
                each.unlink()
            message = f"cannot write the file: {error.strerror}"
            raise unusable("unwritable", message, Location(path), "use -o") from error
