"""Serves Streamable HTTP at /mcp, with the pages and probes around it."""

from .serving import serve_http

__all__ = ["serve_http"]
