"""Tokens that are fetched once, shared by concurrent calls and renewed early."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field

from ....common.errors import CredentialsRejected

MAX_HOLDERS = 256
REFUSAL_SECONDS = 900


class LoginRefused(CredentialsRejected):
    """The service judged a password wrong. Trying it again and again could lock the account."""

    @classmethod
    def because(cls, cause: str) -> "LoginRefused":
        return cls(
            "not_configured",
            f"The login failed, so the call was not sent. {cause} Ask the user to check the "
            "credentials and to restart the server. To keep the account from being locked, the "
            f"same ones are not tried again for {REFUSAL_SECONDS // 60} minutes.",
        )


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Token:
    value: str
    lifetime: float | None
    """In seconds; None if it is good until the service rejects it."""
    url: str | None = None
    """The address that came with it."""
    cookies: tuple[str, ...] = ()
    """The `name=value` pairs that came with it."""
    # The wall clock, since the monotonic one stands still while a laptop sleeps.
    issued: float = field(default_factory=time.time)

    @property
    def fresh(self) -> bool:
        if self.lifetime is None:
            return True
        return time.time() - self.issued < self.lifetime - min(60, self.lifetime / 4)


@dataclass(slots=True)
class _Holder:
    token: Token | None = None
    failure: Exception | None = None
    failed_at: float = 0.0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Tokens:
    """A key holds every credential that the token was fetched with, so callers never share one."""

    def __init__(self) -> None:
        self._holders: OrderedDict[Hashable, _Holder] = OrderedDict()

    async def get(self, key: Hashable, fetch: Callable[[], Awaitable[Token]]) -> Token:
        holder = self._holders.get(key)
        if holder is None:
            holder = self._holders[key] = _Holder()
            if len(self._holders) > MAX_HOLDERS:
                self._holders.popitem(last=False)
        self._holders.move_to_end(key)
        known, earlier_failure = holder.token, holder.failure
        if known and known.fresh:
            return known
        async with holder.lock:
            if holder.token and holder.token is not known:
                return holder.token
            is_recent = time.time() - holder.failed_at < REFUSAL_SECONDS
            if is_recent and isinstance(holder.failure, LoginRefused):
                raise LoginRefused(holder.failure.code, holder.failure.message)
            if holder.failure and holder.failure is not earlier_failure:
                # Repeating a wrong password for each waiting call could lock the account.
                raise holder.failure
            try:
                holder.token = await fetch()
            except Exception as error:
                holder.failure, holder.failed_at = error, time.time()
                if isinstance(error, LoginRefused):  # Later steps add to an error's message.
                    holder.failure = LoginRefused(error.code, error.message)
                raise
            return holder.token

    def drop(self, token: Token) -> None:
        """Forgets a rejected token, unless another call has already replaced it."""
        for holder in self._holders.values():
            if holder.token is token:
                holder.token = None
