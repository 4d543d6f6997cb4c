"""The arguments with which a caller shapes a read's result. They are never sent upstream."""

from ...contract.base import Schema

FIELDS, LIMIT = "result_fields", "result_limit"
RESULT_ARGUMENTS: dict[str, Schema] = {
    FIELDS: {
        "type": "array",
        "items": {"type": "string"},
        "maxItems": 200,
        "description": "Keeps only these fields of each item. Nested: a.b",
    },
    LIMIT: {
        "type": "integer",
        "minimum": 1,
        "description": "How many items to return, across pages.",
    },
}
