"""What someone has typed but not yet had accepted. It is sealed, and opens only for them."""

import time
from xml.etree.ElementTree import Element

import msgspec

from ....common.errors import ToolError
from ....state import Store
from ....state.sealing import Sealer
from ..identity import digest
from ..layout.markup import hidden

Form = dict[str, str]
_KIND = "page_draft"
_FIELD = "draft"
_STORED_SECONDS = 3600
_CARRIED_SECONDS = 7 * 86400


class Draft(msgspec.Struct, frozen=True, tag=True):
    user: str
    typed: Form
    expires: float


class Drafts:
    def __init__(self, store: Store, sealer: Sealer) -> None:
        self._store = store
        self._sealer = sealer

    async def field(self, user: str, typed: Form | None = None) -> Element:
        """For a form: says whose it is once the session has ended, and carries typed secrets."""
        return hidden(_FIELD, await self._seal(user, typed or {}))

    async def posted(self, form: Form) -> Draft | None:
        """The form with whatever its `field` carried, if it has a good one."""
        draft = await self._unseal(form.get(_FIELD))
        typed = {name: value for name, value in form.items() if name != _FIELD}
        return draft and msgspec.structs.replace(draft, typed=draft.typed | typed)

    async def keep(self, draft: Draft, route: str) -> None:
        """One for each user and kind of form, so that nobody can fill the store."""
        sealed = await self._seal(draft.user, draft.typed)
        await self._store.put(_KIND, digest(f"{route} {draft.user}"), sealed, _STORED_SECONDS)

    async def take(self, user: str, route: str) -> Form:
        draft = await self._unseal(await self._store.take(_KIND, digest(f"{route} {user}")))
        return draft.typed if draft and draft.user == user else {}

    async def _seal(self, user: str, typed: Form) -> str:
        return await self._sealer.seal(Draft(user, typed, int(time.time()) + _CARRIED_SECONDS))

    async def _unseal(self, sealed: str | None) -> Draft | None:
        try:
            draft = msgspec.convert(await self._sealer.unseal(sealed), Draft) if sealed else None
        except ValueError:
            return None
        except ToolError as error:
            if error.code != "not_found":
                raise
            return None
        return draft if draft and draft.expires > time.time() else None
