"""What a spec reader is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..config import SourceConfig
from ..config.guards import Role
from ..diagnostics import Diagnostics, Location
from ..model import Operation


@dataclass(frozen=True, kw_only=True)
class SourceContext:
    name: str
    """The source's key in the overlay; for a bare spec, the server's name."""
    config: SourceConfig
    folder: Path
    """What the overlay's paths are relative to."""
    diagnostics: Diagnostics
    locate: Callable[..., Location]
    """The overlay's line for keys under this source: `locate("tables", "customers")`."""
    masks_field: Callable[[str], bool]
    """Whether results hide the value of a field with this name."""
    selects: Callable[[Operation], bool]
    """Whether `include` and `exclude` keep an operation."""
    may_be_identifier: Callable[[str], bool] = lambda _: False
    """Whether a field is masked only on a guess, as `token` is, and may be a table's key."""
    masks_text: bool = False
    """Whether `mask.patterns` hides parts of texts."""
    lenient: bool = False
    """Whether an overlay entry that the spec has lost is only a warning."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    locate_role: Callable[..., Location | None] = lambda *keys: None
    """As `locate`, for keys under `roles`."""

    @property
    def roles_limit_tables(self) -> bool:
        """If so, a text that serves every caller must name no other table or column."""
        return any(role.tables is not None for role in self.roles.values())

    @property
    def merges(self) -> bool:
        """Whether some update has `merge`, for which a reader must say more about replies."""
        return any(tool.merge for tool in self.config.tools.values())

    @property
    def spec_path(self) -> Path:
        return self.folder / self.config.spec_file
