"""The server's readers of SOAP and XML replies."""

import json
from collections.abc import Callable
from email.message import Message
from random import Random
from typing import Any

from multidict import CIMultiDict, CIMultiDictProxy

from mcpgen.runtime.backends.soap.decoding import Decoder
from mcpgen.runtime.backends.soap.replies import read_reply
from mcpgen.runtime.backends.web.messages import WebResponse
from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.common.field_names import is_secret
from mcpgen.runtime.common.values import encode_json
from mcpgen.runtime.common.web.xml import read_document
from mcpgen.runtime.contract.sources import SoapSource
from mcpgen.runtime.model.reply import Reply
from tests.fuzz.mutations import TEXT, inserting
from tests.fuzz.runner import Target
from tests.fuzz.soap_replies import CONTRACT, sample
from tests.fuzz.tree_mutations import change_xml
from tests.fuzz.xml_writing import Element, Writer, some_text

_WORDS = inserting(
    *(' href="#id0"', ' id="id0"', ' xsi:nil="true"', ' xsi:type="t:Item"', ' enc:ref="id1"'),
    *(' enc:arrayType="xs:int[2,1]"', ' enc:position="[1]"', ' enc:arraySize="* 2"', ' xmlns=""'),
    *("<![CDATA[", "]]>", "<!DOCTYPE a>", "&#xD83D;", "&#x1A;", "<e:Fault/>", "\r\n--part\r\n"),
    *("idna", "punycode", "utf-7", "utf-16", "hex", "; name*=a; name*0=b", "multipart/mixed"),
)


def new_dice(data: bytes, chance: Random, seeds: Any) -> bytes:
    """For a target whose input only seeds what it makes up."""
    return str(chance.getrandbits(64)).encode()


def _raised(kind: type[Exception], read: Callable[..., object], *arguments: Any) -> Any:
    try:
        result = read(*arguments)
    except kind as error:
        return error
    raise AssertionError(f"{result} was read from {arguments}")


def _header(content_type: str) -> Message:
    header = Message()
    header["Content-Type"] = content_type
    return header


def read_soap(operation: str, content_type: str, body: bytes, status: int = 200) -> Reply:
    header, headers = _header(content_type), CIMultiDict({"Content-Type": content_type})
    media_type, charset = header.get_content_type(), header.get_content_charset()
    response = WebResponse(status, CIMultiDictProxy(headers), body, media_type, charset)
    decoder = Decoder(SoapSource(budgets=None, breaker=None))
    return read_reply(CONTRACT, CONTRACT.operations[operation], response, decoder, is_secret)


def _same_soap_value(dice: bytes) -> None:
    chance = Random(dice)
    operation, content_type, body, data, fault = sample(chance)
    if fault:
        error = _raised(
            ToolError, read_soap, operation, content_type, body, chance.choice((200, 500))
        )
        assert error.details.get("fault") == fault, (error.details, body)
        return
    reply = read_soap(operation, content_type, body)
    # As text, since True equals 1.
    found, wanted = (json.dumps(each, sort_keys=True) for each in (reply.data, data))
    assert (found, reply.warnings, reply.attachments) == (wanted, (), ()), (wanted, reply, body)
    start = body[: chance.choice((chance.randrange(8, len(body)), -chance.randint(1, 30)))]
    assert "cannot be read" in _raised(ToolError, read_soap, operation, content_type, start).message


def _soap_seeds() -> list[bytes]:
    samples = (sample(Random(number)) for number in range(150))
    return [
        f"{each.operation}\n{each.content_type}\n".encode() + each.body
        for each in samples
        if b"\0<" not in each.body
    ]


def _read_soap(data: bytes) -> None:
    """The first two lines name the operation and give the Content-Type."""
    operation, content_type, body = [*data.split(b"\n", 2), b"", b""][:3]
    name = operation.decode(errors="replace")
    name = name if name in CONTRACT.operations else "encoded"
    # The HTTP client refuses longer headers, and reads the media type and charset in its own way.
    header = content_type[:8000].decode("ascii", "ignore").replace("charset*", "")
    try:
        reply = read_soap(name, header.replace("*", ""), body)
    except ToolError as error:
        encode_json([error.message, error.details])
        raise
    encode_json([reply.data, reply.warnings, [each.name for each in reply.attachments]])


def _change_envelope(data: bytes, chance: Random, seeds: Any) -> bytes:
    *lines, body = data.split(b"\n", 2)
    others = [seed.split(b"\n", 2)[2] for seed in seeds if b"\ntext/xml" in seed[:20]]
    return b"\n".join([*lines, change_xml(body, chance, others)])


def _some_xml(chance: Random, name: str, depth: int = 0) -> tuple[Any, Element]:
    attributes = {key: some_text(chance) for key in ("id", "unit") if chance.random() < 0.2}
    value: dict[str, Any] = {f"@{key}": text for key, text in attributes.items()}
    if depth == 3 or (depth and chance.random() < 0.6):
        text = some_text(chance)
        leaf = value | {"#text": text} if value and text else value or text
        return leaf, Element(name, text, attributes)
    children = []
    for key in chance.sample(("a", "b", "row", "x.y"), chance.randint(1, 3)):
        written = chance.choice((key, f"n:{key}"))
        made = [_some_xml(chance, written, depth + 1) for _ in range(chance.choice((1, 1, 2)))]
        value[key] = [each for each, _ in made] if made[1:] else made[0][0]
        children += [element for _, element in made]
    return value, Element(name, children, attributes | ({} if depth else {"xmlns:n": "urn:n"}))


def _xml_sample(chance: Random) -> tuple[Any, str | None, bytes]:
    value, root = _some_xml(chance, "reply")
    content_type, body = Writer(chance).reply(root)
    return value, _header(content_type).get_content_charset(), body


def _same_xml_value(dice: bytes) -> None:
    value, charset, body = _xml_sample(chance := Random(dice))
    warnings: list[str] = []
    assert read_document(body, charset, warnings.append) == ("reply", value), body
    assert all("comments" in warning for warning in warnings), (warnings, body)
    _raised(
        ValueError, read_document, body[: chance.randrange(len(body))], charset, warnings.append
    )


class _UnreadableError(Exception):
    """The reader's own ValueError, unlike one of a library's subclasses that slips through."""


def _read_xml(data: bytes) -> None:
    warnings: list[str] = []
    try:
        content = read_document(data, None, warnings.append)
    except ValueError as error:
        if str(error).startswith(("it ", "an element ")):
            raise _UnreadableError from error
        raise
    encode_json([content, warnings])


TARGETS = [
    Target("soap-same-value", _same_soap_value, lambda: [b""], (), [new_dice], quick_runs=400),
    Target(
        "soap-reply",
        _read_soap,
        _soap_seeds,
        (ToolError,),
        (*TEXT, _WORDS, _WORDS, *[_change_envelope] * 6),
        quick_runs=300,
    ),
    Target("xml-same-value", _same_xml_value, lambda: [b""], (), [new_dice], quick_runs=200),
    Target(
        "xml-reply",
        _read_xml,
        lambda: [_xml_sample(Random(number))[2] for number in range(60)],
        (_UnreadableError,),
        (*TEXT, _WORDS, change_xml, change_xml),
        quick_runs=200,
    ),
]
