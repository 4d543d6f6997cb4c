"""One `type: session` entry: what its login sends, what it yields and where the token goes."""

from collections.abc import Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from multidict import CIMultiDict

from ....common.errors import CredentialsRejected
from ....contract.backends.auth import SessionAuth
from ....contract.backends.web import WebBinding
from ....model.reply import Reply
from ..addresses import parse_address
from ..messages import WebRequest
from ..secrets import Secrets
from .cookies import add_cookies, as_pairs, cookies_after
from .credentials import place_key
from .tokens import Token


class Login:
    def __init__(self, auth: SessionAuth, secrets: Secrets) -> None:
        self.auth = auth
        self._secrets = secrets
        default_name = auth.token_cookie if auth.place == "cookie" else "Authorization"
        self._name = auth.name or default_name or ""
        default_prefix = "Bearer " if auth.place == "header" and not auth.name else ""
        self._prefix = default_prefix if auth.prefix is None else auth.prefix
        self.argument = self._name if auth.place == "argument" else None
        self._expired_when = jmespath.compile(auth.expired_when) if auth.expired_when else None

    def serves(self, binding: WebBinding) -> bool:
        """Whether an operation needs this session."""
        if self.argument in binding.supplied or self.auth.url_from:
            return True
        reaches_request = not self.argument or self.auth.cookies
        return reaches_request and binding.security != ()

    def arguments(self, variables: Mapping[str, str]) -> dict[str, Any]:
        def expand(key: str, value: Any) -> Any:
            if isinstance(value, dict):
                return {name: expand(name, item) for name, item in value.items()}
            if isinstance(value, list):
                return [expand(key, item) for item in value]
            if not isinstance(value, str):
                return value
            return self._secrets.login_field(key, value, variables)

        return {key: expand(key, value) for key, value in self.auth.arguments.items()}

    def token_in(self, reply: Reply) -> Token:
        auth = self.auth
        headers = CIMultiDict(reply.headers)
        cookies = cookies_after(headers)
        value = ""
        if auth.token:
            value = self._found(reply, "token", _search(auth.token, reply.data))
        elif auth.token_header:
            value = self._found(reply, "token_header", headers.get(auth.token_header))
        elif auth.token_cookie:
            value = self._found(reply, "token_cookie", cookies.get(auth.token_cookie))
        else:
            self._found(reply, "cookies", "".join(cookies))
        value = value.removeprefix(self._prefix)
        url = None
        if auth.url_from:
            text = self._found(reply, "url_from", _search(auth.url_from, reply.data))
            url = parse_address(text, "The address from the login", self._secrets).url
        kept = as_pairs(cookies) if auth.cookies else ()
        return Token(self._secrets.register(value), auth.max_age, url, kept)

    def value(self, token: Token) -> str:
        return f"{self._prefix}{self._secrets.register(token.value)}"

    def sign(self, request: WebRequest, token: Token) -> None:
        add_cookies(request, token.cookies, self._secrets)
        if token.value and not self.argument:
            place_key(request, self.auth.place, self._name, self.value(token), self._secrets)

    def expired(self, outcome: Any) -> bool:
        """Whether a reply's data, or an error's JSON, says that the session was rejected."""
        try:
            return bool(self._expired_when and self._expired_when.search(outcome))
        except JMESPathError:  # Such as `contains` on a field that only errors have.
            return False

    def _found(self, reply: Reply, setting: str, value: Any) -> str:
        if isinstance(value, str | int) and not isinstance(value, bool) and value != "":
            return str(value)
        # Only the names: under a mistaken path, the reply holds a token that is not yet scrubbed.
        fields = ", ".join(list(reply.data)[:20]) if isinstance(reply.data, dict) else ""
        hint = f"; its fields are {fields}" if fields else ""
        raise CredentialsRejected(
            "not_configured",
            f"The login ({self.auth.login}) answered, but not with what `{setting}: "
            f"{getattr(self.auth, setting)}` names{hint}. "
            "Ask the user to check the login's credentials and that setting.",
        )


def _search(expression: str, data: Any) -> Any:
    try:
        return jmespath.search(expression, data)
    except JMESPathError:
        return None
