"""MCP: both protocol eras, the transports, and who is calling."""
