"""Makes up a result, and writes it as a SOAP reply in one of the ways that real stacks do."""

import base64
from random import Random
from typing import Any, NamedTuple

from mcpgen.runtime.common.soap.datasets import DIFFGRAM, MSDATA, escaped_name
from mcpgen.runtime.common.soap.names import ENCODING, ENVELOPE, XSD, XSI
from mcpgen.runtime.contract.backends.soap import (
    ANY_TYPE,
    Contract,
    Field,
    Group,
    Message,
    Operation,
    Type,
)
from tests.fuzz.xml_writing import Element, Writer, some_bytes, some_text

NS = "urn:shop"
_KINDS = {"name": "string", "count": "integer", "price": "decimal", "ratio": "float"}
_KINDS |= {"active": "boolean", "photo": "base64Binary", "due": "dateTime"}
# Each value with its spellings.
_SCALARS: dict[str, list[tuple[Any, ...]]] = {
    "integer": [(7, "7", "+7", "007", " 7\n"), (0, "0", "-0"), ("9007199254740993",) * 2],
    "decimal": [("19.90", "19.90", " 19.90 "), ("-0.0000001",) * 2],
    "float": [(0.5, "0.5", ".5", "5E-1", "+0.50"), ("INF", "INF"), (1e21, "1.0E21")],
    "boolean": [(True, "true", "1", " true "), (False, "false", "0")],
    "dateTime": [("2024-01-31T09:00:00+08:00",) * 2],
}


def _complex(*fields: Field, name: str | None = None) -> Type:
    return Type(kind="complex", name=name, content=Group(list(fields)))


def _field(key: str, kind: str, most: int | None = 1) -> Field:
    return Field(key=key, name=f"{{{NS}}}{key}", type=kind, least=0, most=most, nillable=True)


def _operation(result: str, *, encoded: bool = False) -> Operation:
    message = Message(wrapper=f"{{{NS}}}GetResponse", type=result, rpc=encoded, encoded=encoded)
    return Operation(version="1.1", input=message, output=message)


_SCALAR_FIELDS = [_field(key, f"xsd:{kind}") for key, kind in _KINDS.items()]
CONTRACT = Contract(
    {
        "literal": _operation("literal"),
        "encoded": _operation("encoded", encoded=True),
        "dataset": _operation("dataset"),
    },
    {
        ANY_TYPE: Type(kind="any"),
        **{f"xsd:{kind}": Type(kind=kind, name=f"{{{XSD}}}{kind}") for kind in _KINDS.values()},
        "Item": _complex(*_SCALAR_FIELDS, _field("parts", "Item", None), name=f"{{{NS}}}Item"),
        "Struct": _complex(*_SCALAR_FIELDS, _field("parts", "Array"), name=f"{{{NS}}}Struct"),
        "Array": Type(kind="array", item="Struct"),
        "literal": _complex(_field("result", "Item")),
        "encoded": _complex(_field("result", "Struct")),
        "dataset": _complex(_field("result", ANY_TYPE)),
    },
)


class Sample(NamedTuple):
    operation: str
    content_type: str
    body: bytes
    data: Any = None
    fault: dict[str, Any] | None = None


def sample(chance: Random) -> Sample:
    return _Maker(chance).sample()


class _Maker:
    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._version = chance.choice(("1.1", "1.1", "1.2"))
        self._operation = chance.choice(("literal", "literal", "encoded", "encoded", "dataset"))
        self._is_encoded = self._operation == "encoded"
        self._prefix = "" if self._is_encoded else chance.choice(("", "t:"))
        self._referred: list[Element] = []

    def sample(self) -> Sample:
        chance, data, fault = self._chance, None, None
        if chance.random() < 0.1:
            fault, entry = self._fault()
            entries = [entry]
        else:
            data, result = self._dataset() if self._operation == "dataset" else self._item(0)
            result.name = self._prefix + "result"
            if self._is_encoded:
                result.name = chance.choice(("result", "return", "GetReturn"))
            default = {"xmlns": NS} if not self._is_encoded and chance.random() < 0.5 else {}
            entries = self._referred
            place = chance.choice((0, 0, 0, len(entries)))
            entries.insert(place, Element("t:GetResponse", [result], default))
        namespaces = {"e": ENVELOPE[self._version], "enc": ENCODING[self._version], "t": NS}
        namespaces |= {"xsi": XSI, "xs": XSD}
        header = [Element("e:Header", [Element("t:Trace", some_text(chance))])]
        envelope = Element(
            "e:Envelope",
            [*header * chance.randint(0, 1), Element("e:Body", entries)],
            {f"xmlns:{prefix}": name for prefix, name in namespaces.items()},
        )
        writer = Writer(chance, mtom=chance.random() < 0.25)
        return Sample(self._operation, *writer.reply(envelope), data, fault)

    def _scalar(self, kind: str) -> tuple[Any, str | bytes]:
        if kind == "string":
            return (text := some_text(self._chance)), text
        if kind == "base64Binary":
            return base64.b64encode(content := some_bytes(self._chance)).decode(), content
        value, *spellings = self._chance.choice(_SCALARS[kind])
        return value, self._chance.choice(spellings)

    def _item(self, depth: int) -> tuple[dict[str, Any], Element]:
        chance, item, members = self._chance, {}, []
        for key in chance.sample(list(_KINDS), chance.randint(0, 4)):
            if chance.random() < 0.15:
                item[key] = None
                member = Element(self._prefix + key, "", {"xsi:nil": chance.choice(("true", "1"))})
            else:
                item[key], content = self._scalar(_KINDS[key])
                member = Element(self._prefix + key, content)
            members.append(self._as_encoded(member, f"xs:{_KINDS[key]}"))
        parts = [self._item(depth + 1) for _ in range(chance.choice((0, 0, 1, 3)) * (depth < 2))]
        item["parts"], elements = [value for value, _ in parts], [each for _, each in parts]
        if self._is_encoded:
            size = {"enc:arrayType": f"t:Struct[{len(parts)}]"}
            if self._version == "1.2":
                size = {"enc:itemType": "t:Struct", "enc:arraySize": str(len(parts))}
            elements = [self._as_encoded(Element("parts", elements, size), "enc:Array")]
        name = chance.choice(("item", "Struct")) if self._is_encoded else self._prefix + "parts"
        return item, self._as_encoded(Element(name, members + elements), "t:Struct")

    def _as_encoded(self, element: Element, kind: str) -> Element:
        chance = self._chance
        if self._is_encoded and chance.random() < 0.7:
            element.attributes["xsi:type"] = kind
        if not self._is_encoded or chance.random() < 0.6:
            return element
        name, is_old = f"id{len(self._referred)}", self._version == "1.1"
        own = {"id": name} if is_old else {"enc:id": name}
        own |= {"enc:root": "0"} if is_old and chance.random() < 0.5 else {}
        self._referred.append(Element("multiRef", element.content, element.attributes | own))
        return Element(element.name, "", {"href": f"#{name}"} if is_old else {"enc:ref": name})

    def _dataset(self) -> tuple[dict[str, Any], Element]:
        chance, data, declared, rows = self._chance, {}, [], []
        for table in chance.sample(("Table", "Order Lines", "1st"), chance.randint(1, 2)):
            names = chance.sample(("ID", "Order No", "a_x0020_b", "2024", "%"), 3)
            kinds = {name: chance.choice(list(_KINDS.values())) for name in names}
            columns = [
                Element("xs:element", "", {"name": escaped_name(name), "type": f"xs:{kind}"})
                for name, kind in kinds.items()
            ]
            kind = Element("xs:complexType", [Element("xs:sequence", columns)])
            declared.append(Element("xs:element", [kind], {"name": escaped_name(table)}))
            data[table] = []
            for order in range(chance.randint(0, 3)):
                cells = {name: self._scalar(kinds[name]) for name in names[chance.randint(0, 3) :]}
                data[table].append(dict.fromkeys(names) | {k: v for k, (v, _) in cells.items()})
                written = [Element(escaped_name(k), text) for k, (_, text) in cells.items()]
                rows.append(Element(escaped_name(table), written, {"m:rowOrder": str(order)}))
        kind = Element("xs:complexType", [Element("xs:choice", declared)])
        schema = Element("xs:schema", [Element("xs:element", [kind], {"name": "NewDataSet"})])
        sets = [Element("NewDataSet", rows, {"xmlns": ""})] * bool(rows)
        diffgram = Element("d:diffgram", sets, {"xmlns:d": DIFFGRAM, "xmlns:m": MSDATA})
        return data, Element("result", [schema, diffgram])

    def _fault(self) -> tuple[dict[str, Any], Element]:
        words, why = f"No {some_text(self._chance)} item", f"<{some_text(self._chance)}>"
        detail = [Element("t:why", why)]
        members = [
            Element("faultcode", "e:Client"),
            Element("faultstring", words),
            Element("detail", detail),
        ]
        if self._version == "1.2":
            members = [
                Element("e:Code", [Element("e:Value", "e:Client")]),
                Element("e:Reason", [Element("e:Text", words, {"xml:lang": "en"})]),
                Element("e:Detail", detail),
            ]
        fault = {"code": "Client", "message": words, "detail": {"why": why}}
        return fault, Element("e:Fault", members)
