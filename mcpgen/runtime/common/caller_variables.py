"""Where a source may use the variables that each caller supplies."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..contract.backends.auth import OAuth2Auth
from ..contract.settings import Settings
from ..contract.sources import SourceSettings, SqlSource
from .variables import VARIABLE, variables_in


class _Uses(NamedTuple):
    """A source's variables: those that a caller may fill in, and those used elsewhere."""

    open: Container[str]
    closed: Container[str]


def fillable_variables(source: SourceSettings) -> Container[str]:
    return _uses(source).open


def misplaced_credentials(settings: Settings) -> list[str]:
    """What is wrong with the places in which the overlay uses its callers' variables."""
    declared = settings.access.credentials if settings.access else {}
    uses = {name: _uses(source) for name, source in settings.sources.items()}

    def problems(variable: str) -> Iterator[str]:
        wrong = [name for name, used in uses.items() if variable in used.closed]
        for source in wrong:
            yield (
                f"{variable} is each caller's own, so source {source} can use it only in `auth`, "
                "in `headers`, or as the user or password of a database URL."
            )
        if not wrong and not any(variable in used.open for used in uses.values()):
            yield f"access.credentials names {variable}, which no source uses."

    return [problem for variable in declared for problem in problems(variable)]


def _uses(source: SourceSettings) -> _Uses:
    # No caller chooses an address, or they could aim the server at any host.
    if isinstance(source, SqlSource):
        url = source.url or source.spec_url or ""
        host = VARIABLE.sub(lambda match: " " * len(match[0]), url).rfind("@") + 1
        return _Uses(variables_in(url[:host]), variables_in([url[host:], source.spec]))
    entries = [*(source.auth or ()), *(source.spec_auth or {}).values()]
    token_urls = [entry.token_url for entry in entries if isinstance(entry, OAuth2Auth)]
    rest = replace(source, auth=None, spec_auth=None, headers={})
    return _Uses(variables_in([entries, source.headers]), variables_in([rest, token_urls]))
