"""The overlay's top level."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from .access import Access
from .base import Mark, Section
from .guards import Audit, Mask, Policies, Role
from .jobs import ExportsSetting, Jobs
from .source import SourceConfig
from .texts import Prompt, Resource
from .tools import Limits

Key = Annotated[str, Field(pattern=r"^\w[\w-]*$")]


class Overlay(Section):
    version: Annotated[Literal[1], Mark.BUILD_ONLY] = 1
    """The overlay's format."""
    extends: Annotated[str | None, Mark.BUILD_ONLY] = None
    """Another overlay that this one builds on."""
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,23}$")
    """The server's name and folder: up to 24 letters, digits, `_` and `-`."""
    title: str | None = None
    """A name for people, shown by hosts."""
    icon: Annotated[str | None, Mark.PATH] = None
    """An https or data URL, or an image file."""
    description: str = ""
    """What the server is for. Hosts get it as its instructions."""
    prefix: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{0,24}$")
    """Tool names are <prefix>_<operation>. By default the name; "" for none."""
    listing: Literal["all", "search", "auto"] = "auto"
    """Whether hosts get every tool or a search tool. `auto` searches above 60 tools."""
    limits: Limits = Limits()
    """Defaults for every tool, and budgets for the server as a whole."""
    policy: Policies = Policies()
    """What a write or a dangerous call needs in order to run."""
    mask: Mask = Mask()
    """What never leaves the server."""
    roles: dict[str, Role] = {}
    """If there are any, a caller gets only the tools of their roles."""
    access: Access | None = None
    """Who may call over HTTP."""
    audit: Audit = Audit()
    """Where calls are recorded."""
    state: str | None = None
    """Empty for an embedded store; a redis:// URL makes several processes act as one."""
    result_ttl: PositiveFloat = 3600
    """Seconds for which `more` can reach the rest of a result."""
    jobs: Jobs = Jobs()
    """Settings for the tools that have `job`."""
    exports: ExportsSetting = None
    """Adds tools that write whole results to files: a folder, true, or a section."""
    prompts: dict[Key, Prompt] = {}
    """MCP prompts, by name."""
    resources: dict[Key, Resource] = {}
    """MCP resources, by name."""
    sources: dict[Key, SourceConfig] = Field(min_length=1)
    """The services and databases, by name."""
