"""Which of a source's overlay entries apply to which operation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ..config import SourceConfig, ToolConfig
from ..config.source import Selector
from ..model import Operation
from ..runtime.contract.base import RISKS, Risk


@dataclass(frozen=True)
class Entry:
    key: str
    config: ToolConfig
    exact: bool


@dataclass(frozen=True)
class MatchedOperation:
    """An operation with the overlay's entries for it."""

    operation: Operation
    entries: list[Entry]
    config: ToolConfig
    """The entries, merged."""

    @property
    def risk(self) -> Risk:
        return self.config.risk or self.operation.guess.risk

    def origin(self, key: str) -> tuple[str, str, str]:
        """Where the overlay gives this key of the tool."""
        entry = next(entry for entry in self.entries[::-1] if key in entry.config.model_fields_set)
        return "tools", entry.key, key


def is_glob(key: str) -> bool:
    return any(mark in key for mark in "*?[")


def fits_glob(glob: str, texts: Iterable[str | None]) -> bool:
    folded = glob.casefold()
    candidates = (text.casefold() for text in texts if text is not None)
    return any(text == folded or fnmatchcase(text, folded) for text in candidates)


def keys_of(operation: Operation) -> tuple[str, ...]:
    return (operation.key, *operation.aliases)


def known_keys(operations: Iterable[Operation]) -> frozenset[str]:
    return frozenset(key for operation in operations for key in keys_of(operation))


def match(
    operation: Operation, config: SourceConfig, known: frozenset[str] = frozenset()
) -> MatchedOperation:
    entries = entries_for(operation, config, known)
    return MatchedOperation(operation, entries, _combined(operation, entries))


def entries_for(
    operation: Operation, config: SourceConfig, known: frozenset[str] = frozenset()
) -> list[Entry]:
    """Globs in their order, then exact keys. A key in `known` is never read in another case."""
    keys = keys_of(operation)
    folded = {key.casefold() for key in keys}
    entries = []
    for key, tool in config.tools.items():
        exact = key in keys or (key not in known and key.casefold() in folded)
        if exact or (key not in known and is_glob(key) and fits_glob(key, keys)):
            entries.append(Entry(key, tool, exact))
    return sorted(entries, key=lambda entry: entry.exact)


def shared_keys(operations: Sequence[Operation], config: SourceConfig) -> dict[str, list[str]]:
    """Each repeated operationId whose entry sets a risk or policy, with the operations it names."""
    known = known_keys(operations)
    named: dict[str, list[str]] = {}
    for operation in operations:
        for entry in entries_for(operation, config, known) if operation.method else ():
            if entry.exact and (entry.config.risk or entry.config.policy):
                named.setdefault(entry.key, []).append(operation.key)
    return {key: keys for key, keys in named.items() if len(keys) > 1}


def _combined(operation: Operation, entries: Sequence[Entry]) -> ToolConfig:
    data: dict[str, Any] = {}
    for entry in entries:
        own = entry.config.model_dump(exclude_unset=True)
        if not entry.exact:
            if operation.opt_in and own.get("enabled"):
                del own["enabled"]
            if _lowers_named_risk(operation, own.get("risk")):
                del own["risk"]
        for name, param in own.get("params", {}).items():
            own["params"][name] = data.get("params", {}).get(name, {}) | param
        for key in ("limits", "params"):
            if key in own:
                own[key] = data.get(key, {}) | own[key]
        data |= own
    return ToolConfig.model_validate(data)


def _lowers_named_risk(operation: Operation, risk: Risk | None) -> bool:
    guess = operation.guess
    # A SQL write cannot be anything else, whatever a glob says.
    certain = guess.raised_by_name or operation.opt_in
    return certain and risk is not None and RISKS.index(risk) < RISKS.index(guess.risk)


def selector_matches(selector: str | Selector, operation: Operation, risk: Risk) -> bool:
    if isinstance(selector, str):
        return fits_glob(selector, (*keys_of(operation), operation.table))
    texts = {
        "operation": keys_of(operation),
        "tag": operation.tags or (operation.group,),
        "path": (operation.path,),
        "method": (operation.method,),
        "table": (operation.table,),
        "risk": (risk,),
    }
    wanted = selector.model_dump(exclude_none=True)
    return all(fits_glob(glob, texts[key]) for key, glob in wanted.items())


def deselection(operation: Operation, risk: Risk, config: SourceConfig) -> str | None:
    """Why `include` or `exclude` leaves an operation out, if either does."""
    if any(selector_matches(selector, operation, risk) for selector in config.exclude):
        return "excluded"
    # Whichever tables are included, they still need describing.
    if not config.include or operation.request.kind == "DescribeTables":
        return None
    included = any(selector_matches(selector, operation, risk) for selector in config.include)
    return None if included else "not included"


def is_selected(config: SourceConfig, operation: Operation) -> bool:
    matched = match(operation, config)
    return matched.config.enabled is not False and not deselection(operation, matched.risk, config)
