"""`mcpgen diff`: what changed between two builds, for their callers and for their guards."""
