"""What a backend is given when it is opened."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..contract.requests import Arguments
from ..contract.sources import SourceSettings
from ..system.environment import Environment


@dataclass(frozen=True, kw_only=True)
class Source:
    """One entry under `sources`, as the running server sees it."""

    name: str
    settings: SourceSettings
    folder: Path
    """Holds the spec reader's `Spec.files`."""
    overlay_folder: Path
    """What relative paths in the settings start from."""
    state_folder: Path
    """For files that the server makes. It may not exist yet."""
    environment: Environment
    concurrency: int
    masks_field: Callable[[str], bool]
    """Whether results hide the value of a field with this name."""
    request_for: Callable[[str, Arguments], tuple[Any, Any]]
    """The request and binding for an operation's key, withheld or not, such as a login."""
    masks_value: Callable[[Any], bool] | None = None
    """Whether `mask.patterns` hides any of this value. None if there are no patterns."""
