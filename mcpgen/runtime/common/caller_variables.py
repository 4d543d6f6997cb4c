"""Where a source may use the variables that each caller supplies."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from .variables import VARIABLE, variables_in


def misplaced_credentials(settings: Mapping[str, Any]) -> list[str]:
    """What is wrong with the places in which the overlay uses its callers' variables."""
    declared = (settings["access"] or {}).get("credentials", {})
    places = {name: _places(source) for name, source in settings["sources"].items()}

    def problems(variable: str) -> Iterator[str]:
        wrong = [name for name, place in places.items() if variable in place.closed]
        for source in wrong:
            yield (
                f"{variable} is each caller's own, so source {source} can use it only in `auth`, "
                "in `headers`, or as the user or password of a database URL."
            )
        if not wrong and not any(variable in place.open for place in places.values()):
            yield f"access.credentials names {variable}, which no source uses."

    return [problem for variable in declared for problem in problems(variable)]


class _Places(NamedTuple):
    """A source's variables: where a caller may fill them in, and elsewhere."""

    open: Container[str]
    closed: Container[str]


def _places(source: Mapping[str, Any]) -> _Places:
    # No caller chooses an address, or they could aim the server at any host.
    if source["backend"] == "sql":
        url = source["url"] or source["spec_url"] or ""
        host = VARIABLE.sub(lambda match: " " * len(match[0]), url).rfind("@") + 1
        return _Places(variables_in(url[:host]), variables_in([url[host:], source.get("spec")]))
    entries = [*(source["auth"] or ()), *(source["spec_auth"] or {}).values()]
    own = ("auth", "spec_auth", "headers", "spec")
    rest = [value for key, value in source.items() if key not in own]
    rest += [entry.get("token_url") for entry in entries]
    return _Places(variables_in([entries, source["headers"]]), variables_in(rest))
