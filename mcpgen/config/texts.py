"""Texts that a server offers as MCP prompts and resources."""

from typing import Self

from pydantic import model_validator

from .base import InputFile, Section


class TextConfig(Section):
    title: str | None = None
    """A name for people."""
    description: str | None = None
    """What it is for."""
    text: str | None = None
    """Its content."""
    file: InputFile = None
    """A text file, in place of `text`."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.text is None) == (self.file is None):
            raise ValueError("give exactly one of text and file")
        return self


class Prompt(TextConfig):
    arguments: dict[str, str] = {}
    """Each argument's description, by name. `{name}` in the text stands for its value."""


class Resource(TextConfig):
    media_type: str = "text/markdown"
    """The content's type."""
