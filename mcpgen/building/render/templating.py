"""The Jinja2 templates."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from .encoders import markdown_text, python_docstring, toml_string

_PACKAGE = Path(__file__).parents[2]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        # A checkout has the templates beside the package, and a wheel has them inside it.
        loader=jinja2.FileSystemLoader([_PACKAGE / "templates", _PACKAGE.parent / "templates"]),
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(docstring=python_docstring, markdown=markdown_text, toml=toml_string)
    return environment


def render_text(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
