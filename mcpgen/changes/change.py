"""A change between two builds, and how much it matters."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..runtime.contract.access import Approvers, OAuth, StaticToken
from ..runtime.contract.catalog import ToolEntry
from ..runtime.contract.details import PagingParameter
from ..runtime.contract.sources import SourceSettings

Severity = Literal["breaking", "loosening", "note"]
_KINDS: dict[Severity, str] = {
    "breaking": """
        server-removed server-renamed listing-changed tool-removed tool-renamed argument-removed
        argument-required argument-narrowed result-changed column-removed roles-narrowed
        scope-required access-narrowed variable-required reading-removed merge-dropped
    """,
    "loosening": """
        write-exposed tool-exposed risk-lowered policy-loosened checklist-dropped mask-dropped
        roles-widened scope-dropped access-removed access-widened argument-exposed
        fixed-value-changed column-exposed filter-changed query-changed limit-loosened
        tls-loosened field-uncovered
    """,
    "note": """
        server-added tool-added operation-changed description-changed risk-raised policy-tightened
        argument-added argument-optional argument-widened column-added mask-added limit-tightened
        setting-changed field-added
    """,
}
SEVERITY_OF = {kind: severity for severity, kinds in _KINDS.items() for kind in kinds.split()}
ID_FORM = re.compile(r"[\w-]+:[a-z-]+:[\w.-]+:[0-9a-f]{8}")
# Ids were first made from JSON that held these fields even at their defaults. No other field counts
# while it has its default, so a new one changes no id. Never edit this.
_ALWAYS_HASHED: dict[type, str] = {
    StaticToken: "roles claims",
    OAuth: "audience jwks_url scopes roles client_id client_secret",
    Approvers: "users roles",
    PagingParameter: "number",
}


@dataclass(frozen=True)
class BuiltSource:
    """One source of a generated server."""

    name: str
    settings: SourceSettings
    folder: Path
    tools: tuple[ToolEntry, ...]
    """Those that are offered."""


@dataclass(frozen=True)
class Change:
    kind: str
    subject: str
    """A tool, source, table or setting."""
    message: str
    facts: Any = None
    """What tells it from other changes of its kind and subject. It is hashed and never shown."""
    server: str = ""

    @property
    def severity(self) -> Severity:
        return SEVERITY_OF[self.kind]

    @property
    def id(self) -> str:
        """Accept files hold these, so wording is no part of one, and the recipe must not change."""
        facts = json.dumps([self.subject, self.facts], sort_keys=True, default=_hashed).encode()
        subject = re.sub(r"[^\w.-]+", "_", self.subject)
        return f"{self.server}:{self.kind}:{subject}:{hashlib.sha256(facts).hexdigest()[:8]}"


def _hashed(record: msgspec.Struct) -> dict[str, Any]:
    names = [*msgspec.to_builtins(record), *_ALWAYS_HASHED.get(type(record), "").split()]
    return {name: getattr(record, name) for name in names}


def is_identical(one: Any, other: Any) -> bool:
    """To Python 0 equals false, but not to a schema or a service."""
    return bool(one == other) and _canonical(one) == _canonical(other)


def _canonical(value: Any) -> bytes:
    return msgspec.json.encode(value, order="sorted")
