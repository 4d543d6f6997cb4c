"""A tool's `paging`, in the form that its server reads."""

from collections.abc import Mapping
from typing import Any, Literal

from ...config.tools import Paging as StatedPaging
from ...runtime.common.schemas import Definitions, branches, types_of
from ...runtime.contract.base import Schema
from ...runtime.contract.details import Paging, PagingParameter
from .overrides import schemas_at


def declared_start(schemas: list[Any], definitions: Definitions) -> int | None:
    """Whether a page number or offset counts from 0 or 1, if its schema says so."""
    options = branches(schemas, definitions)
    if any(option.get("exclusiveMinimum") == 0 for option in options):
        return 1
    minima, defaults = ({str(each.get(key)) for each in options} for key in ("minimum", "default"))
    # A minimum of 0 says only that the number has no sign: Workday's pages count from 1.
    return 1 if "1" in minima | defaults else 0 if "0" in defaults else None


def paging_parameters(stated: StatedPaging) -> dict[str, str]:
    """The dotted path of each parameter that paging sets, by the overlay's key."""
    named = {_style(stated): getattr(stated, _style(stated)), "size": stated.size}
    return {key: dotted for key, dotted in named.items() if dotted}


def paging_of(
    stated: StatedPaging, paths: Mapping[str, list[str]], schema: Schema, definitions: Definitions
) -> Paging:
    """`paths` are `paging_parameters`, as found in the operation's `schema`."""
    style = _style(stated)
    needs_first_page = style == "page" and stated.first is None
    start = declared_start(schemas_at(paths[style], schema, definitions), definitions)
    return Paging(
        style=style,
        position=_parameter(paths[style], schema, definitions),
        size=_parameter(paths["size"], schema, definitions) if "size" in paths else None,
        first=1 if needs_first_page else stated.first or 0,
        first_is_assumed=needs_first_page and start != 1,
        guessed=stated.guessed,
        items=stated.items,
        next=stated.next,
        total=stated.total,
        has_more=stated.has_more,
    )


def _style(stated: StatedPaging) -> Literal["page", "offset", "cursor"]:
    return "page" if stated.page else "offset" if stated.offset else "cursor"


def _parameter(path: list[str], schema: Schema, definitions: Definitions) -> PagingParameter:
    own = schemas_at(path, schema, definitions)
    types = set(types_of({"anyOf": own}, definitions))
    is_number = bool(types & {"integer", "number"})
    maxima = [option["maximum"] for option in branches(own, definitions) if "maximum" in option]
    return PagingParameter(
        path=tuple(path),
        text="string" in types and not is_number,
        number=is_number,
        maximum=int(min(maxima)) if maxima else None,
    )
