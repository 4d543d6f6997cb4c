"""What a kind of spec gives to `build`, `init` and `diff`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any

from ...changes.change import BuiltSource, Change
from ...model import Operation, Source, Spec
from ...runtime.contract.sources import SourceSettings
from ..context import SourceContext

SaveLinked = Callable[[str, str], str]
"""Takes a link as written and a suffix to fall back on, and gives the saved file's name."""


class Evidence(IntEnum):
    """How surely a file is of one kind."""

    NONE = 0
    WEAK = 1
    KEYWORD = 2
    FIRST_BYTES = 3


class SourceKind(ABC):
    """A method imports the reader when it needs it: some take longer to import than a build."""

    name: str
    """The overlay's key for the spec's file."""
    settings_type: type[SourceSettings]
    backend_package: str
    """Under runtime/backends/."""
    is_web: bool
    """Whether it is called over HTTP, and so may need credentials, TLS options and paging."""
    is_cacheable: bool
    """Whether its reader ignores the overlay's `tools`, `include`, `exclude` and `mask`."""
    has_links: bool = False
    """Whether a spec can refer to further files, which `init` then follows with `relink`."""

    @abstractmethod
    def recognise(self, text: str, suffix: str) -> Evidence: ...

    @abstractmethod
    def load(self, context: SourceContext) -> Spec: ...

    @abstractmethod
    def settings(self, source: Source) -> SourceSettings:
        """The source's entry in settings.json."""

    def overlay_values(self, operation: Operation) -> object:
        """The part of a binding that the overlay wrote. Elsewhere in it, `${...}` is just text."""
        return None

    def proposed_keys(self, spec: Spec) -> dict[str, Any]:
        """What `init` adds to the source in a first overlay."""
        return {}

    @abstractmethod
    def download_name(self, content: bytes) -> str:
        """The name under which `init` saves a spec."""

    def relink(self, path: Path, encoding: str | None, save_linked: SaveLinked) -> None:
        """Points a downloaded file's links at saved files, and leaves it in UTF-8."""
        raise NotImplementedError

    def title(self, path: Path) -> str:
        """What a downloaded spec calls its service."""
        return ""

    def relative_address(self, path: Path) -> str | None:
        """The service's address from that of a downloaded spec, if the spec has no whole one."""
        return None

    @abstractmethod
    def compare(self, old: BuiltSource, new: BuiltSource) -> Iterator[Change]:
        """What `diff` finds in what only this kind has. `old` may be of another kind."""
