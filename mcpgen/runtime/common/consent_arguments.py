"""The arguments with which a model passes back a confirmation or an approval."""

from ..contract.base import GATED_POLICIES
from .schemas import Schema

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
