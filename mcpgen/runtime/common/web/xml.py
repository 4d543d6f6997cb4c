"""XML replies: parsed safely, and turned into JSON where no schema says how."""

import codecs
import json
import re
from collections.abc import Callable
from itertools import groupby
from typing import Any

from lxml import etree

from ..values import MAX_NESTING, Warn
from .charsets import codec_for

_NIL = "{http://www.w3.org/2001/XMLSchema-instance}nil"
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_FORBIDDEN_REFERENCE = re.compile(
    rb"&(#x0*(?:[0-8BCEFbcef]|1[0-9A-Fa-f])|#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));"
)
_SURROGATE_PAIR = re.compile(
    rb"&#(x[Dd][89ABab][0-9A-Fa-f]{2}|5[56][0-9]{3});&#(x[Dd][C-Fc-f][0-9A-Fa-f]{2}|5[67][0-9]{3});"
)
_CONTROL = bytes([*range(9), 11, 12, *range(14, 32)])
_STRAY_MARKS = re.compile(rb"(?:\s*+\xef\xbb\xbf)++")
_COMMENT_OR_INSTRUCTION = re.compile(rb"<!--|<\?(?!xml)")
_FAILURE = re.compile("error|(?<!de)fault|exception|fail", re.IGNORECASE)
_CDATA = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)


def parse_xml(
    data: bytes, charset: str | None = None, warn: Warn = lambda text: None
) -> etree._Element:
    """The root element. Raises ValueError.

    As in RFC 7303, a BOM outranks the header's charset, which outranks the XML declaration.
    """
    if data.startswith(_BOMS):
        charset = "utf-8" if data.startswith(codecs.BOM_UTF8) else "utf-16"
    else:
        data = data.lstrip()
        declared = _DECLARED_ENCODING.match(data)
        # Zero bytes tell UTF-16 that has no mark.
        charset = charset or (declared[1].decode() if declared else json.detect_encoding(data))
    data = _as_utf8(data, charset).removeprefix(codecs.BOM_UTF8)
    if stray := _STRAY_MARKS.match(data):
        warn("The reply starts with stray byte order marks, which were dropped.")
        data = data[stray.end() :]
    data = _replaced_outside_cdata(_SURROGATE_PAIR, _joined, data.lstrip())
    readable = _with_control_codes_as_text(data)
    if readable != data:
        warn("The reply holds control characters that XML forbids. Each is shown as in &#x1A;.")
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
        raise ValueError(f"it is not well-formed XML: {error.msg}") from None
    # ASP.NET services use namespaces that are no URIs, such as "My Service".
    log: Any = parser.error_log
    for entry in log.filter_from_errors():
        if entry.type_name != "WAR_NS_URI":
            raise ValueError(f"it is not well-formed XML: {entry.message}, line {entry.line}")
    dtd: Any = root.getroottree().docinfo.internalDTD
    if dtd is not None and (dtd.entities() or next(root.iter(etree.Entity), None) is not None):
        raise ValueError("it uses XML entities, which are never expanded")
    if data.count(b"<") > MAX_NESTING and root.xpath(f"boolean({'*/' * (MAX_NESTING - 1)}*)"):
        raise ValueError(f"it nests more than {MAX_NESTING} levels deep")
    return root


def _with_control_codes_as_text(data: bytes) -> bytes:
    """ASP.NET writes `&#x1A;`, which XML forbids and lxml cannot hold. It is kept as that text."""
    if len(data.translate(None, _CONTROL)) < len(data):
        data = re.sub(b"[%s]" % re.escape(_CONTROL), lambda match: b"&#x%X;" % match[0][0], data)
    return _replaced_outside_cdata(_FORBIDDEN_REFERENCE, lambda m: b"&amp;%s;" % m[1], data)


def _joined(pair: re.Match[bytes]) -> bytes:
    """Java writes a character beyond U+FFFF as references to its two UTF-16 halves."""
    high, low = (int(half[1:], 16) if half[:1] == b"x" else int(half) for half in pair.groups())
    if not 0xD800 <= high < 0xDC00 <= low < 0xE000:
        return pair[0]
    return b"&#%d;" % (0x10000 + ((high - 0xD800) << 10) + low - 0xDC00)


def _replaced_outside_cdata(
    pattern: re.Pattern[bytes], replacement: Callable[[re.Match[bytes]], bytes], data: bytes
) -> bytes:
    if not pattern.search(data):
        return data
    pieces = _CDATA.split(data)
    pieces[::2] = [pattern.sub(replacement, piece) for piece in pieces[::2]]
    return b"".join(pieces)


def _as_utf8(data: bytes, charset: str) -> bytes:
    codec = codec_for(charset) or charset
    try:
        return data if codec == "utf-8" else data.decode(codec).encode()
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"it cannot be read as {charset}: {error}") from None


def document_to_json(data: bytes, charset: str | None, warn: Warn) -> Any:
    return read_document(data, charset, warn)[1]


def read_document(data: bytes, charset: str | None, warn: Warn) -> tuple[str, Any]:
    """The root's name and its content. Raises ValueError."""
    root = parse_xml(data, charset, warn)
    content = xml_to_json(root, warn)
    name = root.tag.rpartition("}")[2]
    if not content or _FAILURE.search(name):
        warn(f"The reply's root element, which `data` leaves out, is <{name}>.")
    if _COMMENT_OR_INSTRUCTION.search(data) and _COMMENT_OR_INSTRUCTION.search(
        _CDATA.sub(b"", data)
    ):
        warn("The reply's XML comments and processing instructions are left out.")
    return name, content


def xml_to_json(element: etree._Element, warn: Warn = lambda text: None) -> Any:
    """The element's content: text for a leaf, null if nil, else an object.

    Attributes are `@name`, text beside them is `#text`, and a repeated element is a list. Where
    text and elements are mixed, `#content` lists them in order. A name keeps its namespace only
    if a sibling would otherwise share it.
    """
    attributes = {str(name): str(value) for name, value in element.attrib.items()}
    nil = attributes.pop(_NIL, None) in ("true", "1")
    children = list(element.iterchildren("*"))
    if not attributes and not children:
        return element.text or (None if nil else "")
    keys = _keys(list(attributes))
    content: dict[str, Any] = {f"@{keys[name]}": value for name, value in attributes.items()}
    if not children:
        if element.text or nil:
            content["#text"] = element.text
        return content
    keys = _keys([child.tag for child in children])
    if any(text and not text.isspace() for text in (element.text, *(c.tail for c in children))):
        parts: list[Any] = [element.text]
        for child in children:
            parts += [{keys[child.tag]: xml_to_json(child, warn)}, child.tail]
        return {**content, "#content": [part for part in parts if part]}
    groups: dict[str, list[Any]] = {}
    for child in children:
        groups.setdefault(keys[child.tag], []).append(xml_to_json(child, warn))
    if 1 < len(groups) < len(children) and len(groups) < len(
        list(groupby(c.tag for c in children))
    ):
        warn(f"The order among the elements {', '.join(groups)} is lost: they are grouped by name.")
    return content | {key: items if len(items) > 1 else items[0] for key, items in groups.items()}


def _keys(names: list[str]) -> dict[str, str]:
    keys = {name: name.rpartition("}")[2] for name in names}
    if len(set(keys.values())) == len(keys):
        return keys
    local = list(keys.values())
    return {name: key if local.count(key) == 1 else name for name, key in keys.items()}
