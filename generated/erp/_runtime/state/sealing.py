"""Encrypts what must be stored unmasked, such as the arguments of a call to be continued."""

import base64
import hashlib
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from ..common.errors import ToolError
from ..common.exact_numbers import exact_number
from ..common.values import encode_json
from ..contract.names import KEY_VARIABLE
from ..system.environment import Environment
from .store import Store

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_DECODER = msgspec.json.Decoder(float_hook=exact_number)


class Sealer:
    def __init__(self, store: Store, environment: Environment) -> None:
        self._store = store
        self._environment = environment

    @cached_property
    def _given_key(self) -> bytes:
        return (self._environment.get(KEY_VARIABLE) or "").encode()

    async def seal(self, value: Any) -> str:
        """`value` is JSON data, as a model sent it or a backend returned it."""
        return (await self._open_cipher()).encrypt(encode_json(value)).decode()

    async def unseal(self, sealed: str) -> Any:
        from cryptography.fernet import InvalidToken

        try:
            return _DECODER.decode((await self._open_cipher()).decrypt(sealed))
        except InvalidToken:
            message = f"This was stored under another key: {KEY_VARIABLE} has changed,"
            advice = "or the server's own key was lost. Start again from the first call."
            raise ToolError("not_found", f"{message} {advice}") from None

    async def _open_cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        # Asked for each time, so that replicas agree again after Redis has lost its data.
        secret = self._given_key or await self._store.secret()
        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(secret).digest()))
