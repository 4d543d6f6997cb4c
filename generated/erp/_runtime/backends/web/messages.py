"""A request and a response as they cross the wire."""

import re
from dataclasses import dataclass

from multidict import CIMultiDict, CIMultiDictProxy

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
"""What no header may hold."""


@dataclass(slots=True)
class WebRequest:
    method: str
    url: str
    """Absolute and already percent-encoded. It is sent exactly so."""
    headers: CIMultiDict[str]
    body: bytes | None = None


@dataclass(frozen=True, slots=True)
class WebResponse:
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes
    """Decompressed."""
    media_type: str
    """Lower-case and without parameters; empty if the upstream named none."""
    charset: str | None
    warnings: tuple[str, ...] = ()
    """What the model should know about a success."""
    credentials_advice: str | None = None
    """On a refusal, what was wrong with the request's credentials, if that is known."""

    @property
    def succeeded(self) -> bool:
        """A 303 or 304 comes this far only if it is the answer: see redirects.py."""
        return 200 <= self.status < 300 or self.status in (303, 304)
