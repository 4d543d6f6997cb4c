"""Files in a request. They are given in base64, never as a path on the server."""

from ...runtime.common.web.media import JSON, is_text
from ...runtime.contract.base import Schema
from .schemas.converter import Schemas
from .schemas.fields import Fields, with_note
from .schemas.keywords import types_of

_PLAIN_TEXT = {"type", "title", "description"}
BASE64: Schema = {"type": "string", "contentEncoding": "base64"}
_FILE: Schema = {
    "anyOf": [
        {
            "type": "object",
            "properties": {
                "content": BASE64,
                "text": {"type": "string"},
                "filename": {"type": "string"},
                "media_type": {"type": "string"},
            },
            "additionalProperties": False,
        },
        BASE64,
    ]
}


def _without_null(written: Schema, schemas: Schemas) -> Schema:
    schema = schemas.resolve(written)
    branches = [branch for branch in schema.get("anyOf", ()) if branch != {"type": "null"}]
    return schemas.resolve(branches[0]) if len(branches) == 1 else schema


def is_file(written: Schema, schemas: Schemas) -> bool:
    schema = _without_null(written, schemas)
    if "contentEncoding" in schema or set(types_of(schema)) - {"string", "null"}:
        return False
    return schema.get("format") == "binary" or not is_text(schema.get("contentMediaType", JSON))


def file_fields(fields: Fields, schemas: Schemas) -> dict[str, Schema]:
    files = {}
    for name, schema in fields.properties.items():
        if is_file(schema, schemas):
            files[name] = _FILE
        elif is_file(_without_null(schema, schemas).get("items", {}), schemas):
            files[name] = {"type": "array", "items": _FILE}
    return files


def with_files(fields: Fields, schemas: Schemas) -> tuple[Fields, list[str]]:
    """A multipart body's fields with each file as an upload, and the names of those."""
    properties = dict(fields.properties)
    files = file_fields(fields, schemas)
    plain = properties.get("file", {})
    if not files and plain.get("type") == "string" and plain.keys() <= _PLAIN_TEXT:
        files = {"file": _FILE}  # Some specs never say that the field `file` is one.
    for name, schema in files.items():
        described = {"description": schemas.resolve(properties[name]).get("description", "")}
        note = "A file's content in base64, or its plain `text`; not a path."
        properties[name] = with_note(schema | described, note)
    return Fields(properties, fields.required, fields.others), list(files)
