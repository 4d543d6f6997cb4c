"""Changes to what a SOAP service's messages look like on the wire.

Arguments and the names of a reply's fields are compared as for any tool. This adds the rest.
"""

from collections.abc import Iterator

from ...changes.change import BuiltSource, Change
from ...folder import read_generated
from ...runtime.contract.backends.soap import CONTRACT_FILE, Contract, Message, Operation, Type
from ...runtime.contract.catalog import ToolEntry
from ...runtime.contract.sources import SoapSource

# How a result shows each kind of value, where that is not as text.
_SHOWN_AS = {
    **dict.fromkeys(("array", "list"), "a list"),
    **dict.fromkeys(("integer", "float"), "a number"),
    "complex": "an object",
    "boolean": "a boolean",
    "any": "anything",
}


def contract_changes(old: BuiltSource, new: BuiltSource) -> Iterator[Change]:
    if not isinstance(old.settings, SoapSource):
        return
    before, after = (read_generated(each.folder / CONTRACT_FILE, Contract) for each in (old, new))
    requests, replies = _Types(before, after), _Types(before, after)
    earlier = {tool.operation for tool in old.tools}
    for tool in (tool for tool in new.tools if tool.operation in earlier):
        was, now = before.operations[tool.operation], after.operations[tool.operation]
        yield from _destination_changes(tool, was, now)
        if _form(was) != _form(now) or any(
            _is_written_differently(*pair) for _, *pair in requests.pairs(was.input, now.input)
        ):
            yield Change("operation-changed", tool.name, "its envelope changed", "envelope")
        if (was.shows_reply_headers, was.returns_files) != (
            now.shows_reply_headers,
            now.returns_files,
        ):
            message = "`reply_headers` or `reply_files` now gives its result another shape"
            facts = [now.shows_reply_headers, now.returns_files]
            yield Change("result-changed", tool.name, message, facts)
        for path, one, other in replies.pairs(was.output, now.output):
            yield from _value_changes(tool, path, one, other)


def _destination_changes(tool: ToolEntry, old: Operation, new: Operation) -> Iterator[Change]:
    kind = "operation-changed" if tool.risk == "read" else "write-exposed"
    if old.action and old.action != new.action:
        yield Change(kind, tool.name, f"its SOAP action is now {new.action!r}", new.action)
    if old.url and new.url and old.url != new.url:
        yield Change(kind, tool.name, "its port has another address", new.url)


def _form(operation: Operation) -> object:
    message = operation.input
    style = (message.wrapper, message.rpc, message.encoded)
    return operation.version, operation.addressing, operation.timestamp, style


def _is_written_differently(old: Type, new: Type) -> bool:
    """Another XML name or namespace, or another order. No argument shows either."""
    shared = old.fields.keys() & new.fields.keys()
    one, other = ([f.name for f in each.fields.values() if f.key in shared] for each in (old, new))
    return one != other


def _value_changes(tool: ToolEntry, path: str, old: Type, new: Type) -> Iterator[Change]:
    found = [(path or "the result", *(_SHOWN_AS.get(each.kind, "text") for each in (old, new)))]
    for key in old.fields.keys() & new.fields.keys():
        counts = ("a list" if each.fields[key].repeats else "one value" for each in (old, new))
        found.append((f"{path}.{key}".removeprefix("."), *counts))
    for place, was, now in sorted(found):
        if was != now:
            yield Change("result-changed", tool.name, f"{place} was {was}, is {now}", [place, now])


class _Types:
    """Pairs the types of two contracts. Each pair comes once, since types nest and recur."""

    def __init__(self, old: Contract, new: Contract) -> None:
        self._old, self._new = old.types, new.types
        self._seen: set[tuple[str, str]] = set()

    def pairs(self, old: Message | None, new: Message | None) -> list[tuple[str, Type, Type]]:
        """Each with the first path that leads to it."""
        pending = [("", old.type, new.type)] if old and new else []
        found = []
        for path, old_id, new_id in pending:
            if (old_id, new_id) in self._seen or old_id not in self._old or new_id not in self._new:
                continue
            self._seen.add((old_id, new_id))
            one, other = self._old[old_id], self._new[new_id]
            found.append((path, one, other))
            pending.append((path, one.item, other.item))
            pending += [
                (f"{path}.{key}".removeprefix("."), field.type, other.fields[key].type)
                for key, field in one.fields.items()
                if key in other.fields
            ]
        return found
