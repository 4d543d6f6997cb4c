"""How each MCP host is told about a server."""

from .snippets import client_files

__all__ = ["client_files"]
