"""Changes that loosen the connection to a REST or SOAP service."""

from collections.abc import Iterator

from ...changes.change import BuiltSource, Change
from ...runtime.common.variables import VARIABLE
from ...runtime.contract.backends.auth import SessionAuth
from ...runtime.contract.sources import SourceSettings, WebSource


def connection_changes(old: BuiltSource, new: BuiltSource) -> Iterator[Change]:
    name, before, after = new.name, old.settings, new.settings
    if _verifies(before) and not _verifies(after):
        yield Change("tls-loosened", name, "the service's certificate is no longer verified")
    if (_scheme(before), _scheme(after)) == ("https", "http"):
        yield Change("tls-loosened", name, "its address went from https to http", "http")
    if _resends_writes(after) and not _resends_writes(before):
        message = "a write is now sent again when its login has expired"
        yield Change("policy-loosened", name, message, "resend_writes")


def _verifies(source: SourceSettings) -> bool:
    return source.tls.verify if isinstance(source, WebSource) and source.tls else True


def _scheme(source: SourceSettings) -> str:
    with_defaults = VARIABLE.sub(r"\2", source.url or source.spec_url or "")
    return with_defaults.partition(":")[0].lower()


def _resends_writes(source: SourceSettings) -> bool:
    entries = source.auth if isinstance(source, WebSource) else None
    return any(isinstance(each, SessionAuth) and each.resend_writes for each in entries or ())
