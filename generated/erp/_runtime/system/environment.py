"""`${VAR}` in settings, and the per-user places that a server uses."""

import os
import re
from collections.abc import Mapping

from dotenv import dotenv_values

from ..common.errors import ToolError
from ..common.places import env_file
from ..common.variables import VARIABLE
from . import caller_secrets


class Environment:
    def __init__(self, server: str) -> None:
        self.file = env_file(server)
        self.server_secrets: set[str] = set()
        """The server's credentials in use. These are scrubbed from all that leaves it."""
        self._from_file: Mapping[str, str | None] = {}

    @property
    def secrets(self) -> set[str]:
        """Where to note a credential for scrubbing: with the call, if it is its caller's own."""
        own = caller_secrets.running.get()
        return self.server_secrets if own is None else own

    def get(self, name: str) -> str | None:
        """The variable from the process, else from the env file. Empty counts as unset."""
        value = os.environ.get(name) or self._from_file.get(name)
        if not value:
            # Read again, so that filling in the file needs no restart.
            self._from_file = self._read_file()
            value = self._from_file.get(name)
        return value or None

    def starting_with(self, prefix: str) -> dict[str, str]:
        """The env file's variables with this prefix."""
        found = self._read_file().items()
        return {name: value for name, value in found if value and name.startswith(prefix)}

    def expand(self, template: str) -> str:
        """Fills in `${VAR}` and `${VAR:-default}`, or fails the call with the variable's name."""
        return VARIABLE.sub(self._value, template) if "${" in template else template

    def secret(self, template: str) -> str:
        """Expands a credential and remembers it, whole and in its parts, for scrubbing."""
        value = self.expand(template)
        self.server_secrets.add(value)
        self.server_secrets.update(map(self._value, VARIABLE.finditer(template)))
        return value

    def _value(self, match: re.Match[str]) -> str:
        name, default = match.groups()
        value = self.get(name) or default
        if value is None:
            raise ToolError(
                "not_configured",
                f"The variable {name} is not set. Ask the user to set it in the server's "
                f"environment or in {self.file}.",
                variable=name,
            )
        return value

    def _read_file(self) -> Mapping[str, str | None]:
        try:
            return dotenv_values(self.file, interpolate=False, encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            message = f"Cannot read {self.file}: {error}. Ask the user to save it as UTF-8."
            raise ToolError("not_configured", message) from error
