"""Finds fields in documents that stand inside a text."""

from .finder import MARK, FieldFinder

__all__ = ["MARK", "FieldFinder"]
