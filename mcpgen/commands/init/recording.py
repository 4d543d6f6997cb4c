"""A starting point from a HAR file, a Postman collection or curl commands."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from ...diagnostics import Diagnostics, Location
from ...naming import server_name, server_name_for
from ...sources.kinds import KINDS
from ...sources.recordings.converting import convert, read_recording
from ...sources.recordings.formats import Format
from ..web import web_address
from .addresses import variable
from .starting_point import InitOptions, StartingPoint


def from_recording(
    options: InitOptions, kind: Format, scratch: Path, diagnostics: Diagnostics
) -> StartingPoint:
    path = Path(options.spec)
    recording = read_recording(path, kind, options.encoding, options.environment, diagnostics)
    stem = re.sub(r"(?i)postman|collection", "", path.stem)
    name = options.name or server_name(stem) or server_name_for(path)
    url = str(web_address(options.url)) if options.url and "${" not in options.url else None
    converted = convert(recording, name, url, Location(path), diagnostics)
    spec = scratch / f"{name}.openapi.yaml"
    # Through JSON, which joins surrogate pairs and leaves YAML no shared objects to alias.
    document = json.loads(json.dumps(converted.document))
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
    spec.write_bytes(text.encode())
    keys: dict[str, Any] = {} if converted.has_address else {"url": variable(name, "url")}
    if converted.headers:
        keys["headers"] = {
            header: value or variable(name, header) for header, value in converted.headers.items()
        }
    return StartingPoint(
        name=name,
        kind=KINDS["openapi"],
        spec=spec,
        saved={spec: f"the spec made from {path}"},
        saves_beside_overlay=True,
        keys=keys,
        paging=converted.paging,
        summary=converted.summary,
    )
