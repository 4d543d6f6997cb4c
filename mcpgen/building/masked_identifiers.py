"""Finds masks that hide what a later call needs."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..diagnostics import Diagnostic
from ..documents import Document
from ..model import Server
from ..runtime.common.field_names import MaskedNames


def masked_identifiers(server: Server, documents: Sequence[Document]) -> Iterator[Diagnostic]:
    """A name such as `token` is masked on a guess, and the model may have to pass its value on."""
    mask = server.overlay.mask
    is_guessed = MaskedNames(mask.fields, mask.reveal).may_be_identifier
    replies = [tool.operation.reply_fields for tool in server.offered]
    fields = {path.rpartition(".")[2] for paths in replies for path in paths or ()}
    masked = sorted(filter(is_guessed, fields))
    takers: dict[str, str] = {}
    for tool in server.offered:
        paging = tool.reply_rules.paging
        cursor = None if isinstance(paging, bool) else paging.position.name
        for argument, is_required in _arguments(tool.schema):
            if argument != cursor and is_guessed(argument):
                # The `token` of an invitation comes back as `invitation_token`.
                found = [name for name in masked if _letters(argument).endswith(_letters(name))]
                for name in found or ([argument] if is_required and None in replies else []):
                    takers.setdefault(name, tool.name)
    for name, taker in takers.items():
        yield Diagnostic(
            "note",
            "masked-identifier",
            f"{name!r} is masked in replies, as a secret's name, but {taker} takes such a value",
            documents[0].locate(["mask"]) if documents else None,
            f"if the model must pass it from one call to the next, add {name} to `mask.reveal`",
        )


def _arguments(schema: Any) -> Iterator[tuple[str, bool]]:
    """Each name at any depth, and whether it is required there."""
    if isinstance(schema, dict):
        for name, inner in schema.get("properties", {}).items():
            yield name, name in schema.get("required", ())
            yield from _arguments(inner)
        yield from _arguments(schema.get("items"))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
