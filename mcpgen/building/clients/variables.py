"""The per-user file of variables, since desktop hosts pass none from the shell."""

import re

from ...folder import ServerFolder
from ...runtime.common.web.schemes import optional_variables
from ...runtime.contract.backends.auth import Auth
from ...runtime.contract.names import ROLE_VARIABLE
from ...runtime.contract.settings import Settings
from ...runtime.contract.sources import WebSource

_HEADER = (
    "# Variables of the {} MCP server. Put 'single quotes' around a value with # or spaces.",
    "# In a copy for docker --env-file or kubectl --from-env-file, take them off: both keep them.",
)
_CHOICE = "One of several ways to sign in: fill in those that you use."


def spec_schemes(settings: Settings) -> list[dict[str, Auth]]:
    """The security schemes of each source that takes its credentials from its spec."""
    sources = settings.sources.values()
    return [each.spec_auth for each in sources if isinstance(each, WebSource) and each.spec_auth]


def required_variables(settings: Settings) -> set[str]:
    """Those without a default, except where a spec offers a choice of credentials."""
    without_default = {name for name, default in settings.variables.items() if default is None}
    return without_default.difference(*map(optional_variables, spec_schemes(settings)))


def with_names(text: str, server: ServerFolder) -> str:
    """Adds a line for each variable that the text lacks, even as a comment."""
    present = set(re.findall(r"^[ \t#]*(?:export[ \t]+)?(\w+)[ \t]*=", text, re.MULTILINE))
    notes = {
        name: _CHOICE if default is None else "Optional: empty means the overlay's default."
        for name, default in server.settings.variables.items()
    } | dict.fromkeys(required_variables(server.settings), "Required.")
    if roles := server.settings.roles:
        notes[ROLE_VARIABLE] = f"Required. One or more of: {' '.join(', '.join(roles).split())}"
    lines = [] if text else [line.format(server.name) for line in _HEADER]
    for name, note in notes.items():
        lines += [] if name in present else ["", f"# {note}", f"{name}="]
    newline = "\r\n" if "\r\n" in text else "\n"
    return text + "".join(line + newline for line in lines)
