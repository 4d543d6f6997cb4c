"""Tells a user which variables to set, and where a credential will not be sent."""

from collections.abc import Iterator, Mapping

from ..model import Server, Source
from ..runtime.common.places import env_file
from ..runtime.common.web.schemes import needed_variables, optional_variables, place_of
from ..runtime.contract.backends.web import WebBinding


def variable_advice(server: Server, variables: Mapping[str, str | None]) -> Iterator[str]:
    """`variables` are those that the server reads, with their defaults."""
    where = f"in the environment or in {env_file(server.name)}"
    optional = {name for each in server.sources for name in optional_variables(each.spec.auth)}
    needed = [name for name in variables if variables[name] is None and name not in optional]
    if needed:
        yield f"Set {', '.join(needed)} {where}"
    for source in server.sources:
        offered = (tool.operation.binding for tool in server.offered if tool.source == source.name)
        bindings = [binding for binding in offered if isinstance(binding, WebBinding)]
        if optional_variables(source.spec.auth):
            yield f"{source.name} takes several credentials. Set those that you use {where}"
            yield from _choices(source, bindings)
        elif left_out := sum(_goes_without(source, each) for each in bindings):
            yield (
                f"{source.name}'s credentials are not sent with {left_out} of its "
                f"{len(bindings)} tools, for which the spec asks for none."
            )


def _goes_without(source: Source, binding: WebBinding) -> bool:
    """Whether the source has credentials, and this operation gets none of them."""
    if source.spec.auth:
        return not any(binding.security or ())
    return bool(source.config.auth) and binding.security == ()


def _choices(source: Source, bindings: list[WebBinding]) -> Iterator[str]:
    schemes = source.spec.auth or {}
    names = {scheme: " and ".join(needed_variables(auth)) for scheme, auth in schemes.items()}
    accepted = [
        list(dict.fromkeys(name for option in each.security or () for name in option))
        for each in bindings
    ]
    for scheme, auth in schemes.items():
        place = place_of(auth)
        users = [order for order in accepted if scheme in order]
        preferred = {
            names[other]
            for order in users
            for other in order[: order.index(scheme)]
            if place_of(schemes[other]) == place
        }
        line = f"  {names[scheme]}: sent in {place}"
        if len(users) < len(bindings):
            line += f" with {len(users)} of {len(bindings)} tools"
        yield f"{line}; not if you set {', or '.join(sorted(preferred))}" if preferred else line
