"""`mcpgen eval`: measures how often the right calls are made."""
