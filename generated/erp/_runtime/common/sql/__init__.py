"""Database URLs, SQL text and column values."""
