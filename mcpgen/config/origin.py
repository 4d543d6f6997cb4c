"""Where a source's saved spec came from."""

import codecs
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from .base import Mark, Section, Texts


def _check_encoding(name: str) -> str:
    try:
        "".encode(name)  # Unlike a look-up, this refuses codecs such as hex.
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"{name!r} is no known encoding, such as gbk or cp1252") from None


Encoding = Annotated[str, AfterValidator(_check_encoding)]


class Origin(Section):
    url: Annotated[str, Mark.DATABASE_URL, Mark.BUILD_ONLY]
    """The spec's URL, or a database's. Give a credential in it as ${VAR}."""
    schemas: Annotated[Texts, Mark.BUILD_ONLY] = []
    """The database schemas to read, as with `init --schema`."""
    allow_origins: Annotated[Texts, Mark.BUILD_ONLY] = []
    """Other hosts to which the spec's links are followed, without credentials."""
    headers: Annotated[dict[str, str], Mark.BUILD_ONLY] = {}
    """Sent for the spec in place of the source's credentials. Texts may hold ${VAR}."""
    encoding: Annotated[Encoding | None, Mark.BUILD_ONLY] = None
    """The text encoding in which an OpenAPI or WSDL file is served. It is saved as UTF-8."""


def _from_url(value: Any) -> Any:
    return {"url": value} if isinstance(value, str) else value


StatedOrigin = Annotated[
    Origin | None, BeforeValidator(_from_url, json_schema_input_type=Origin | str | None)
]
