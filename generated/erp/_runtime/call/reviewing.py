"""Makes the review of a prepared call: masked for its caller, or with real values to approve."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

from ..common.values import json_safe
from ..guards.review.fields import as_the_model_names, fields_of, left_out
from ..guards.review.structure import PresentRow, Review
from ..guards.review.values import one_line
from ..model.stages import PreparedCall
from ..results.masking import Masker

_MAX_ACTION_CHARS = 600


class Reviewer:
    def __init__(
        self, masker: Masker, read_row: Callable[[PreparedCall], Awaitable[PresentRow]]
    ) -> None:
        self._masker = masker
        self.read_row = read_row

    @cached_property
    def _secrets_only(self) -> Masker:
        return self._masker.secrets_only()

    def for_caller(self, request: PreparedCall, row: PresentRow) -> Review:
        quoted = [request.tool_call.arguments, request.tool_call.quoted]

        def mask(value: Any) -> Any:
            return self._masker.message(value, quoted)

        return _review(request, row, mask, is_masked=True)

    def for_approver(self, request: PreparedCall, row: PresentRow) -> Review:
        """The row stays masked: a requester who is an approver too would else read any row."""
        masker, quoted = self._secrets_only, [request.tool_call.arguments, request.tool_call.quoted]
        # As data, or a caller could hide any value by repeating it in a password field.
        return _review(request, row, masker.data, lambda raw: masker.message(raw, quoted))


def _review(
    request: PreparedCall,
    row: PresentRow,
    mask_values: Callable[[Any], Any],
    mask_request: Callable[[Any], Any] | None = None,
    *,
    is_masked: bool = False,
) -> Review:
    tool = request.tool
    # What is sent, with the overlay's and the hooks' values. A mask may know either name.
    sent = mask_values(json_safe(request.call.arguments))
    arguments = (
        mask_values(as_the_model_names(sent, rules)) if (rules := tool.details.rules) else sent
    )
    return Review(
        action=one_line(tool.details.purpose, _MAX_ACTION_CHARS),
        fields=tuple(fields_of(tool, arguments, row.values)),
        row=row.status,
        left_out=tuple(left_out(tool, as_the_model_names(request.call.arguments, rules))),
        keeps_the_rest=tool.details.merge is not None,
        details=(mask_request or mask_values)(json_safe(request.prepared.preview())),
        is_masked=is_masked,
    )
