"""Upstream credentials that each caller supplies, in place of the server's own variables."""

import asyncio
import contextlib
import hashlib
from collections.abc import Awaitable, Callable, Mapping
from functools import cache, partial
from typing import Protocol

import msgspec

from ..common.caller_variables import fillable_variables, misplaced_credentials
from ..common.errors import ToolError
from ..common.variables import variables_in
from ..contract.settings import Settings
from ..model.context import Host
from ..model.stages import AdmittedCall, Validated
from ..model.tool import Tool
from ..model.tool_call import ToolCall
from ..state import Store
from ..state.sealing import Sealer
from ..system import caller_secrets

Values = dict[str, str]
_KIND = "user_credentials"
_KEPT_SECONDS = 365 * 86400
_POLL_SECONDS = 0.25


class Page(Protocol):
    """Where callers enter their credentials."""

    def link(self, user: str) -> str: ...

    async def send_user(
        self, host: Host, message: str, link: str, entered: Callable[[], Awaitable[None]]
    ) -> None:
        """Has the host open the link, if it can, and then awaits `entered`."""


class Saved(msgspec.Struct, frozen=True):
    user: str
    values: Values = msgspec.field(default_factory=dict)
    refused: frozenset[str] = frozenset()
    """The names of values that stay unused until the user saves again."""


class CredentialStore:
    """One sealed record for each user."""

    def __init__(self, store: Store, sealer: Sealer) -> None:
        self._store = store
        self._sealer = sealer

    async def saved(self, user: str) -> Saved:
        return await self._unsealed(user, await self._store.get(_KIND, _key(user)))

    async def save(self, user: str, values: Values) -> None:
        await self._change(user, lambda saved: Saved(user, saved.values | values))

    async def set_aside(self, user: str, used: Mapping[str, str]) -> None:
        """They are not deleted, since a service under maintenance may refuse good ones."""

        def edit(saved: Saved) -> Saved:
            if not used.items() <= saved.values.items():
                return saved  # The user has replaced them meanwhile.
            return Saved(user, saved.values, saved.refused.union(used))

        await self._change(user, edit)

    async def forget(self, user: str) -> None:
        await self._store.take(_KIND, _key(user))

    async def _change(self, user: str, edit: Callable[[Saved], Saved]) -> None:
        while True:
            old = await self._store.get(_KIND, _key(user))
            new = await self._sealer.seal(edit(await self._unsealed(user, old)))
            if await self._store.swap(_KIND, _key(user), old, new, _KEPT_SECONDS):
                return

    async def _unsealed(self, user: str, sealed: str | None) -> Saved:
        try:
            unsealed = await self._sealer.unseal(sealed) if sealed else None
        except ToolError as error:
            if error.code != "not_found":
                raise
            return Saved(user)  # Sealed under an earlier key, so the user is asked again.
        # The name is sealed too, so that a record copied to another user's key is of no use.
        record = msgspec.convert(unsealed, Saved | None)
        return record if record and record.user == user else Saved(user)


class UserCredentials:
    def __init__(self, settings: Settings, credential_store: CredentialStore) -> None:
        if problems := misplaced_credentials(settings):
            raise ToolError("not_configured", " ".join(problems))
        self.declared = settings.access.credentials if settings.access else {}
        self.credential_store = credential_store
        self.page: Page | None = None
        self.process_owner: str | None = None
        """On stdio, the user whose own variables the process was given."""
        self.by_source = {
            name: [variable for variable in self.declared if variable in fillable_variables(source)]
            for name, source in settings.sources.items()
        }
        self._timeout = settings.policy.confirm_timeout

    async def variables_for(self, validated: Validated) -> Values:
        tool_call, tool = validated.tool_call, validated.tool
        user = tool_call.context.caller.user
        # An extra tool may have called another source from this task.
        caller_secrets.running.set(None)
        if user == self.process_owner:
            return {}
        if in_params := self.declared.keys() & _variables_in_params(tool):
            message = f"{min(in_params)} is each caller's own, so it cannot be a parameter's value."
            raise ToolError("not_configured", f"{message} Ask the user to correct the overlay.")
        names = self.by_source.get(tool.source)
        if not names or tool.entry.describes_tables:
            return {}
        values = await self._stored(user, names)
        if not values and not tool_call.context.dry_run:
            values = await self._ask(tool_call, tool.source, names)
        secret = (value for name, value in values.items() if self.declared[name].secret)
        caller_secrets.begin(tool_call.request_id).update(secret)
        return values

    async def rejected(self, admitted: AdmittedCall, error: ToolError) -> None:
        """Stops using what the upstream refused: trying it again could lock the account."""
        used, user = admitted.call.variables, admitted.call.caller.user
        if not used:
            return
        await self.credential_store.set_aside(user, used)
        raise self._needed(
            f"{admitted.tool.source} refused the user's credentials.", user
        ) from error

    async def _ask(self, tool_call: ToolCall, source: str, names: list[str]) -> Values:
        user, need = tool_call.context.caller.user, f"{source} needs"
        if self.page:
            message = f"{need} your own credentials. Enter them on this page, not in the chat."
            entered = partial(self._entered, user, names)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._timeout):
                    link = self.page.link(user)
                    await self.page.send_user(tool_call.context.host, message, link, entered)
        if values := await self._stored(user, names):
            return values
        raise self._needed(f"{need} the user's own credentials, so nothing was sent.", user)

    async def _entered(self, user: str, names: list[str]) -> None:
        # The page may be served by another replica, so only the store can tell.
        while not await self._stored(user, names):
            await asyncio.sleep(_POLL_SECONDS)

    async def _stored(self, user: str, names: list[str]) -> Values:
        """All or none, since a backend would fill a gap from the server's own variables."""
        saved = await self.credential_store.saved(user)
        is_usable = all(map(saved.values.get, names)) and saved.refused.isdisjoint(names)
        return {name: saved.values[name] for name in names} if is_usable else {}

    def _needed(self, cause: str, user: str) -> ToolError:
        link = self.page.link(user) if self.page else None
        place = f"at {link}" if link else "on the HTTP server's credentials page"
        advice = f"Ask the user to enter theirs {place} and never in the chat. Then call again."
        return ToolError("not_configured", f"{cause} {advice}", url=link)


@cache
def _variables_in_params(tool: Tool) -> frozenset[str]:
    return frozenset(variables_in([tool.details.rules, tool.details.binding]))


def _key(user: str) -> str:
    return hashlib.sha256(user.encode()).hexdigest()
