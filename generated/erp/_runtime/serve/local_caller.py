"""Who calls when nobody signs in: the user who started the process."""

import getpass

from ..contract.names import ROLE_VARIABLE
from ..model.caller import Caller
from ..system.environment import Environment


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # A container's user may have no name.
        return "local"


def local_caller(environment: Environment) -> Caller:
    roles = (environment.get(ROLE_VARIABLE) or "").replace(",", " ").split()
    return Caller(environment.get("MCPGEN_USER") or login_name(), frozenset(roles))
