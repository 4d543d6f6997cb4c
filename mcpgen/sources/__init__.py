"""Spec readers. Each package has `load(context) -> Spec`."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ..cache import Cache
from ..diagnostics import Diagnostics
from ..model import Spec
from .context import SourceContext
from .risk import proposed_risk

# The overlay stage applies these, and only the SQL reader looks at them as well.
_APPLIED_LATER = {"tools", "include", "exclude", "limits", "breaker"}


def load_spec(context: SourceContext, cache: Cache | None = None) -> Spec:
    if cache is None or context.config.kind == "sql":
        return _read(context)
    options = context.config.model_dump_json(exclude=_APPLIED_LATER)
    key = ("spec", context.name, str(Path.cwd()), str(context.spec_path), options)
    if kept := cache.get(*key):
        spec: Spec = kept[0]
        warnings, digests = kept[1:]
        if digests == _digests(spec.inputs):
            context.diagnostics.add(*warnings)
            return spec
    started, own = time.time(), Diagnostics()
    try:
        spec = _read(replace(context, diagnostics=own))
        own.raise_errors()
    finally:
        context.diagnostics.add(*own.warnings_and_notes)
    digests = _digests(spec.inputs)
    # A warning at an overlay's line would go stale, and so would a file saved meanwhile.
    in_spec = all(
        warning.location and warning.location.file in spec.inputs
        for warning in own.warnings_and_notes
    )
    if in_spec and all(path.stat().st_mtime < started for path in spec.inputs):
        cache.put((spec, own.warnings_and_notes, digests), *key)
    return spec


def _read(context: SourceContext) -> Spec:
    # Imported on demand: sqlglot alone takes longer to import than a small build.
    spec: Spec = import_module(f".{context.config.kind}", __name__).load(context)
    if spec.kind == "sql":
        return spec
    operations = tuple(replace(each, proposal=proposed_risk(each)) for each in spec.operations)
    return replace(spec, operations=operations)


def _digests(paths: Iterable[Path]) -> list[bytes | None]:
    return [
        hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None for path in paths
    ]
