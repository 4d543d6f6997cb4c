"""What masks look for. A server hides it, and `mcpgen learn` proposes hiding it."""
