"""Changes to the fields that a tool's reply is declared to have."""

from collections.abc import Collection, Iterator

from ...changes.change import Change
from ...phrases import listed
from ...runtime.common.field_names import MaskedNames
from ...runtime.contract.settings import Mask
from .builds import BuiltTool


class ReplyFields:
    def __init__(self, old: Mask, new: Mask) -> None:
        self._was_masked = MaskedNames(old.fields, old.reveal).covers
        self._is_masked = MaskedNames(new.fields, new.reveal).covers
        # These are reported once, as changes of the server.
        dropped = [name for name in old.fields if not self._is_masked(name)]
        revealed = [name for name in new.reveal if name not in old.reveal]
        self._is_reported = MaskedNames([*dropped, *revealed], reveal=["*"]).covers

    def changes(self, old: BuiltTool, new: BuiltTool) -> Iterator[Change]:
        declared, now_declared = old.details.reply_fields, new.details.reply_fields
        if not (declared and now_declared):
            return
        before, after = _comparable(declared, now_declared), _comparable(now_declared, declared)
        went, came = _outermost(before - after), _outermost(after - before)
        yield from self._uncovered(new.name, before, after)
        if new.request_kind in ("Http", "Soap"):  # A table's columns are compared with the table.
            if went:
                yield Change("result-changed", new.name, f"its reply lost {listed(went)}", went)
            if came:
                yield Change("field-added", new.name, f"its reply gained {listed(came)}", came)

    def _uncovered(self, tool: str, before: set[str], after: set[str]) -> Iterator[Change]:
        old_names, new_names = _names(before), _names(after)
        shown = sorted(_names({path for path in after if not self._hides(path)}))
        masked = sorted(filter(self._was_masked, old_names))
        for name in masked:
            if name in shown and not self._is_reported(name):
                yield Change("mask-dropped", tool, f"{name} in its reply is no longer masked", name)
        # No spec says that a field was renamed: one went, and another came.
        went = [name for name in masked if name not in new_names]
        came = [name for name in shown if name not in old_names]
        if went and came:
            message = f"its reply lost the masked {listed(went)} and shows {listed(came)} in clear"
            yield Change("field-uncovered", tool, f"{message}, which may be a rename", [went, came])

    def _hides(self, path: str) -> bool:
        return any(map(self._is_masked, path.split(".")))


def _comparable(paths: Collection[str], others: Collection[str]) -> set[str]:
    """A build leaves out the deeper levels of a large reply, so their absence means nothing."""
    depth = max(path.count(".") for path in others)
    return {path for path in paths if path.count(".") <= depth or not _has_parent(path, others)}


def _has_parent(path: str, paths: Collection[str]) -> bool:
    return path.partition(".")[0] in paths


def _outermost(paths: set[str]) -> list[str]:
    return sorted(path for path in paths if path.rpartition(".")[0] not in paths)


def _names(paths: set[str]) -> set[str]:
    return {path.rpartition(".")[2] for path in paths}
