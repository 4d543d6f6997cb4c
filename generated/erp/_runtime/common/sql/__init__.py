"""Database URLs and drivers, SQL text and column values."""
