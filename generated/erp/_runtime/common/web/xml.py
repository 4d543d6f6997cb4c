"""XML replies: parsed safely, and turned into JSON where no schema says how."""

import codecs
import io
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

from lxml import etree

from ..values import MAX_NESTING, Warn
from .charsets import codec_for
from .xml_repairs import (
    STEP,
    found_outside_cdata,
    with_control_codes_as_text,
    with_surrogates_joined,
)

MOST_ATTRIBUTES = 1000
"""Of one element. lxml takes quadratic time to list them."""
_TOO_DEEP = f"it nests more than {MAX_NESTING} levels deep"
_MOST_WARNINGS = 10
_MOST_NAMES_SHOWN = 10
_NIL = "{http://www.w3.org/2001/XMLSchema-instance}nil"
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]{1,64})""")
# Each element's name holds a copy of its namespace.
_LONG_NAMESPACE = re.compile(rb"""xmlns[^\s=<>]{0,200}+\s*+=\s*+(?:"[^"<]{1000}|'[^'<]{1000})""")
_STRAY_MARKS = re.compile(rb"(?:\s*+\xef\xbb\xbf)++")
_COMMENT_OR_INSTRUCTION = re.compile(rb"<(?:!--|\?(?!xml))")
_FAILURE = re.compile("error|(?<!de)fault|exception|fail", re.IGNORECASE)


def parse_xml(
    data: bytes, charset: str | None = None, warn: Warn = lambda text: None
) -> etree._Element:
    """The root element. Raises ValueError.

    As in RFC 7303, a BOM outranks the header's charset, which outranks the XML declaration.
    """
    data = _as_utf8(data, charset).removeprefix(codecs.BOM_UTF8)
    if stray := _STRAY_MARKS.match(data):
        warn("The reply starts with stray byte order marks, which were dropped.")
        data = data[stray.end() :]
    data = with_surrogates_joined(data.lstrip())
    readable = with_control_codes_as_text(data)
    if readable is not data:
        warn("The reply holds control characters that XML forbids. Each is shown as in &#x1A;.")
    if any(found_outside_cdata(_LONG_NAMESPACE, data)):
        raise ValueError("it has a namespace of 1000 characters or more")
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        recover=True,  # For namespaces alone: any other error is raised below.
        huge_tree=True,  # Or a text of 10 MB, such as a file in base64, would be refused.
    )
    try:
        root = etree.fromstring(readable, parser)
    except etree.XMLSyntaxError as error:
        raise _malformed(error.msg) from None
    # ASP.NET services use namespaces that are no URIs, such as "My Service".
    log: Any = parser.error_log
    for entry in log.filter_from_errors():
        if entry.type_name != "WAR_NS_URI":
            raise _malformed(f"{entry.message}, line {entry.line}")
    dtd: Any = root.getroottree().docinfo.internalDTD
    if dtd is not None and (dtd.entities() or next(root.iter(etree.Entity), None) is not None):
        raise ValueError("it uses XML entities, which are never expanded")
    if data.count(b"<") > MAX_NESTING and root.xpath(f"boolean({'*/' * (MAX_NESTING - 1)}*)"):
        raise ValueError(_TOO_DEEP)
    return root


def _malformed(cause: str) -> ValueError:
    is_deep = cause.startswith("Excessive depth")  # The parser's own limit is far above ours.
    return ValueError(_TOO_DEEP if is_deep else f"it is not well-formed XML: {cause}")


def _as_utf8(data: bytes, charset: str | None) -> bytes:
    # A byte order mark or zero bytes tell anything but plain UTF-8, and so are certain.
    if (detected := json.detect_encoding(data[:4])) != "utf-8":
        charset = detected.removesuffix("-sig")
    elif not charset:
        declared = _DECLARED_ENCODING.match(data[:1024].lstrip())
        charset = declared[1].decode() if declared else "utf-8"
        # .NET declares UTF-16 in any document that was once a string, and then sends UTF-8.
        charset = "utf-8" if charset.lower() == "utf-16" else charset
    codec = codec_for(charset)
    if codec is None:
        raise ValueError(f"it cannot be read as {charset}, which is no known encoding")
    if codec == "utf-8":
        return data
    result, decode = io.BytesIO(), codecs.getincrementaldecoder(codec)().decode
    try:
        for at in range(0, len(data), STEP):
            result.write(decode(data[at : at + STEP], at + STEP >= len(data)).encode())
    except UnicodeError as error:
        raise ValueError(f"it cannot be read as {charset}: {error}") from None
    return result.getvalue()


def read_document(data: bytes, charset: str | None, warn: Warn) -> tuple[str, Any]:
    """The root's name and its content. Raises ValueError."""
    root = parse_xml(data, charset, warn)
    warnings: dict[str, None] = {}
    content = xml_to_json(root, warnings.setdefault)
    for warning in list(warnings)[:_MOST_WARNINGS]:
        warn(warning)
    name = root.tag.rpartition("}")[2]
    if not content or _FAILURE.search(name):
        warn(f"The reply's root element, which `data` leaves out, is <{name}>.")
    if any(found_outside_cdata(_COMMENT_OR_INSTRUCTION, data)):
        warn("The reply's XML comments and processing instructions are left out.")
    return name, content


def attributes_of(element: etree._Element) -> dict[str, str]:
    """Raises ValueError."""
    if len(element.keys()) > MOST_ATTRIBUTES:
        raise ValueError(f"an element has more than {MOST_ATTRIBUTES} attributes")
    pairs: Any = element.items()
    return dict(pairs)


def xml_to_json(element: etree._Element, warn: Warn = lambda text: None) -> Any:
    """The element's content: text for a leaf, null if nil, else an object. Raises ValueError.

    Attributes are `@name`, text beside them is `#text`, and a repeated element is a list. Where
    text and elements are mixed, `#content` lists them in order. A name keeps its namespace only
    if a sibling would otherwise share it.
    """
    content: dict[str, Any] = {}
    nil = False
    if element.keys():
        attributes = attributes_of(element)
        nil = attributes.pop(_NIL, "").strip() in ("true", "1")
        content = {sys.intern(f"@{key}"): attributes[name] for name, key in _keys(attributes)}
    text = element.text
    if not len(element):
        if not content:
            return text or (None if nil else "")
        return content | {"#text": text} if text or nil else content
    # Only one child at a time is held as a Python object.
    groups: dict[str, list[Any]] = {}
    tails = (child.tail for child in element)
    if (text and not text.isspace()) or any(tail and not tail.isspace() for tail in tails):
        return content | {"#content": _mixed(element, warn)}
    previous, is_interleaved = None, False
    for child in element:
        if (tag := child.tag) != previous:
            is_interleaved |= tag in groups
            items, previous = groups.setdefault(tag, []), tag
        items.append(xml_to_json(child, warn))
    keys = _keys(groups)
    if is_interleaved:
        names = ", ".join(key for _, key in keys[:_MOST_NAMES_SHOWN])
        warn(f"The order among the elements {names} is lost: they are grouped by name.")
    for name, key in keys:
        content[key] = groups[name] if len(groups[name]) > 1 else groups[name][0]
    return content


def _mixed(element: etree._Element, warn: Warn) -> list[Any]:
    keys = dict(_keys(dict.fromkeys(child.tag for child in element)))
    parts: list[Any] = [element.text]
    for child in element:
        parts += [{keys[child.tag]: xml_to_json(child, warn)}, child.tail]
    return [part for part in parts if part]


def _keys(names: Iterable[str]) -> list[tuple[str, str]]:
    """Each of these distinct names with its key. Interned, since every row has the same keys."""
    keys = [(name, sys.intern(name.rpartition("}")[2])) for name in names]
    if len({key for _, key in keys}) == len(keys):
        return keys
    uses = Counter(key for _, key in keys)
    return [(name, key if uses[key] == 1 else name) for name, key in keys]
