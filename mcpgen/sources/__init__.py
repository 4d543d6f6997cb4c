"""Spec readers, one package for each kind, and the cache of what they read."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..cache import Cache
from ..diagnostics import Diagnostic, Diagnostics
from ..model import Spec
from .context import SourceContext
from .kinds import kind_of

# No cacheable reader looks at these, so tuning them does not read the spec again.
_APPLIED_LATER = {"tools", "include", "exclude", "limits", "breaker"}


@dataclass(frozen=True)
class _CachedSpec:
    spec: Spec
    findings: list[Diagnostic]
    digests: list[bytes | None]


def load_spec(context: SourceContext, cache: Cache | None = None) -> Spec:
    kind = kind_of(context.config)
    if cache is None or not kind.is_cacheable:
        return kind.load(context)
    options = context.config.model_dump_json(exclude=_APPLIED_LATER)
    key = (
        "spec",
        context.name,
        str(Path.cwd()),
        str(context.spec_path),
        options,
        str(context.merges),
    )
    cached: _CachedSpec | None = cache.get(*key)
    if cached and cached.digests == _digests(cached.spec.inputs):
        context.diagnostics.add(*cached.findings)
        return cached.spec
    started, own = time.time(), Diagnostics()
    try:
        spec = kind.load(replace(context, diagnostics=own))
        own.raise_errors()
    finally:
        findings = own.warnings_and_notes
        context.diagnostics.add(*findings)
    digests = _digests(spec.inputs)
    # A finding at an overlay's line would go stale, and so would a file saved meanwhile.
    in_spec = all(each.location and each.location.file in spec.inputs for each in findings)
    if in_spec and all(path.stat().st_mtime < started for path in spec.inputs):
        cache.put(_CachedSpec(spec, findings, digests), *key)
    return spec


def _digests(paths: Iterable[Path]) -> list[bytes | None]:
    return [
        hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None for path in paths
    ]
