"""SQL that a model wrote."""
