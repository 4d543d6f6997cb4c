"""The overlay's JMESPath expressions over a reply."""

from typing import Any

from ..common.errors import ToolError
from ..contract.details import ReplyRules
from ..model.reply import Reply


def evaluate(expression: str, data: Any) -> Any:
    import jmespath

    try:
        return jmespath.search(expression, data)
    except (jmespath.exceptions.JMESPathError, TypeError) as error:
        # The library's own message quotes the reply, unmasked.
        message = f"The expression {expression} does not fit the reply"
        raise ToolError(
            "upstream_error", f"{message} ({type(error).__name__}). Tell the user."
        ) from None


def is_true(value: Any) -> bool:
    """As JMESPath has it, where 0 is true."""
    return value is not False and value not in (None, "", [], {})


def check_reported_failure(rules: ReplyRules, reply: Reply) -> None:
    if rules.error_when and is_true(evaluate(rules.error_when, reply.data)):
        said = evaluate(rules.error_message, reply.data) if rules.error_message else None
        message = f"The service reported a failure{f': {said}' if said else '.'}"
        raise ToolError(
            "upstream_error", message, status=reply.status, body=reply.named(reply.data)
        )
