"""Ranks tools against a request."""
