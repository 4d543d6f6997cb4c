"""`mcpgen eval`: measures how often the right tool is chosen."""
