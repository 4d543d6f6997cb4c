"""Finds masks that hide nothing, as after a typing error or a renamed field."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..diagnostics import Diagnostic, did_you_mean
from ..documents import Document
from ..model import Server
from ..runtime.common.field_names import MaskedNames


def unmatched_masks(server: Server, documents: Sequence[Document]) -> Iterator[Diagnostic]:
    if not server.overlay.mask.fields:
        return
    names = _field_names(server)
    undescribed = sum(tool.operation.reply_fields is None for tool in server.offered)
    doubt = f", though {undescribed} tools' replies are not described" if undescribed else ""
    for document in documents:
        written = (document.data.get("mask") or {}).get("fields") or []
        for at, glob in enumerate(map(str, written if isinstance(written, list) else [written])):
            if not any(map(MaskedNames([glob], reveal=["*"]).covers, names)):
                # It may well hide a field of a reply that no spec describes.
                yield Diagnostic(
                    "note" if undescribed else "warning",
                    "unmatched-mask",
                    f"the mask {glob!r} matches no field of any spec{doubt}",
                    document.locate(["mask", "fields", at]),
                    did_you_mean(glob, names, "name a field by itself, without its path"),
                )


def _field_names(server: Server) -> list[str]:
    """Arguments count, since masks also hide them in the audit file."""
    names = {
        name
        for tool in server.tools
        for path in tool.operation.reply_fields or ()
        for name in (path, *path.split("."))
        if "." not in name
    }
    pending: list[Any] = [tool.schema for tool in server.tools]
    pending += [each for source in server.sources for each in source.spec.definitions.values()]
    while pending:
        schema = pending.pop()
        if isinstance(schema, dict):
            properties = schema.get("properties", {})
            names.update(properties)
            pending += [*properties.values(), schema.get("items")]
            pending += [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ())]
    return sorted(names)
