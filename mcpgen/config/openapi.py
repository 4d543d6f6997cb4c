"""Keys that only an OpenAPI source takes."""

from .base import Section, Texts


class OpenApiOptions(Section):
    openapi: str | None = None
    """An OpenAPI or Swagger file, JSON or YAML."""
    patches: Texts = []
    """OpenAPI Overlay files, applied to the spec in order."""
