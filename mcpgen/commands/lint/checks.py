"""What would make a model misuse a server, or its overlay leak."""

from collections.abc import Iterator, Sequence

from ...diagnostics import Diagnostic
from .credentials import check_credentials
from .listing import check_clashes, check_listing, check_risks
from .replies import check_error_rules, check_masks, check_paging, check_selects
from .subject import Subject
from .wording import check_descriptions, check_likeness, check_parameters

__all__ = ["Subject", "findings_in"]

_CHECKS = (
    *(check_credentials, check_masks, check_selects, check_paging, check_error_rules),
    *(check_risks, check_listing),
    *(check_descriptions, check_parameters, check_likeness),
)


def findings_in(subjects: Sequence[Subject]) -> Iterator[Diagnostic]:
    for subject in subjects:
        for check in _CHECKS:
            yield from check(subject)
    yield from check_clashes(subjects)
