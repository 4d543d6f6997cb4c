"""The `order_by` and `limit` that rows and groups share."""

import re
from collections.abc import Container, Iterator

_SORT = re.compile(r"(?P<sign>[-+]?)(?P<name>.*?)(?:\s+(?P<word>asc|desc))?", re.I | re.DOTALL)


def sort_terms(order_by: str | list[str], names: Container[str]) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it sorts descending. One of `names` is taken as it stands."""
    if isinstance(order_by, str):
        order_by = [order_by] if order_by in names else order_by.split(",")
    for item in order_by:
        if item not in names and (match := _SORT.fullmatch(item.strip())):
            yield match["name"], match["sign"] == "-" or (match["word"] or "").lower() == "desc"
        else:
            yield item, False


def sizes(wanted: int | None, most: int) -> tuple[int, int]:
    """How many rows to give, and to fetch: one more shows whether others follow."""
    return (wanted, wanted) if wanted and wanted <= most else (most, most + 1)
