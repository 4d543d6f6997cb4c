"""Applies the query of a next page's link to the operation's own query."""

import re
from collections.abc import Iterator
from urllib.parse import unquote_plus

from ...common.web.paging_names import OFFSETS, PAGE_NUMBERS, POSITIONS, STARTS, folded
from ...contract.backends.rest import RestBinding
from ...model.backend import NextLink
from .styles import encoded_keeping

_Name = tuple[str, ...]
_NAME_PARTS = re.compile(r"[^\[\].\s]+")
# Without `;`, at which some services split a query.
_KEPT_IN_A_PAIR = "=:/?@!$'()*+,[]"
_COUNTERS = PAGE_NUMBERS | OFFSETS | STARTS


def linked_query(
    own: list[str], fixed: list[str], link: NextLink, binding: RestBinding
) -> list[str]:
    """All are encoded pairs. `fixed` are those among `own` that belong to the address."""
    held = {*map(_name_of, fixed), *_held_names(link, binding)}

    def is_held(pair: str) -> bool:
        name = _name_of(pair)
        return any(name[: len(other)] == other[: len(name)] for other in held)

    linked = [encoded_keeping(pair, _KEPT_IN_A_PAIR) for pair in link.query.split("&") if pair]
    linked = [pair for pair in linked if not is_held(pair)]
    names = {_without_indexes(_name_of(pair)) for pair in linked}
    # A token stands for the whole query, and some services refuse filters beside it. A bare
    # number does not, so a filter that the link omits still applies.
    only_counts = any(_is_among(name, _COUNTERS) for name in names)

    def still_applies(pair: str) -> bool:
        name = _without_indexes(_name_of(pair))
        return only_counts and name not in names and not _is_among(name, POSITIONS)

    pairs = [pair for text in own for pair in text.split("&") if pair]
    return [pair for pair in pairs if is_held(pair) or still_applies(pair)] + linked


def _held_names(link: NextLink, binding: RestBinding) -> Iterator[_Name]:
    sent_as = {
        argument: name for place in binding.renamed.values() for name, argument in place.items()
    }
    for argument, *fields in link.held:
        name = sent_as.get(argument, argument)
        yield _parts(".".join([name, *fields]))
        if fields:  # An object's fields may be sent under their own names.
            yield _parts(".".join(fields))


def _name_of(pair: str) -> _Name:
    return _parts(unquote_plus(pair.partition("=")[0]))


def _parts(name: str) -> _Name:
    """`Filter[tenant]` and `filter.tenant` are one name to many services."""
    return tuple(_NAME_PARTS.findall(name.casefold())) or ("",)


def _without_indexes(name: _Name) -> _Name:
    return tuple(part for part in name if not part.isdigit())


def _is_among(name: _Name, known: frozenset[str]) -> bool:
    return folded("".join(name)) in known
