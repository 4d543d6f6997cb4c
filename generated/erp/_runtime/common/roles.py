"""Which tools a caller may list and call."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Protocol

from ..contract.base import Risk


class Grant(Protocol):
    """A role, in the overlay or in settings.json."""

    @property
    def tools(self) -> Sequence[str]: ...

    @property
    def risks(self) -> Sequence[Risk]: ...


def roles_with(name: str, risk: Risk, roles: Mapping[str, Grant]) -> list[str]:
    """The roles that may use a tool."""
    return [
        role
        for role, grant in roles.items()
        if risk in grant.risks and any(fnmatchcase(name, glob) for glob in grant.tools)
    ]
