"""Which of a spec's security schemes go on a request."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...contract.backends.auth import ApiKeyAuth, Auth
from ..variables import variables_in


class Place(NamedTuple):
    kind: str
    """header, query or cookie."""
    name: str

    @classmethod
    def header(cls, name: str) -> "Place":
        return cls("header", name.title())

    def __str__(self) -> str:
        return f"the {'query parameter' if self.kind == 'query' else self.kind} {self.name}"


def place_of(auth: Auth) -> Place:
    """Where a bearer, basic, oauth2 or api_key entry stands in a request."""
    if not isinstance(auth, ApiKeyAuth):
        return Place.header("Authorization")
    return Place.header(auth.name) if auth.place == "header" else Place(auth.place, auth.name)


def needed_variables(auth: Auth) -> list[str]:
    return [name for name, default in variables_in(auth).items() if default is None]


def optional_variables(schemes: Mapping[str, Auth] | None) -> set[str]:
    """Of a spec with several schemes, a user sets only the variables of some."""
    entries = list((schemes or {}).values())
    return set(variables_in(entries)) if len(entries) > 1 else set()


def combined(alternatives: Iterable[Sequence[str]], places: Mapping[str, Place]) -> list[str]:
    """The schemes of each alternative that needs no place which an earlier one has taken.

    Swagger lists a header that only qualifies a login, such as Gitea's Sudo, as an alternative.
    """
    chosen: list[str] = []
    for schemes in alternatives:
        added = [name for name in schemes if name not in chosen]
        if {places[name] for name in chosen}.isdisjoint(places[name] for name in added):
            chosen += added
    return chosen
