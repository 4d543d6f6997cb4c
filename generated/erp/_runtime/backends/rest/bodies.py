"""Arguments as a request's body."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus

from ...common.errors import ToolError
from ...common.values import encode_json, json_text
from ...common.web.base64_text import decode_base64
from ...common.web.charsets import codec_for, url_codec, writing_codec
from ...common.web.media import charset_of, with_charset
from ...contract.requests import Arguments
from .parameters import check_own_names, refusal
from .styles import Escape, Pairs, pairs, text_of

Binding = Mapping[str, Any]
"""How the spec reader says that a body is written: see sources/openapi/bodies.py."""


@dataclass(frozen=True, slots=True)
class Body:
    content: bytes
    media_type: str
    shown: Any
    """For a preview: the JSON value or the text, and of a file only its size."""


def build_body(binding: Binding, arguments: Arguments, charset: str | None) -> Body | None:
    """`charset` is the overlay's, which outranks one in the spec's media type."""
    if not _is_given(binding, arguments):
        return None
    value = _value(binding, arguments)
    kind, media_type = binding["kind"], binding["media_type"]
    if kind == "binary":
        content = decoded_file(binding["argument"], value)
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
        from .multipart import multipart_body

        return multipart_body(binding, value, charset)
    if kind == "xml":
        from .xml import xml_document

        text = xml_document(binding["xml"], value, charset or "UTF-8")
        return Body(text.encode(codec, "xmlcharrefreplace"), media_type, text)
    if kind == "form":
        escape = partial(quote_plus, safe="", encoding=url_codec(charset))
        fields = [form_pairs(binding, name, item, escape) for name, item in value.items()]
        text = "&".join(f"{key}={item}" for found in fields for key, item in found)
        return Body(text.encode(), media_type, text)
    text = text_of(value)
    if not charset and not text.isascii() and media_type.startswith("text/"):
        media_type += "; charset=utf-8"  # Or older services would read it as Latin-1.
    return Body(text.encode(codec), media_type, text)


def whole_query(binding: Binding, arguments: Arguments, charset: str | None) -> str:
    """A `querystring` parameter, which is written as a body is."""
    body = build_body(binding, arguments, charset)
    if body is None:
        return ""
    return body.content.decode() if binding["kind"] == "form" else quote(body.content, safe="")


def form_pairs(binding: Binding, name: str, value: Any, escape: Escape) -> Pairs:
    encoding = binding.get("encodings", {}).get(name, {})
    if "styled" in encoding:
        found = pairs(name, value, encoding["styled"], escape)
        if isinstance(value, dict) and encoding["styled"].get("explode"):
            others = {
                escape(field) for field in binding.get("fields", {}).values() if field != name
            }
            check_own_names(name, found, others)
        return found
    if "json" in encoding.get("media_type", "") and isinstance(value, list):
        value = json_text(value)
    # With no style stated, a list repeats its name and an object is JSON.
    return pairs(name, value if isinstance(value, list) else [value], {"explode": True}, escape)


def decoded_file(argument: str, text: Any, advice: str = "") -> bytes:
    """`advice` names another way to give the file, if there is one."""
    try:
        return decode_base64(str(text))
    except ValueError as error:
        raise refusal(argument, f"{error}{advice}") from None


def _is_given(binding: Binding, arguments: Arguments) -> bool:
    if "argument" in binding:
        name = binding["argument"]
        return name in arguments and (arguments[name] is not None or binding["kind"] == "json")
    if binding.get("always"):
        return True
    if binding.get("others") not in arguments and arguments.keys().isdisjoint(binding["fields"]):
        return False
    if missing := [name for name in binding.get("needs", ()) if name not in arguments]:
        raise ToolError(
            "invalid_arguments",
            f"A body also needs {', '.join(missing)}. Ask the user for what you do not know.",
        )
    return True


def _value(binding: Binding, arguments: Arguments) -> Any:
    if "argument" in binding:
        return arguments[binding["argument"]]
    fields = binding["fields"]
    value = {fields[name]: item for name, item in arguments.items() if name in fields}
    if "others" in binding and (others := arguments.get(binding["others"])):
        check_own_names(binding["others"], list(others.items()), set(fields.values()))
        value |= others
    return value
