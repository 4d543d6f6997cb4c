"""A request body as arguments, and how the backend is to write it."""

from dataclasses import dataclass

from msgspec.structs import replace

from ...model import NamedArguments
from ...runtime.common.web.media import (
    BINARY,
    FORM,
    JSON,
    MULTIPART,
    bare,
    is_json,
    is_text,
    is_xml,
)
from ...runtime.contract.backends.rest import BodyFormat, BodyKind, FieldEncoding
from ...runtime.contract.base import Schema
from .nodes import Node
from .parameters import Parameter, Unsent, second_body, style_of
from .schemas.converter import Schemas
from .schemas.fields import Fields, fields_of, with_note
from .schemas.keywords import types_of
from .signature import Signature
from .uploads import BASE64, file_fields, is_file, with_files
from .xml_layout import xml_layout

_PREFERENCE = ("json", "form", "multipart", "xml", "text", "binary")


@dataclass(frozen=True)
class Body:
    """One way in which the spec lets the body be sent."""

    media_type: str
    schema: Node
    owner: Node
    """What holds `required` and `description`."""
    encodings: dict[str, FieldEncoding]


def offered_bodies(
    operation: Node, parameters: list[Parameter], unsent: list[Unsent]
) -> list[Body]:
    form = [parameter for parameter in parameters if parameter.place == "formdata"]
    whole = [parameter for parameter in parameters if parameter.place == "body"]
    consumes = operation.texts("consumes") or operation.files.root.texts("consumes")
    if "requestBody" in operation:
        unsent.extend(map(second_body, form + whole))
        return bodies_of("the body", operation["requestBody"].follow(), unsent)
    unsent.extend(map(second_body, whole if form else whole[1:]))
    if form:
        return [_form_body(operation, form, consumes)]
    return [
        Body(media_type, parameter.node["schema"], parameter.node, {})
        for parameter in whole[:1]
        for media_type in consumes or [JSON]
    ]


def bodies_of(name: str, owner: Node, unsent: list[Unsent]) -> list[Body]:
    """One for each media type under `content`."""
    content = [(media_type, media.follow()) for media_type, media in owner["content"].entries()]
    if not content and (owner.flag("required") or owner.mapping.keys() & {"schema", "properties"}):
        fix = "add a media type and its schema under `content`"
        unsent.append(Unsent(name, "it has no `content`", owner, fix))
    return [Body(label, media["schema"], owner, _encodings(media)) for label, media in content]


def _encodings(media: Node) -> dict[str, FieldEncoding]:
    encodings: dict[str, FieldEncoding] = {}
    for name, node in media["encoding"].entries():
        if any(key in node for key in ("style", "explode", "allowReserved")):
            encodings[name] = FieldEncoding(styled=style_of(node, "query"))
        elif media_type := node.text("contentType").partition(",")[0].strip():
            encodings[name] = FieldEncoding(media_type=None if "*" in media_type else media_type)
    return encodings


def _form_body(operation: Node, form: list[Parameter], consumes: list[str]) -> Body:
    """Swagger 2.0's formData parameters as one object."""
    required = [parameter.name for parameter in form if parameter.required]
    properties = {
        parameter.name: parameter.node.mapping | parameter.node["schema"].mapping
        for parameter in form
    }
    encodings = {
        parameter.name: FieldEncoding(styled=style_of(parameter.node, "query"))
        for parameter in form
        if parameter.node.text("type") == "array"
    }
    forms = sorted(name for name in consumes if bare(name) in (FORM, MULTIPART))
    schema = form[0].node.with_value({"properties": properties, "required": required})
    owner = operation.with_value({"required": bool(required)})
    return Body(forms[0] if forms else FORM, schema, owner, encodings)


def add_body(
    offered: list[Body], method: str, signature: Signature, schemas: Schemas, place: str = "body"
) -> tuple[BodyFormat, NamedArguments | str]:
    """Adds the arguments of the most convenient body. Returns its format and those arguments."""
    body = min(offered, key=lambda body: _rank(body, method))
    schema = schemas.convert(body.schema)
    fields = fields_of(schema, schemas)
    kind, media_type = _settle(body.media_type, schemas.resolve(schema), fields, schemas)
    form = BodyFormat(
        kind=kind,
        media_type=media_type,
        encodings=body.encodings if kind in ("form", "multipart") else {},
        xml=xml_layout(body.schema) if kind == "xml" else (),
    )
    stated = body.owner.flag("required")
    if fields and kind not in ("text", "binary"):
        # Generators leave `required` out for bodies that the service does need.
        is_needed = stated or (stated is None and method in ("POST", "PUT", "PATCH"))
        if kind == "multipart":
            fields, files = with_files(fields, schemas)
            form = replace(form, files=tuple(files))
        return _add_fields(form, fields, signature, place, is_needed=is_needed)
    description = body.owner.text("description") or schemas.resolve(schema).get("description")
    notes = {"description": description} if description else {}
    if kind == "binary":
        schema = with_note(BASE64 | notes, f"The content ({media_type}) in base64.")
    elif kind == "text":
        is_string = types_of(schemas.resolve(schema)) == ["string"] and not is_file(schema, schemas)
        schema = with_note(
            (schema if is_string else {"type": "string"}) | notes, f"Sent as it is ({media_type})."
        )
    elif kind in ("form", "multipart"):
        schema = {"type": "object"} | schema | notes
    else:
        schema = schema | notes
    argument = signature.add(place, place, schema, required=bool(stated))
    return replace(form, argument=argument), argument


def _kind(media_type: str) -> BodyKind:
    if is_json(media_type) or bare(media_type) in ("*/*", "application/*", ""):
        return "json"
    if bare(media_type) == FORM:
        return "form"
    if bare(media_type).startswith("multipart/"):
        return "multipart"
    if is_xml(media_type):
        return "xml"
    return "text" if is_text(media_type) else "binary"


def _rank(body: Body, method: str) -> tuple[bool, bool, bool, int]:
    media_type, shape = bare(body.media_type), body.schema.text("type")
    is_favourite = (media_type == "text/uri-list" and shape in ("string", "array")) or (
        media_type == "application/json-patch+json" and (method, shape) == ("PATCH", "array")
    )
    order = _PREFERENCE.index(_kind(media_type))
    return not is_favourite, media_type != JSON, "*" in media_type, order


def _settle(
    media_type: str, schema: Schema, fields: Fields | None, schemas: Schemas
) -> tuple[BodyKind, str]:
    """The kind of body and its Content-Type, where the schema corrects the media type."""
    kind, is_vague = _kind(media_type), "*" in media_type or not media_type
    if kind in ("json", "form", "multipart") and is_file(schema, schemas):
        return "binary", BINARY if is_vague or kind != "json" else media_type
    if kind == "form" and fields and file_fields(fields, schemas):
        return "multipart", MULTIPART
    if kind in ("form", "multipart") and "array" in types_of(schema):
        return "json", JSON  # A list has no field names, so the service cannot mean a form.
    if (is_vague or kind in ("form", "xml")) and types_of(schema) == ["string"]:
        return "text", "text/plain" if is_vague else media_type
    if kind == "xml" and not fields and "array" not in types_of(schema):
        return "text", media_type
    if kind == "text" and fields and "yaml" in media_type:
        return "json", media_type  # JSON is YAML.
    if is_vague:
        plain = {"json": JSON, "text": "text/plain", "xml": "application/xml"}
        return kind, (plain | {"multipart": MULTIPART}).get(kind, BINARY)
    return kind, media_type


def _add_fields(
    form: BodyFormat, fields: Fields, signature: Signature, place: str, *, is_needed: bool
) -> tuple[BodyFormat, NamedArguments]:
    arguments = {}
    for name, schema in fields.properties.items():
        if name in fields.required and not is_needed and len(fields.properties) > 1:
            schema = with_note(schema, "Required if any other field of the body is given.")
        required = is_needed and name in fields.required
        arguments[name] = signature.add(name, place, schema, required=required)
    others = None
    if fields.others:
        schema = {
            "type": "object",
            "description": "Further fields of the body, beyond those that are arguments.",
            "additionalProperties": fields.others,
        }
        others = signature.add("other_fields", place, schema, required=False)
    form = replace(
        form,
        always=is_needed,
        needs=() if is_needed else tuple(name for name in arguments if name in fields.required),
        others=others,
        renamed={name: argument for name, argument in arguments.items() if name != argument},
    )
    return form, NamedArguments(arguments, others)
