"""The arguments with which a model passes back a confirmation or an approval."""

from ..contract.base import GATED_POLICIES, Schema
from ..contract.requests import Arguments

CONSENT_ARGUMENTS: dict[str, Schema] = {
    "confirm_token": {
        "type": "string",
        "description": "Only from a confirmation_required error, after the user has agreed.",
    },
    "approval_id": {
        "type": "string",
        "description": "Only from an approval_required error, after it is approved.",
    },
}


def with_consent_arguments(schema: Schema, policy: str) -> Schema:
    if policy not in GATED_POLICIES:
        return schema
    return {**schema, "properties": {**schema["properties"], **CONSENT_ARGUMENTS}}


def split_consent(arguments: Arguments) -> tuple[Arguments, dict[str, str]]:
    """The call's own arguments, and the token or approval given beside them."""
    if arguments.keys().isdisjoint(CONSENT_ARGUMENTS):
        return arguments, {}
    own = {name: value for name, value in arguments.items() if name not in CONSENT_ARGUMENTS}
    return own, {name: str(arguments[name]) for name in CONSENT_ARGUMENTS if arguments.get(name)}
