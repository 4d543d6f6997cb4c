"""Which of a reply's lists holds the page's items."""

from typing import Any, NamedTuple

from ...common.paths import get_path, with_path
from ..trimming import lists_in

_LIKELIHOOD = {
    **dict.fromkeys(("items", "rows", "records", "results", "list", "data", "content", "value"), 1),
    "result": 1,
    **dict.fromkeys(("links", "_links", "errors", "warnings", "columns", "facets", "sort"), -1),
}


class Listed(NamedTuple):
    path: tuple[str, ...]
    items: list[Any]

    @property
    def likelihood(self) -> int:
        """By its name alone: 1, 0 or -1."""
        return _LIKELIHOOD.get(self.path[-1].lower(), 0) if self.path else 0


def likeliest_list(views: list[Any]) -> Listed | None:
    """One of the reply's own lists, since what `select` filters or projects counts differently."""
    own = next((lists for view in views if (lists := list(lists_in(view)))), [])
    if len(own) < 2:
        return Listed(*own[0]) if own else None
    selected = {id(items) for _, items in lists_in(views[-1])}

    def rank(found: Listed) -> tuple[bool, int, bool, int]:
        holds_objects = bool(found.items) and isinstance(found.items[0], dict)
        return id(found.items) in selected, found.likelihood, holds_objects, len(found.items)

    return max((Listed(*found) for found in own), key=rank)


def list_at(path: tuple[str, ...], views: list[Any]) -> Listed | None:
    found = (get_path(view, list(path)) for view in views)
    return next((Listed(path, each) for each in found if isinstance(each, list)), None)


def without_items(data: Any) -> Any:
    """The same shape, where there is one to keep."""
    found = likeliest_list([data])
    return with_path(data, list(found.path), []) if found and found.path else []
