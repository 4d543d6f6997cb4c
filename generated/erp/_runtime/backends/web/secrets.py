"""Fills in credentials for one caller, and registers them so that they are scrubbed."""

import base64
import re
from collections import OrderedDict
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

from ...common.field_names import is_secret, mentions_credential
from ...common.variables import VARIABLE
from ...common.web.paging_names import folded
from ...system import caller_secrets
from ...system.environment import Environment

MAX_SECRETS = 256
# Scrubbing a user or company name would change the data in which it also stands. A name's last
# word says what it holds: `user_pin` is no user.
_PUBLIC_NAME = re.compile(
    "((user|account|tenant|company|domain|org|organi[sz]ation|database|db|lang|language|locale"
    "|host|server|site|version)(code)?|login|name|mail|client)"
    r"(id|no|nr|num|number|addr|address|url)?\d*$"
)


@lru_cache(maxsize=256)
def _has_secret_variable(template: str) -> bool:
    return any(is_secret(match[1]) for match in VARIABLE.finditer(template))


class Secrets:
    """Tokens are renewed, so only those used last stay registered."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._recent: OrderedDict[str, None] = OrderedDict()

    def text(self, template: str, variables: Mapping[str, str]) -> str:
        """Expands what is no secret, such as a user name. The caller's `variables` come first."""
        if "${" not in template:
            return template
        return VARIABLE.sub(lambda match: self._value(match, variables), template)

    def secret(self, template: str, variables: Mapping[str, str]) -> str:
        def part(match: re.Match[str]) -> str:
            register = self.register if match[1] in variables else self._register_for_all
            return register(self._value(match, variables))

        is_own = variables and any(match[1] in variables for match in VARIABLE.finditer(template))
        return (self.register if is_own else self._register_for_all)(VARIABLE.sub(part, template))

    def named(self, name: str, template: str, variables: Mapping[str, str]) -> str:
        """Expands the value of a header or field, which is a secret if a name says so."""
        is_credential = mentions_credential(name) or _has_secret_variable(template)
        return (self.secret if is_credential else self.text)(template, variables)

    def login_field(self, name: str, template: str, variables: Mapping[str, str]) -> str:
        """As `named`, but a variable is also a secret unless a name says that it is public."""
        names = [name, *(match[1] for match in VARIABLE.finditer(template))]
        is_private = any(map(mentions_credential, names)) or (
            len(names) > 1 and not any(_PUBLIC_NAME.search(folded(each)) for each in names)
        )
        return (self.secret if is_private else self.text)(template, variables)

    def basic(self, username: str, password: str) -> str:
        """The value of a Basic authorization header."""
        # With no password, the user name is an API key.
        self.register(password or username)
        return "Basic " + self.register(
            base64.b64encode(f"{username}:{password}".encode()).decode()
        )

    def quoted(self, secret: str) -> str:
        """The secret as it stands in a URL."""
        return self.register(quote(secret, safe=""))

    def register(self, secret: str) -> str:
        """What a call makes or fetches with its caller's own credentials is that caller's too."""
        own = caller_secrets.running.get()
        if own is None:
            return self._register_for_all(secret)
        own.add(secret)
        return secret

    def _register_for_all(self, secret: str) -> str:
        scrubbed = self._environment.server_secrets
        if secret in self._recent:
            self._recent.move_to_end(secret)
        elif not secret or secret in scrubbed:
            return secret  # Whoever registered it decides how long it stays.
        else:
            self._recent[secret] = None
            if len(self._recent) > MAX_SECRETS:
                scrubbed.discard(self._recent.popitem(last=False)[0])
        scrubbed.add(secret)
        return secret

    def _value(self, match: re.Match[str], variables: Mapping[str, str]) -> str:
        return variables.get(match[1]) or self._environment.expand(match[0])


class LastingSecrets(Secrets):
    """For a setting that is read once and then serves every caller, such as an address."""

    def register(self, secret: str) -> str:
        self._environment.server_secrets.add(secret)
        return secret

    def register_variables(self, template: str) -> None:
        """Those whose names say that they are secrets, such as a key in an address's path."""
        for match in VARIABLE.finditer(template):
            if is_secret(match[1]) and (value := self._environment.get(match[1])):
                self.register(value)
