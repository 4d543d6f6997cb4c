"""Warns of an overlay's credentials that no request would carry."""

import msgspec

from ..runtime.common.web.schemes import Place, place_of
from ..runtime.contract.auth import Auth, SessionAuth, WsseAuth
from .context import SourceContext


def warn_of_unsent_credentials(context: SourceContext) -> None:
    config = context.config

    def warn(message: str, fix: str) -> None:
        context.diagnostics.warn("unsent-credential", message, context.locate("auth"), fix)

    # In the order in which the server fills them in, so that the last one stays.
    fillers = [(Place.header(name), "`headers`") for name in config.headers]
    for entry in config.auth_entries():
        auth: Auth = msgspec.convert(entry.model_dump(by_alias=True), Auth)
        if isinstance(auth, WsseAuth):
            if config.kind != "wsdl":
                message = "`auth: wsse` goes in a SOAP envelope, so an OpenAPI source sends none"
                warn(message, "use basic, bearer, api_key, oauth2 or session")
        elif not isinstance(auth, SessionAuth):
            fillers.append((place_of(auth), f"`auth: {entry.type}`"))
    last: dict[Place, str] = {}
    for place, filler in fillers:
        if place in last and place != Place.header("Cookie"):  # Cookies are merged.
            warn(f"{last[place]} is not sent: {filler} replaces it in {place}", "keep one of them")
        last[place] = filler
