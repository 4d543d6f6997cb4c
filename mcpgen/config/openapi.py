"""Keys that only an OpenAPI source takes."""

from typing import Annotated

from .base import InputFile, Mark, Section, Texts


class OpenApiOptions(Section):
    openapi: InputFile = None
    """An OpenAPI or Swagger file, JSON or YAML."""
    patches: Annotated[Texts, Mark.PATH, Mark.BUILD_ONLY] = []
    """OpenAPI Overlay files, applied to the spec in order."""
