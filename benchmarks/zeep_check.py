"""Compares a request with the one that zeep would send for the same arguments.

    judge = Judge(Path("service.wsdl"))
    judge.differences("GetOrder", {"id": 7}, preview)    # [] if they agree

Prefixes do not count, nor do WS-Addressing headers, whose ids are new each time. zeep does not
write SOAP encoding's type marks, so in encoded messages only names and values count.
"""

import base64
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import zeep
from lxml import etree
from zeep import xsd
from zeep.wsdl.bindings.soap import Soap11Binding, Soap12Binding

XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
ENCODING_MARKS = ("}type", "}encodingStyle", "}arrayType")


class NoVerdict(Exception):
    """zeep cannot open the WSDL, or does not take the arguments."""


class _FilesOnly(zeep.Transport):
    def load(self, url: str) -> bytes:
        # A single letter is a Windows drive.
        if len(urlsplit(url).scheme) > 1:
            raise OSError(f"{url} is no local file")
        return Path(url).read_bytes()


class Judge:
    def __init__(self, wsdl: Path) -> None:
        try:
            self._client = zeep.Client(str(wsdl), transport=_FilesOnly())
        except Exception as error:  # zeep raises all kinds.
            raise NoVerdict(repr(error)) from error

    def differences(self, key: str, arguments: dict[str, Any], preview: Any) -> list[str]:
        """`key` is the operation's in an overlay. `preview` is a dry run's data."""
        is_older = "SOAPAction" in preview["headers"]
        try:
            envelope, headers = self._request(key, dict(arguments), is_older)
        except Exception as error:
            raise NoVerdict(repr(error)) from error
        is_encoded = ":encodingStyle=" in preview["body"]
        ours = _lines(etree.fromstring(preview["body"].encode()), "", is_encoded)
        theirs = _lines(etree.fromstring(etree.tostring(envelope)), "", is_encoded)
        header = "SOAPAction" if is_older else "Content-Type"
        pairs = [(preview["headers"][header], headers[header]), *zip_longest(ours, theirs)]
        return [f"ours {one}, zeep's {other}" for one, other in pairs if one != other]

    def _request(self, key: str, arguments: dict[str, Any], is_older: bool) -> Any:
        # An imported file's bindings are reached only through the ports.
        document = self._client.wsdl
        owner, _, name = key.rpartition(".")
        used = [
            port.binding
            for service in document.services.values()
            for port in service.ports.values()
            if owner in ("", service.name, port.name)
        ]
        bindings = [
            binding
            for binding in (*used, *document.bindings.values())
            if isinstance(binding, Soap11Binding if is_older else Soap12Binding)
            and name in binding.all()
        ]
        if not bindings:
            raise LookupError("zeep has no such operation")
        message, headers = bindings[0].get(name).input, arguments.pop("soap_headers", None)
        values = self._fields(message.body.type, arguments) if arguments else {}
        if headers:
            # zeep knows a header by its part's name.
            parts = {
                each.qname.localname: (key, each) for key, each in message.header.type.elements
            }
            values["_soapheaders"] = {
                parts[key][0]: self._value(parts[key][1].type, item)
                for key, item in headers.items()
            }
        # The public create_message leaves out the HTTP headers.
        options = {"address": "http://127.0.0.1"}
        return bindings[0]._create(name, (), values, client=self._client, options=options)

    def _fields(self, kind: Any, given: dict[str, Any]) -> dict[str, Any]:
        members = dict([*kind.elements, *kind.attributes])
        keys = {key: "_value_1" if key == "value" and key not in members else key for key in given}
        return {keys[key]: self._value(members[keys[key]].type, given[key]) for key in given}

    def _value(self, kind: Any, given: Any) -> Any:
        if given is None:
            return xsd.Nil
        if isinstance(given, list):
            return [self._value(kind, item) for item in given]
        if not isinstance(given, dict):
            return base64.b64decode(given) if isinstance(kind, xsd.Base64Binary) else given
        fields = dict(given)
        if name := fields.pop("xsi_type", None):
            kind = next(each for each in self._client.wsdl.types.types if each.name == name)
        return kind(**self._fields(kind, fields))


def _lines(node: Any, above: str, is_encoded: bool) -> Iterator[str]:
    """One for each element, in order, with its namespace, attributes and text."""
    name, attributes = etree.QName(node), dict(node.attrib)
    if "/addressing" in (name.namespace or ""):
        return
    if XSI_TYPE in attributes:
        prefix, _, kind = attributes[XSI_TYPE].rpartition(":")
        attributes[XSI_TYPE] = f"{{{node.nsmap.get(prefix or None)}}}{kind}"
    kept = sorted(
        pair for pair in attributes.items() if not (is_encoded and pair[0].endswith(ENCODING_MARKS))
    )
    path = f"{above}/{name.localname}"
    if path != "/Envelope/Header":
        yield f"{path} in {name.namespace} {kept} {node.text or ''!r}"
    for inner in node:
        yield from _lines(inner, path, is_encoded)
