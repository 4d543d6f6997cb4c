"""Reports what a source's overlay names and its spec does not have."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ..config import ToolConfig
from ..diagnostics import did_you_mean
from ..documents import read_text
from ..model import Source
from .matching import MatchedOperation, fits_glob, known_keys, selector_matches, shared_keys
from .reporting import Reporter

# The comments with which `init` ends an entry's first line and the line of a risk that it proposes.
_LISTED = re.compile(r": +# (read|write|danger): ")
PROPOSED_RISK = re.compile(r"risk: (\w+) +# Proposed ")


def report_unmatched(
    source: Source, operations: Sequence[MatchedOperation], reporter: Reporter
) -> None:
    config, spec = source.config, source.spec
    known = known_keys(spec.operations)
    names = sorted(known | {operation.table or "" for operation in spec.operations})

    def report_unknown(shown: str, *keys: str | int) -> None:
        suggestions = reporter.diagnostics.suggestions
        fix = suggestions.did_you_mean(shown, names, "remove it, or correct it")
        message = f"{shown!r} matches no operation of {config.spec_file}"
        reporter.not_in_spec("unknown-operation", message, fix, *keys)

    @cache
    def lines_of(file: Path) -> list[str]:
        return read_text(file).split("\n")

    def line_at(*keys: str) -> str:
        place = reporter.overlay.locate(*reporter.keys, "tools", *keys)
        return lines_of(place.file)[place.line - 1] if place.line else ""

    for key, keys in shared_keys(spec.operations, config).items():
        message = f"{key!r} names several operations: {', '.join(keys)}"
        reporter.error("ambiguous-operation", message, "use one of those", "tools", key)
    used = {entry.key for each in operations for entry in each.entries}
    for key in (key for key in config.tools if key not in used):
        if skipped := next((each for each in spec.skipped if fits_glob(key, [each.key])), None):
            message = f"{skipped.key} is skipped: {skipped.reason}"
            reporter.warn("skipped-operation", message, "remove its entry", "tools", key)
        elif _is_as_init_wrote(config.tools[key], line_at(key), line_at(key, "risk")):
            message = f"{key!r} is no longer in {config.spec_file}"
            reporter.warn("dropped-operation", message, "remove its entry", "tools", key)
        else:
            report_unknown(key, "tools", key)
    for section, selectors in (("include", config.include), ("exclude", config.exclude)):
        for at, selector in enumerate(selectors):
            if any(selector_matches(selector, each.operation, each.risk) for each in operations):
                continue
            if not isinstance(selector, str):
                report_unknown(str(selector.model_dump(exclude_none=True)), section, at)
            elif not fits_glob(selector, (each.key for each in spec.skipped)):
                report_unknown(selector, section, at)
    for key in config.login_operations():
        if key not in known:
            fix = did_you_mean(key, known, "name an operation of the spec")
            reporter.error("unknown-operation", f"there is no operation {key!r}", fix, "auth")


def _is_as_init_wrote(entry: ToolConfig, first_line: str, risk_line: str) -> bool:
    """Any other entry may be misspelt, or may guard an operation that was only renamed."""
    listed, proposed = _LISTED.search(first_line), PROPOSED_RISK.search(risk_line)
    if not listed:
        return False
    from_init = {
        "paging": entry.paging and entry.paging.guessed,
        "risk": proposed and proposed[1] == listed[1],
    }
    return all(from_init.get(key) for key in entry.model_fields_set)
