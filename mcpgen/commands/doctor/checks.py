"""Checks what a host relies on, in the order in which a start needs it."""

import json
import os
import subprocess
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from dotenv import dotenv_values
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...building.clients.hosts import HOSTS
from ...building.clients.merging import registered_entry
from ...building.clients.variables import spec_schemes
from ...building.output import digest, read_lock
from ...diagnostics import Location, unusable
from ...documents import read_text
from ...folder import ServerFolder, reading_generated
from ...phrases import listed
from ...runtime.common.places import env_file
from ...runtime.common.variables import variables_in
from ...runtime.common.web.schemes import needed_variables, optional_variables
from ...runtime.contract.access import Access
from ...runtime.contract.names import ROLE_VARIABLE
from ...runtime.contract.settings import Settings
from .start import Finding, Launch, check_start, explain_crash

_OLDEST_PYTHON = [3, 11]
_INVENTORY = (
    "import json, sys, importlib.metadata as m;"
    "print(json.dumps([sys.version_info[:3],"
    " [(d.metadata['Name'] or '', d.version) for d in m.distributions()]]))"
)


def registered_launch(server: ServerFolder, client: str, config: Path | None) -> Launch:
    """The command as it stands in the host's own file."""
    if not (host := HOSTS.get(client)):
        raise unusable("unknown-client", f"{client} has no file", fix="leave out --client")
    path = host.config_file(config)
    entry = registered_entry(read_text(path) if path.exists() else "", host, server.name, path)
    args, env = entry.get("args"), entry.get("env") or {}
    starts_it = isinstance(args, list) and any(
        Path(str(arg)).is_absolute() and Path(str(arg)).resolve() == server.script.resolve()
        for arg in args
    )
    if not (starts_it and isinstance(args, list) and isinstance(env, dict)):
        message = f"it has no entry {server.name} that starts {server.script}"
        fix = f"run `mcpgen register {server.path} --client {client} --write`"
        raise unusable("not-registered", message, Location(path), fix)
    texts = {name: str(value) for name, value in env.items()}
    return Launch(str(entry.get("command")), list(map(str, args)), texts)


def examine(server: ServerFolder, launch: Launch) -> Iterator[Finding]:
    yield from _check_variables(server, launch)
    # Some hosts do pass the shell's variables, and the warning above covers those that do not.
    from_shell = {
        name: value
        for name, value in os.environ.items()
        if name in server.settings.variables or name.startswith("MCPGEN_")
    }
    launch = replace(launch, env={**from_shell, **launch.env})
    for finding in (_check_files(server), _check_packages(server, launch)):
        yield finding
        if finding.status == "failed":
            return
    yield (start := check_start(server, launch))
    if start.status == "ok":
        yield from _check_upstreams(server, launch)


def _check_variables(server: ServerFolder, launch: Launch) -> Iterator[Finding]:
    """Values are never shown."""
    settings, path = server.settings, env_file(server.name)
    if folder := launch.env.get("MCPGEN_CONFIG_DIR"):
        path = Path(folder) / path.name
    try:
        stored = dotenv_values(path, interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        yield Finding("failed", "variables", f"cannot read {path}: {error}", "save it as UTF-8")
        return
    wanted = settings.variables | ({ROLE_VARIABLE: None} if settings.roles else {})
    access = settings.access or Access()
    fix = f"set it in {path}"
    spare = _spare_variables(settings, {**os.environ, **stored, **launch.env})
    for name, default in wanted.items():
        if launch.env.get(name):
            yield Finding("ok", name, "set in the host's entry")
        elif stored.get(name):
            yield Finding("ok", name, f"set in {path}")
        elif os.environ.get(name):
            yield Finding("warning", name, "set in this shell, which desktop hosts do not see", fix)
        elif default is not None:
            yield Finding("ok", name, "not set, so its default applies")
        elif name in spare:
            yield Finding("ok", name, "not set; the source has another credential")
        elif name in access.credentials:
            yield Finding("warning", name, "not set; over HTTP each caller gives their own", fix)
        elif name in variables_in(access):
            yield Finding("warning", name, "not set; only --http needs it", fix)
        else:
            yield Finding("failed", name, "not set", fix)


def _spare_variables(settings: Settings, values: Mapping[str, str | None]) -> set[str]:
    """Those of the security schemes of each source that has the variables for one of them."""
    spare: set[str] = set()
    for schemes in spec_schemes(settings):
        if any(all(map(values.get, needed_variables(auth))) for auth in schemes.values()):
            spare |= optional_variables(schemes)
    return spare


def _check_files(server: ServerFolder) -> Finding:
    owned = read_lock(server.path).files
    if missing := [name for name in owned if not (server.path / name).is_file()]:
        return Finding("failed", "files", f"missing: {listed(missing)}", "build the server again")
    if edited := [n for n in owned if digest((server.path / n).read_bytes()) != owned[n]]:
        fix = "move the change to the overlay or hooks.py, then build again with --force"
        return Finding("warning", "files", f"edited since the build: {listed(edited)}", fix)
    return Finding("ok", "files", "as the build wrote them")


def _check_packages(server: ServerFolder, launch: Launch) -> Finding:
    other_python = "name Python 3.11 or later with --python, and register the server with it"
    try:
        version, distributions = json.loads(launch.run("-c", _INVENTORY).stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "it does not answer as Python 3"
        return Finding("failed", "python", f"cannot run {launch.command}: {cause}", other_python)
    python = f"Python {'.'.join(map(str, version))} at {launch.command}"
    if version < _OLDEST_PYTHON:
        return Finding("failed", "python", f"{python} is too old", other_python)
    # Of two copies of a package, the one found first is imported.
    installed = {canonicalize_name(name): number for name, number in reversed(distributions)}
    lacking = {}
    for wanted in _requirements(server):
        found = installed.get(canonicalize_name(wanted.name))
        is_needed = not wanted.marker or wanted.marker.evaluate()
        if is_needed and not (found and wanted.specifier.contains(found, prereleases=True)):
            lacking[str(wanted)] = f"{wanted} (it has {found})" if found else wanted.name
    if lacking:
        message = f"{python} lacks {', '.join(lacking.values())}"
        return Finding("failed", "packages", message, launch.install(*lacking))
    return Finding("ok", "packages", f"{python} has all that the server needs")


def _requirements(server: ServerFolder) -> list[Requirement]:
    path = server.path / "pyproject.toml"
    with reading_generated(path):
        return list(map(Requirement, tomllib.loads(read_text(path))["project"]["dependencies"]))


def _check_upstreams(server: ServerFolder, launch: Launch) -> Iterator[Finding]:
    try:
        done = launch.run(*launch.args, "check", "--json")
    except subprocess.TimeoutExpired as error:
        yield Finding("failed", "sources", f"no answer in {error.timeout:.0f} seconds")
        return
    # Whatever hooks.py prints may stand around the report.
    reports = [line for line in done.stdout.splitlines() if line.startswith('[{"subject"')]
    if not reports:
        yield explain_crash("sources", done.stderr, server, launch)
        return
    for result in json.loads(reports[-1]):
        yield Finding(result["status"], result["subject"], result["message"])
