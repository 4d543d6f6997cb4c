"""The overlay's strict schema. It lies below the model, since spec readers take its options."""

from .server import Overlay
from .source import SourceConfig
from .tools import Limits, ParamConfig, ToolConfig

__all__ = ["Limits", "Overlay", "ParamConfig", "SourceConfig", "ToolConfig"]
