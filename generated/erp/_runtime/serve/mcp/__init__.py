"""MCP's methods, in both protocol eras."""
