"""Warns of an overlay's credentials that no request would carry."""

import msgspec

from ..runtime.common.web.schemes import Place, place_of
from ..runtime.contract.backends.auth import Auth, FormAuth, SessionAuth, WsseAuth
from .context import SourceContext


def warn_of_unsent_credentials(context: SourceContext) -> None:
    config = context.config

    # In the order in which the server fills them in, so that the last one stays.
    fillers = [(Place.header(name), "`headers`") for name in config.headers]
    for entry in config.auth_entries():
        auth: Auth = msgspec.convert(entry.model_dump(by_alias=True), Auth)
        if not isinstance(auth, FormAuth | SessionAuth | WsseAuth):
            fillers.append((place_of(auth), f"`auth: {entry.type}`"))
    last: dict[Place, str] = {}
    for place, filler in fillers:
        if place in last and place != Place.header("Cookie"):  # Cookies are merged.
            message = f"{last[place]} is not sent: {filler} replaces it in {place}"
            location = context.locate("auth")
            context.diagnostics.warn("unsent-credential", message, location, "keep one of them")
        last[place] = filler
