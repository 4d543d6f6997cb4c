"""Findings placed at an overlay's lines."""

from dataclasses import dataclass, replace

from ..diagnostics import Diagnostics
from .loading import LoadedOverlay


@dataclass(frozen=True)
class Reporter:
    overlay: LoadedOverlay
    diagnostics: Diagnostics
    lenient: bool
    keys: tuple[str, ...] = ()

    def under(self, *keys: str) -> "Reporter":
        return replace(self, keys=(*self.keys, *keys))

    def error(self, code: str, message: str, fix: str, *keys: str | int) -> None:
        self.diagnostics.error(code, message, self.overlay.locate(*self.keys, *keys), fix)

    def warn(self, code: str, message: str, fix: str, *keys: str | int) -> None:
        self.diagnostics.warn(code, message, self.overlay.locate(*self.keys, *keys), fix)

    def not_in_spec(self, code: str, message: str, fix: str, *keys: str | int) -> None:
        """For an entry that names something the spec lacks, which `--lenient` lets pass."""
        (self.warn if self.lenient else self.error)(code, message, fix, *keys)
