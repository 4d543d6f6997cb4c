"""The kinds of spec that mcpgen reads. Nothing outside this package tells them apart."""

from ...config import SourceConfig
from ...runtime.contract.sources import SourceSettings
from .base import SourceKind
from .openapi import OpenApiKind
from .sql import SqlKind
from .wsdl import WsdlKind

KINDS: dict[str, SourceKind] = {kind.name: kind for kind in (OpenApiKind(), WsdlKind(), SqlKind())}
"""Where a file looks equally like two kinds, it is of the earlier."""


def kind_of(config: SourceConfig) -> SourceKind:
    return KINDS[config.kind]


def kind_of_settings(settings: SourceSettings) -> SourceKind:
    """The kind of a source that was built earlier."""
    return next(kind for kind in KINDS.values() if isinstance(settings, kind.settings_type))
