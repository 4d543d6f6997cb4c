"""How each MCP host is told about a server."""
