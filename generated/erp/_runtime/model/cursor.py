"""Where a walk stands. Stored results and export checkpoints keep this as JSON."""

import hashlib
from typing import Any

import msgspec

from ..common.values import encode_json

_DIGEST_CHARS = 12
_RECENT_DIGESTS = 200
_ITEMS_AT_ONCE = 100


class Cursor(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    position: Any = None
    """The next page's number, offset or token."""
    link: str | None = None
    """The query of the next page's address, in place of a position."""
    is_promised: bool = False
    """Whether the service has said that the page exists."""
    expects_list: bool = True
    place: tuple[str, ...] = ()
    """Where earlier replies held their items."""
    length: int = 0
    """The most items on one page so far."""
    pages: int = 0
    passed: int | None = None
    """The items before the next page, if the walk began at the first."""
    doubts_first: bool = False
    """Whether there may be a page 0, which the walk has left out."""
    empty_pages: int = 0
    """How many came in a row."""
    outcome: str | None = None
    """A digest of what the latest page said of its own success."""
    recent: tuple[str, ...] = ()
    """Digests of the latest pages and positions."""
    earlier: tuple[str, ...] = ()
    """Those of pages 1, 2, 4, 8 and so on, by which a cycle of any length shows in the end."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Cursor":
        if "digest" in stored:  # The first format knew only the first page and the latest.
            known = [stored[key][:_DIGEST_CHARS] for key in ("first", "digest")]
            stored = {**stored, "earlier": known}
        return msgspec.convert(stored, cls)

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields

    def has_seen(self, digest: str) -> bool:
        return digest in self.recent or digest in self.earlier

    def past(
        self, count: int, digest: str, position: str, place: tuple[str, ...], *, is_list: bool
    ) -> "Cursor":
        """After a page of `count` items with this digest, asked for by this position or link."""
        digests = (digest, digest_of(position))
        pages = self.pages + 1
        return Cursor(
            expects_list=is_list or (self.pages > 0 and self.expects_list),
            place=place or self.place,
            length=max(self.length, count),
            pages=pages,
            passed=None if self.passed is None else self.passed + count,
            doubts_first=self.doubts_first,
            empty_pages=0 if count else self.empty_pages + 1,
            recent=(*self.recent, *digests)[-_RECENT_DIGESTS:],
            earlier=self.earlier + (digests if pages.bit_count() == 1 else ()),
        )


def digest_of(value: str | list[Any]) -> str:
    """Of its JSON, which for a long list is never held whole."""
    if isinstance(value, str):
        return hashlib.sha256(encode_json(value)).hexdigest()[:_DIGEST_CHARS]
    digest = hashlib.sha256(b"[")
    for start in range(0, len(value), _ITEMS_AT_ONCE):
        digest.update(b"," if start else b"")
        digest.update(memoryview(encode_json(value[start : start + _ITEMS_AT_ONCE]))[1:-1])
    digest.update(b"]")
    return digest.hexdigest()[:_DIGEST_CHARS]
