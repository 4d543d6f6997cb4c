"""What `init` is told, and what it learns of a spec before it writes an overlay."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...documents import relative_path
from ...runtime.contract.sources import Tls
from ...sources.kinds.base import SourceKind
from ...sources.recordings.paging import SeenPaging


@dataclass(frozen=True, kw_only=True)
class InitOptions:
    spec: str = field(repr=False)
    output: Path | None = None
    name: str | None = None
    url: str | None = field(default=None, repr=False)
    encoding: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    headers: Sequence[str] = field(default=(), repr=False)
    tls: Tls = field(default_factory=Tls, repr=False)
    login: bool = False
    origins: Sequence[str] = ()
    schemas: Sequence[str] = ()
    environment: Path | None = None

    @property
    def folder(self) -> Path:
        return self.output.parent if self.output else Path("specs")

    def from_overlay(self, path: Path) -> str:
        return relative_path(path, self.folder)


@dataclass(frozen=True, kw_only=True)
class StartingPoint:
    name: str
    kind: SourceKind
    spec: Path
    """The user's own file, or the main one in the scratch folder."""
    saved: dict[Path, str] = field(default_factory=dict)
    """Each file in the scratch folder that is to be kept, with where it came from."""
    saves_beside_overlay: bool = False
    """Otherwise those files go into a folder named after the server."""
    keys: dict[str, Any] = field(default_factory=dict)
    """What the source needs in the overlay beside its spec."""
    credentials: dict[str, Any] = field(default_factory=dict)
    """The `auth` and `headers` that the download took, naming variables."""
    address: str | None = None
    """Where it was downloaded from."""
    paging: dict[str, SeenPaging] = field(default_factory=dict)
    """What a recording shows of each operation's pages."""
    summary: str | None = None
    """What was used of a recording, and what was left out."""


@dataclass(frozen=True)
class RoutineEntry:
    """A stored procedure or function, as a key of `queries` and its value."""

    name: str
    query: dict[str, Any] | None
    obstacle: str | None = None
    """Why it has no query."""
