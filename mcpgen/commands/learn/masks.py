"""Masks for the personal data in replies. What the overlay masks already never gets here."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ...runtime.common.field_names import MASK, MaskedNames
from ...runtime.common.masks.patterns import NAMED
from ..init.masks import is_personal
from .findings import Findings, Proposal
from .plan import Read
from .shapes import values_in

_PLACES_SHOWN = 3


def learn_masks(replies: Sequence[tuple[Read, Any]], findings: Findings) -> None:
    mask = findings.server.overlay.mask
    names = MaskedNames(mask.fields, mask.reveal)
    seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for read, data in replies:
        values = [(name, str(value)) for name, value in values_in(data) if value != MASK]
        declared = {path.rpartition(".")[2] for path in read.tool.operation.reply_fields or ()}
        for name, text in values:
            if names.exempts(name):
                continue
            is_plain = name.replace("-", "_").isidentifier() and not any(_patterns_in(name))
            if is_plain and is_personal(name, ""):
                seen["fields", name][read.label] += 1
                continue
            # A key that no spec declares may itself be somebody's name.
            place = f"{name} of {read.label}" if name in declared else read.label
            for pattern in _patterns_in(text):
                if pattern not in mask.patterns:
                    seen["patterns", pattern][place] += 1
    for (key, name), places in sorted(seen.items()):
        what = "Values under this name" if key == "fields" else "Values that hold a match"
        shown = [f"{count} in {place}" for place, count in places.most_common(_PLACES_SHOWN)]
        rest = ", and others" if len(places) > _PLACES_SHOWN else ""
        evidence = f"{what}: {', '.join(shown)}{rest}."
        findings.proposals.append(Proposal("mask", ("mask", key), [name], evidence))


def _patterns_in(text: str) -> Iterator[str]:
    for name, pattern in NAMED.items():
        if any(pattern.accepts(match[0]) for match in pattern.regex.finditer(text)):
            yield name
