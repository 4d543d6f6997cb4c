"""What the user chooses about a package."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from ...diagnostics import unusable
from ...runtime.common.errors import ToolError
from ...runtime.common.web.public_address import public_address

_RELEASE = re.compile(r"\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?", re.ASCII)
_IMAGE = re.compile(r"([\w.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Options:
    only: str | None
    release: str | None
    image: str | None
    public_url: str | None
    behind_gateway: bool
    includes: Sequence[Path]
    requirements: Sequence[str]
    force: bool

    def __post_init__(self) -> None:
        if self.release and not _RELEASE.fullmatch(self.release):
            raise unusable("bad-option", "--release is no version", fix="write it as 1.2.0")
        if self.image and not _IMAGE.fullmatch(self.image):
            fix = "write it in lower case, as registry.example/team/name or name:tag"
            raise unusable("bad-option", "--image is no image's name", fix=fix)
        try:
            if self.public_url:
                public_address(self.public_url)
            if any(Requirement(text).url for text in self.requirements):
                message, fix = "--require names a URL", "name a package of your package index"
                raise unusable("bad-option", message, fix=fix)
        except ToolError as error:
            raise unusable("bad-option", error.message) from None
        except InvalidRequirement:
            fix = "write it as for pip, such as 'gmssl>=3.2'"
            raise unusable("bad-option", "--require is no requirement", fix=fix) from None
