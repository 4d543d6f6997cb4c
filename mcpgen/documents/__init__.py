"""Reads the user's files as bytes, text or JSON-like data, within the input limits."""

from .data import Document, load_document
from .files import MAX_BYTES, read_bytes, read_text, relative_path

__all__ = ["MAX_BYTES", "Document", "load_document", "read_bytes", "read_text", "relative_path"]
