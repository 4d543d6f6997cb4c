"""Reads the user's files as bytes, text or JSON-like data, within the input limits."""

from .data import Document, load_document
from .files import MAX_BYTES, is_file, read_bytes, read_text, relative_path

__all__ = [
    "MAX_BYTES",
    "Document",
    "is_file",
    "load_document",
    "read_bytes",
    "read_text",
    "relative_path",
]
