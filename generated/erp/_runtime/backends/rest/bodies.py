"""Arguments as a request's body."""

from collections.abc import Collection
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus

from ...common.errors import ToolError
from ...common.values import encode_json, json_text
from ...common.web.charsets import codec_for, url_codec, writing_codec
from ...common.web.media import charset_of, with_charset
from ...contract.backends.rest import BodyFormat
from ...contract.requests import UNSET, Arguments, OpenObject, without_unset
from ...model.backend import Call
from .forms import Body, decoded_file, form_pairs
from .multipart import multipart_body
from .parameters import check_own_names
from .styles import text_of


def build_body(form: BodyFormat, given: Any, call: Call, charset: str | None) -> Body | None:
    """`charset` is the overlay's, which outranks one in the spec's media type."""
    declared, value = _content(form, given, call)
    if value is UNSET or (value is None and form.kind != "json"):
        return None
    kind, media_type = form.kind, form.media_type
    if kind == "binary":
        content = decoded_file(form.argument or "body", value)
        return Body(content, media_type, {"bytes": len(content)})
    if charset:
        media_type = with_charset(media_type, charset)
    elif ";" in media_type and codec_for(charset_of(media_type)):
        charset = charset_of(media_type)
    codec = writing_codec(charset)
    if kind == "json":
        content = json_text(value).encode(codec) if charset else encode_json(value)
        return Body(content, media_type, value)
    if kind == "multipart":
        return multipart_body(form, value, declared, charset)
    if kind == "xml":
        from .xml import xml_document

        text = xml_document(form.xml, value, charset or "UTF-8")
        return Body(text.encode(codec, "xmlcharrefreplace"), media_type, text)
    if kind == "form":
        escape = partial(quote_plus, safe="", encoding=url_codec(charset))
        fields = [form_pairs(form, name, item, declared, escape) for name, item in value.items()]
        text = "&".join(f"{key}={item}" for found in fields for key, item in found)
        return Body(text.encode(), media_type, text)
    text = text_of(value)
    if not charset and not text.isascii() and media_type.startswith("text/"):
        media_type += "; charset=utf-8"  # Or older services would read it as Latin-1.
    return Body(text.encode(codec), media_type, text)


def whole_query(form: BodyFormat, given: Any, call: Call, charset: str | None) -> str:
    """A `querystring` parameter, which is written as a body is."""
    body = build_body(form, given, call, charset)
    if body is None:
        return ""
    return body.content.decode() if form.kind == "form" else quote(body.content, safe="")


def _content(form: BodyFormat, given: Any, call: Call) -> tuple[Collection[str], Any]:
    """The names of the fields that are arguments, and the value to send or UNSET."""
    if form.argument or not isinstance(given, dict | OpenObject):
        return (), given
    body = given if isinstance(given, OpenObject) else OpenObject(given, UNSET)
    fields = _in_order_given(without_unset(body.fields), form, call)
    if not (fields or form.always) and body.others is UNSET:
        return (), UNSET
    if missing := [form.argument_for(name) for name in form.needs if name not in fields]:
        raise ToolError(
            "invalid_arguments",
            f"A body also needs {', '.join(missing)}. Ask the user for what you do not know.",
        )
    if body.others:
        check_own_names(form.others or "body", list(body.others.items()), set(body.fields))
        fields |= body.others
    return body.fields.keys(), fields


def _in_order_given(fields: Arguments, form: BodyFormat, call: Call) -> Arguments:
    """Some services need one field before another, such as an upload's key before its file."""
    positions = {argument: at for at, argument in enumerate(call.arguments)}
    names = sorted(fields, key=lambda name: positions.get(form.argument_for(name), len(positions)))
    return {name: fields[name] for name in names}
