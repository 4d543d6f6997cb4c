"""`href` and `ref`: elements that stand for another in the same envelope."""

from collections.abc import Callable
from functools import cached_property

from ...common.soap.names import ENCODING, Node, local, qualified
from ...common.values import MAX_REPLY_BYTES
from ...common.web.xml import attributes_of
from ...contract.backends.soap import Type

_LEAST_ELEMENT_BYTES = 16
_ID, _REF = (qualified(ENCODING["1.2"], name) for name in ("id", "ref"))


class References:
    def __init__(self, envelope: Node, warn: Callable[[str, str], None], *, encoded: bool) -> None:
        self._envelope = envelope
        self._warn = warn
        self._encoded = encoded
        self._repeated_bytes = 0
        self._ambiguous: set[str] = set()

    def target(self, node: Node, kind: Type) -> Node:
        """What a reference points at, else the node. PHP writes them in literal replies too."""
        reference = link(node)
        if not reference or _declares(kind, "href"):
            return node
        target = self._identified.get(reference)
        if target is None:
            if self._encoded or node.get(_REF):
                self._warn(node.tag, "refers to something that the reply does not hold")
            return node
        if reference in self._ambiguous:
            self._warn(node.tag, "refers to an id that several elements have, and shows the last")
        for inner in target.iter():
            texts = [inner.text or "", inner.tail or "", *attributes_of(inner).values()]
            self.expand(max(_LEAST_ELEMENT_BYTES, len(local(inner.tag))) + sum(map(len, texts)))
        return target

    def expand(self, size: int) -> None:
        """Counts bytes that the result has and the reply has not."""
        self._repeated_bytes += size
        if self._repeated_bytes > MAX_REPLY_BYTES:
            raise ValueError("its references or empty cells expand to more than 32 MB")

    def is_referred_to(self, node: Node) -> bool:
        return bool(name := id_of(node)) and f"#{name}" in self._links

    def is_anchor(self, name: str, kind: Type) -> bool:
        """Whether an `id` attribute with this value is only there to be referred to."""
        return not _declares(kind, "id") and (self._encoded or f"#{name}" in self._links)

    @cached_property
    def _identified(self) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for node in self._envelope.iter("*"):
            if name := id_of(node):
                if f"#{name}" in found:
                    self._ambiguous.add(f"#{name}")
                found[f"#{name}"] = node
        return found

    @cached_property
    def _links(self) -> set[str | None]:
        return set(map(link, self._envelope.iter("*")))


def id_of(node: Node) -> str | None:
    return node.get("id") or node.get(_ID)


def link(node: Node) -> str | None:
    """The `#id` for which an empty element stands."""
    if name := node.get(_REF):
        return f"#{name.removeprefix('#')}"
    href = node.get("href")
    return href if href and not len(node) and not (node.text or "").strip() else None


def _declares(kind: Type, attribute: str) -> bool:
    return any(field.name == attribute for field in kind.attributes)
