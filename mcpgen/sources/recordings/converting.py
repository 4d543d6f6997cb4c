"""Reads a recording, and describes the service that it shows."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...diagnostics import Diagnostics, Location, unusable
from ...documents import load_document, read_text
from .calls import Recording, split_address
from .credentials import credentials_of, handshake_of
from .document import DocumentWriter
from .formats import Format
from .formats.curl import read_curl
from .formats.har import read_har
from .formats.postman import read_postman
from .headers import constant_headers
from .paging import SeenPaging, seen_paging
from .privacy import PrivateValues
from .routes import routes_of
from .selection import Selection, select

_ORIGINS_NAMED = 5


@dataclass(frozen=True)
class Converted:
    document: dict[str, Any]
    has_address: bool
    headers: dict[str, str | None]
    """Those that every call sends. None stands for a value that is not written."""
    paging: dict[str, SeenPaging]
    """By operation, such as `GET /orders`."""
    summary: str


def read_recording(
    path: Path,
    kind: Format,
    encoding: str | None,
    environment: Path | None,
    diagnostics: Diagnostics,
) -> Recording:
    if kind == "a Postman environment":
        fix = "name the collection, and this file with --environment"
        raise unusable("bad-recording", f"this is {kind}", Location(path, 1), fix)
    if kind == "curl commands":
        return read_curl(read_text(path, encoding), path)
    document = load_document(path, encoding)
    if kind == "a HAR file":
        return read_har(document)
    values = load_document(environment, encoding) if environment else None
    return read_postman(document, values, diagnostics)


def convert(
    recording: Recording, name: str, url: str | None, location: Location, diagnostics: Diagnostics
) -> Converted:
    selection = select(recording, split_address(url) if url else None)
    calls = selection.calls
    if not calls:
        left_out = _counted(selection.left_out)
        fix = "record while the page loads its data; a site that sends only HTML has no API to wrap"
        raise unusable("no-calls", f"the file holds no call to a service.{left_out}", location, fix)
    _warn(selection, recording, location, diagnostics)
    private = PrivateValues(recording)
    routes, headers = routes_of(calls, private), constant_headers(calls)
    address = None if set("{$") & set(selection.origin) else selection.origin
    document = DocumentWriter(private, headers).document(recording.title or name, address, routes)
    paging = {
        f"{route.method} {route.path}": seen
        for route in routes
        if (seen := seen_paging(route.calls, private))
    }
    doubtful = Counter({"field names that look like values": private.refused_names})
    left_out = _counted(selection.left_out + doubtful)
    summary = f"Calls to {selection.origin}: {len(calls)}.{left_out}"
    return Converted(document, bool(address), headers, paging, summary)


def _counted(left_out: Counter[str]) -> str:
    counts = "; ".join(f"{reason}: {count}" for reason, count in left_out.most_common())
    return f" Left out: {counts}." if counts else ""


def _warn(
    selection: Selection, recording: Recording, location: Location, diagnostics: Diagnostics
) -> None:
    if others := selection.other_origins[:_ORIGINS_NAMED]:
        message = f"calls to other hosts are left out, such as {', '.join(others)}"
        diagnostics.note("other-hosts", message, location, "to wrap one, name it with --url")
    if handshake := next(filter(None, map(handshake_of, selection.calls)), None):
        message = f"the calls sign in by {handshake}, which OpenAPI's schemes do not cover"
        fix = "give the source `auth` in the overlay, or sign requests in hooks.py"
        diagnostics.warn("unusable-security", message, location, fix)
    elif not (recording.is_curated or any(map(credentials_of, selection.calls))):
        message = "no call carries a credential; Chrome leaves them out of a sanitized HAR file"
        fix = "if the service needs one, export with sensitive data, or add `auth` to the overlay"
        diagnostics.note("no-credentials", message, location, fix)
