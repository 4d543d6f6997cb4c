"""Which of a source's overlay entries apply to which operation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ..config import SourceConfig, ToolConfig
from ..config.source import Selector
from ..model import Operation
from ..runtime.contract.base import RISKS, Risk

_MAX_GLOB_CHARS = 2000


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
    if len(glob) > _MAX_GLOB_CHARS:  # Translating one takes quadratic time.
        return folded in candidates
    return any(text == folded or fnmatchcase(text, folded) for text in candidates)


def keys_of(operation: Operation) -> tuple[str, ...]:
    return (operation.key, *operation.aliases)


def known_keys(operations: Iterable[Operation]) -> frozenset[str]:
    return frozenset(key for operation in operations for key in keys_of(operation))


class Matcher:
    """`init` writes an entry for each operation, so they are looked up rather than searched."""

    def __init__(self, config: SourceConfig, known: frozenset[str] = frozenset()) -> None:
        """A key in `known` is never read as a glob or in another letter case."""
        self._config = config
        self._known = known
        self._globs = [key for key in config.tools if key not in known and is_glob(key)]
        self._by_folded_key: dict[str, list[tuple[int, str]]] = {}
        for position, key in enumerate(config.tools):
            self._by_folded_key.setdefault(key.casefold(), []).append((position, key))

    def entries(self, operation: Operation) -> list[Entry]:
        """Globs in their order, then exact keys."""
        keys, tools = keys_of(operation), self._config.tools
        alike = {each for key in keys for each in self._by_folded_key.get(key.casefold(), ())}
        exact = [key for _, key in sorted(alike) if key in keys or key not in self._known]
        globs = [key for key in self._globs if key not in exact and fits_glob(key, keys)]
        return [Entry(key, tools[key], key in exact) for key in (*globs, *exact)]

    def match(self, operation: Operation) -> MatchedOperation:
        entries = self.entries(operation)
        return MatchedOperation(operation, entries, _combined(operation, entries))

    def selects(self, operation: Operation) -> bool:
        matched = self.match(operation)
        is_enabled = matched.config.enabled is not False
        return is_enabled and not deselection(operation, matched.risk, self._config)


def entries_for(
    operation: Operation, config: SourceConfig, known: frozenset[str] = frozenset()
) -> list[Entry]:
    return Matcher(config, known).entries(operation)


def shared_keys(operations: Sequence[Operation], config: SourceConfig) -> dict[str, list[str]]:
    """Each repeated operationId whose entry sets a risk or policy, with the operations it names."""
    matcher = Matcher(config, known_keys(operations))
    named: dict[str, list[str]] = {}
    for operation in operations:
        for entry in matcher.entries(operation) if operation.method else ():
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
