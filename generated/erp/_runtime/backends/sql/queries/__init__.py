"""Named queries and stored procedures."""
