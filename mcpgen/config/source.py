"""One entry under `sources`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from ..runtime.contract.base import Risk
from .base import Mark, Section
from .guards import Breaker
from .openapi import OpenApiOptions
from .origin import Encoding, StatedOrigin
from .sql import SqlOptions
from .tools import Limits, ReplyOptions, ToolConfig
from .upstream import UpstreamOptions
from .wsdl import WsdlOptions

# By the key that names a source's spec, which is also the name of its `SourceKind`.
OPTIONS_BY_KIND: dict[str, tuple[type[Section], ...]] = {
    "openapi": (OpenApiOptions, UpstreamOptions),
    "wsdl": (WsdlOptions, UpstreamOptions),
    "sql": (SqlOptions,),
}


class Selector(Section):
    """Matches the operations that fit every key given. Texts are globs, in any letter case."""

    operation: str | None = None
    """An operation's key, as under `tools`."""
    tag: str | None = None
    """An OpenAPI tag, or a SOAP service."""
    path: str | None = None
    """An OpenAPI path."""
    method: str | None = None
    """An HTTP method."""
    table: str | None = None
    """A table or view."""
    risk: Risk | None = None
    """The risk, after the overlay's own changes."""


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


Selectors = Annotated[
    list[str | Selector],
    BeforeValidator(_listed, json_schema_input_type=list[str | Selector] | str | Selector),
]


class SourceConfig(OpenApiOptions, WsdlOptions, SqlOptions, UpstreamOptions, ReplyOptions):
    url: Annotated[str | None, Mark.DATABASE_URL] = None
    """Where the service or database is; by default the spec's own address."""
    origin: Annotated[StatedOrigin, Mark.DATABASE_URL, Mark.REPLACED_WHOLE, Mark.BUILD_ONLY] = None
    """The URL or database URL from which `mcpgen refresh` fetches the spec again."""
    encoding: Annotated[Encoding | None, Mark.BUILD_ONLY] = None
    """The spec's text encoding, if it is neither UTF-8 nor marked by a BOM."""
    limits: Limits = Limits()
    """Defaults for its tools, and budgets for the source as a whole."""
    breaker: Breaker = Breaker()
    """When a failing upstream is left alone."""
    include: Selectors = []
    """Offers only the operations that match an entry: a glob, or keys such as `tag`."""
    exclude: Annotated[Selectors, Mark.ADDS_TO_BASE] = []
    """Withholds the operations that match an entry."""
    tools: dict[str, ToolConfig] = {}
    """Keyed by an operation or a glob. Globs apply in order, exact keys last."""

    @property
    def kind(self) -> str:
        return next(kind for kind in OPTIONS_BY_KIND if getattr(self, kind))

    @property
    def spec_file(self) -> str:
        return str(getattr(self, self.kind))

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in OPTIONS_BY_KIND) != 1:
            *others, last = OPTIONS_BY_KIND
            choices = f"{', '.join(others)} and {last}"
            raise ValueError(f"a source names its spec with exactly one of {choices}")
        keys = {
            kind: {key for section in sections for key in section.model_fields}
            for kind, sections in OPTIONS_BY_KIND.items()
        }
        foreign = self.model_fields_set & set().union(*keys.values()) - keys[self.kind]
        if foreign:
            raise ValueError(f"a {self.kind} source does not take {', '.join(sorted(foreign))}")
        return self
