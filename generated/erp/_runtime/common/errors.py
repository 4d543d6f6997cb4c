"""Failures that reach the model as a result. A message says what happened and what to do next."""

from typing import Any, Literal

from .values import MAX_NESTING

Code = Literal[
    "invalid_arguments",
    "not_found",
    "forbidden",
    "conflict",
    "confirmation_required",
    "approval_required",
    "declined",
    "rate_limited",
    "busy",
    "unavailable",
    "timeout",
    "outcome_unknown",
    "upstream_error",
    "hook_error",
    "not_configured",
]


class ToolError(Exception):
    """`details` become further keys of the error object: `status`, `body`, `retry_after`."""

    is_in_reply = False
    """Whether the upstream did answer, and its reply holds this in place of data."""

    def __init__(self, code: Code, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = {key: value for key, value in details.items() if value is not None}

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, **self.details}


class UpstreamDown(ToolError):
    """The upstream did not do the work and may recover: a read is retried, the breaker counts."""


class AnswerLost(UpstreamDown):
    """The request may have been carried out. For a write this becomes `outcome_unknown`."""


class CredentialsRejected(ToolError):
    """The upstream refused the server's credentials before doing anything, as with a 401."""


def outcome_unknown(cause: str, **details: Any) -> ToolError:
    advice = "The change may or may not have been made. Check that before you try again."
    return ToolError("outcome_unknown", f"{cause} {advice}", **details)


def too_deep(status: int | None) -> ToolError:
    return ToolError(
        "upstream_error",
        f"The service answered, but its reply nests more than {MAX_NESTING} levels deep. "
        "Tell the user; do not repeat a call that changes data.",
        status=status,
    )
