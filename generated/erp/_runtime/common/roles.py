"""Which tools a caller may list and call."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from ..contract.base import Risk
from ..contract.settings import Role


def roles_with(name: str, risk: Risk, roles: Mapping[str, Role]) -> list[str]:
    """The roles that may use a tool."""
    return [
        role
        for role, grant in roles.items()
        if risk in grant.risks and any(fnmatchcase(name, glob) for glob in grant.tools)
    ]
