"""Hides personal data and credentials in everything that leaves the server."""

from .masker import Masker

__all__ = ["Masker"]
