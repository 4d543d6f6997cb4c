"""Reports what a source's overlay names and its spec does not have."""

from collections.abc import Sequence

from ..diagnostics import did_you_mean
from ..model import Source
from .matching import MatchedOperation, fits_glob, known_keys, selector_matches, shared_keys
from .reporting import Reporter


def report_unmatched(
    source: Source, operations: Sequence[MatchedOperation], reporter: Reporter
) -> None:
    config, spec = source.config, source.spec
    known = known_keys(spec.operations)

    def report_unknown(shown: str, *keys: str | int) -> None:
        tables = {operation.table or "" for operation in spec.operations}
        fix = did_you_mean(shown, sorted(known | tables), "remove it, or correct it")
        message = f"{shown!r} matches no operation of {config.spec_file}"
        reporter.not_in_spec("unknown-operation", message, fix, *keys)

    for key, keys in shared_keys(spec.operations, config).items():
        message = f"{key!r} names several operations: {', '.join(keys)}"
        reporter.error("ambiguous-operation", message, "use one of those", "tools", key)
    used = {entry.key for each in operations for entry in each.entries}
    for key in (key for key in config.tools if key not in used):
        if skipped := next((each for each in spec.skipped if fits_glob(key, [each.key])), None):
            message = f"{skipped.key} is skipped: {skipped.reason}"
            reporter.warn("skipped-operation", message, "remove its entry", "tools", key)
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
