"""Finds credentials that a build has copied from the overlay. No finding repeats one."""

from collections.abc import Iterator, Mapping

import msgspec

from ...folder import ServerFolder
from ...runtime.contract.details import ArgumentRule
from ..lint.credentials import holds_credential, is_written, texts_in


def written_credentials(server: ServerFolder) -> Iterator[str]:
    """Says where each stands."""
    settings = server.settings
    connections = {"sources": settings.sources, "access": settings.access, "state": settings.state}
    urls = {name: source.url for name, source in settings.sources.items()}
    for keys, text, holder in texts_in(msgspec.to_builtins(connections), (), {}):
        # A source's `spec` has the names of the user's tables and columns as keys.
        is_data = keys[0] == "sources" and keys[2] == "spec"
        if not is_data and holds_credential(keys, text, holder, urls):
            yield ".".join(map(str, keys))
    for details in server.details.values():
        yield from (f"the value of the parameter {name}" for name in _fixed_secrets(details.rules))


def _fixed_secrets(rules: Mapping[str, ArgumentRule]) -> Iterator[str]:
    for name, rule in rules.items():
        if rule.secret and type(rule.value) in (str, int, float) and is_written(str(rule.value)):
            yield name
        yield from _fixed_secrets(rule.fields)
