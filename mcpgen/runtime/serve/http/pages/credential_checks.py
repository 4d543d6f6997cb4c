"""Tries a caller's credentials at a source before they are stored."""

import asyncio
import logging
import secrets
from collections.abc import Collection
from typing import Literal

from ....backends.web.auth.tokens import LoginRefused
from ....common.errors import CredentialsRejected, ToolError
from ....common.variables import variables_in
from ....contract.backends.auth import FormAuth, SessionAuth
from ....contract.sources import SourceSettings, SqlSource
from ....features.caller_credentials import Values
from ....model.backend import Admitted
from ....system import caller_secrets
from ...service import Service

Verdict = Literal["passed", "refused", "unknown"]
_SECONDS = 15
_REFUSALS = (400, 401, 403, 422)
_log = logging.getLogger("mcpgen")


def has_login(source: SourceSettings, names: Collection[str]) -> bool:
    """Whether a check proves these variables right. Any other may only find it up."""
    if isinstance(source, SqlSource):
        return True
    logins = [auth for auth in source.auth or () if isinstance(auth, SessionAuth | FormAuth)]
    used = variables_in(logins)
    return all(name in used for name in names)


async def check(service: Service, source: str, values: Values, secret: Collection[str]) -> Verdict:
    """Needs a task of its own, in which the values are then scrubbed as a call's are."""
    caller_secrets.begin(secrets.token_hex(8)).update(secret)
    probe = Admitted.for_check()
    probe.call.variables = values
    try:
        async with asyncio.timeout(_SECONDS):
            await (await service.upstreams.backend(source)).check(probe)
    except TimeoutError:
        return "unknown"
    except ToolError as error:
        cause = service.masker.message(error.message)
        _log.info("Credentials for %s did not pass their check: %s", source, cause)
        # A login that gives a fault or no token may just as well be a notice of maintenance.
        is_database = isinstance(service.settings.sources[source], SqlSource)
        status = error.details.get("status")
        is_plain = is_database or isinstance(error, LoginRefused) or status in _REFUSALS
        return "refused" if isinstance(error, CredentialsRejected) and is_plain else "unknown"
    return "passed"
