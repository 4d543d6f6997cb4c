"""What `mcpgen diff` reports, shared with each kind of source."""
