"""`mcpgen doctor`: finds out why a host cannot use a server."""
