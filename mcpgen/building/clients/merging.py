"""Puts a server's entry into the text of a host's configuration, and changes nothing else."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from ...diagnostics import InputError, Location, unusable
from . import jsonc, toml
from .hosts import Entry, Host

_LOCAL_KEYS = {"command", "args", "env", "env_vars", "envFile", "cwd"}
_REMOTE_KEYS = {"url", "headers", "bearer_token_env_var", "http_headers", "env_http_headers"}
_TRANSPORT_KEYS = {"type", "transportType"}
_TIMEOUTS = ("timeout", "startup_timeout_sec", "tool_timeout_sec")
_REMOVED = object()


def registered_entry(text: str, host: Host, name: str, path: Path) -> Entry:
    """Empty if there is none."""
    try:
        found = (toml if host.suffix == ".toml" else jsonc).loads(text)
    except (ValueError, RecursionError) as error:
        location = Location(path, getattr(error, "lineno", None))
        raise _refusal(f"cannot read it as {host.suffix[1:].upper()}: {error}", location) from error
    servers = _section(_section(found, "the file", path).get(host.root), host.root, path)
    return _section(servers.get(name), f"{host.root}.{name}", path)


def merged_text(text: str, host: Host, name: str, entry: Entry, path: Path) -> str:
    combined = _combined(registered_entry(text, host, name, path), entry, path)
    editor = toml if host.suffix == ".toml" else jsonc
    found = editor.loads(text) or {}
    wanted = {**found, host.root: {**(found.get(host.root) or {}), name: combined}}
    try:
        for keys, value in _edits(found, wanted, ()):
            text = editor.remove(text, keys) if value is _REMOVED else editor.put(text, keys, value)
        is_faithful = not list(_edits(editor.loads(text), wanted, ()))
    except (ValueError, TOMLKitError):
        is_faithful = False
    if not is_faithful:
        raise _refusal("its layout cannot be kept while the entry is added", Location(path))
    return text


def _refusal(message: str, location: Location) -> InputError:
    fix = "nothing was changed; correct the file, or run without --write and paste the snippet"
    return unusable("bad-client-config", message, location, fix)


def _section(value: Any, name: str, path: Path) -> Entry:
    if not isinstance(value, dict | None):
        raise _refusal(f"{name} should hold keys and values", Location(path))
    return value or {}


def _combined(theirs: Entry, ours: Entry, path: Path) -> Entry:
    """The user's own keys and values stay, apart from those meant for another transport or host."""
    if theirs and _place(theirs) != _place(ours):
        outdated = _TRANSPORT_KEYS | (_REMOTE_KEYS if "url" in theirs else _LOCAL_KEYS)
        theirs = {key: value for key, value in theirs.items() if key not in outdated}
    entry = theirs | ours
    for key in ours.keys() & theirs.keys():
        if key in ("env", "headers"):
            entry[key] = ours[key] | _section(theirs[key], key, path)
        elif key == "env_vars" and isinstance(theirs[key], list):
            entry[key] = theirs[key] + [name for name in ours[key] if name not in theirs[key]]
        elif key in _TIMEOUTS and isinstance(theirs[key], int | float):
            entry[key] = max(theirs[key], ours[key])
        elif key == "tools":
            # An approval ends when its tool stops being a read. A stricter choice stays.
            entry[key] = ours[key] | {
                tool: options
                for tool, options in _section(theirs[key], key, path).items()
                if _section(options, tool, path).get("approval_mode") != "approve"
            }
    return entry


def _place(entry: Entry) -> list[str] | None:
    """The scheme, host and port of a remote server. Its headers must go to no other."""
    return re.split(r"/+|[?#]", str(entry["url"]).lower())[:2] if "url" in entry else None


def _edits(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The smallest changes, so that comments inside the entry stay too."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        if old != new and repr(old) != repr(new):  # NaN differs from itself.
            yield path, new
        return
    for key, value in new.items():
        yield from _edits(old.get(key, _REMOVED), value, (*path, key))
    yield from (((*path, key), _REMOVED) for key in old if key not in new)
