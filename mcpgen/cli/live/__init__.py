"""The commands that contact a live service."""
