"""`mcpgen catalog`: what several servers can do, for people."""
