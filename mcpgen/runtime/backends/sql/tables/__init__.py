"""The tools of a table."""
