"""Writes a record as text, in the many ways that real programs do."""

import csv
import html
import io
import json
import re
from collections.abc import Callable
from random import Random
from urllib.parse import quote, quote_plus

Record = dict[str, str]


def _json(value: object, chance: Random) -> str:
    layout = chance.choice([{}, {"indent": 2}, {"separators": (",", ":")}])
    text = json.dumps(value, ensure_ascii=chance.random() < 0.5, **layout)
    match chance.choice(["plain", "plain", "php", "gson", "dotnet"]):
        case "php":
            return text.replace("/", "\\/")
        case "gson":
            return re.sub("[<>&=']", lambda found: f"\\u{ord(found[0]):04x}", text)
        case "dotnet":
            escaped = {'\\"': '"', **{mark: mark for mark in "<>&'+"}}
            return re.sub(
                r"\\.|[<>&'+]",
                lambda m: f"\\u{ord(escaped[m[0]]):04X}" if m[0] in escaped else m[0],
                text,
            )
    return text


def json_object(record: Record, chance: Random) -> str:
    return _json(chance.choice([record, [record], {"data": {"rows": [record]}}]), chance)


def json_pairs(record: Record, chance: Random) -> str:
    label, value = chance.choice([("name", "value"), ("Key", "Value"), ("field", "newValue")])
    order = chance.choice([1, -1])
    return _json([dict([(label, k), (value, v)][::order]) for k, v in record.items()], chance)


def json_table(record: Record, chance: Random) -> str:
    names, row = list(record), list(record.values())
    described = [{"name": name, "type": "text"} for name in names]
    tables = [
        [names, row, row],
        {"columns": names, "rows": [row, row]},
        {"data": [row], "schema": {"fields": described}},
    ]
    return _json(chance.choice(tables), chance)


def python_repr(record: Record, chance: Random) -> str:
    return repr(record)


def _markup_escape(chance: Random, *, is_attribute: bool) -> Callable[[str], str]:
    marks = "<&\"'\n\t" if is_attribute else chance.choice(["<&>", "<&>\"'", "<&>\"'号"])
    named = {"<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&quot;", "'": "&apos;"}
    form = chance.choice(["&#{};", "&#x{:X};", "&#{:03};"])
    spelled = {mark: form.format(ord(mark)) for mark in marks}
    if chance.random() < 0.8:
        spelled |= {mark: named[mark] for mark in marks if mark in named}
    return lambda text: text.translate(str.maketrans(spelled))


def _xml_text(chance: Random) -> Callable[[str], str]:
    if chance.random() < 0.3:
        return lambda text: f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>"
    return _markup_escape(chance, is_attribute=False)


def _xml(parts: list[str], chance: Random) -> str:
    start = chance.choice(["", '<?xml version="1.0" encoding="UTF-8"?>\n'])
    gap = chance.choice(["", "", "\n  ", "<!-- it's a note -->"])
    return f'{start}<r xmlns:x="urn:x">{gap}{gap.join(parts)}{gap}</r>'


def xml_elements(record: Record, chance: Random) -> str:
    text, prefix = _xml_text(chance), chance.choice(["", "x:"])
    extra = chance.choice(["", ' xsi:type="xsd:string"', " "])
    parts = [f"<{prefix}{k}{extra}>{text(v)}</{prefix}{k}>" for k, v in record.items()]
    return _xml(parts, chance)


def xml_attributes(record: Record, chance: Random) -> str:
    text, mark = _markup_escape(chance, is_attribute=True), chance.choice("\"'")
    equals = chance.choice(["=", "=", " = "])
    attributes = "".join(f" {k}{equals}{mark}{text(v)}{mark}" for k, v in record.items())
    return _xml([f"<u{attributes}/>"], chance)


def xml_pairs(record: Record, chance: Random) -> str:
    text, attribute = _xml_text(chance), _markup_escape(chance, is_attribute=True)
    form = chance.choice(
        [
            '<field name="{name}">{text}</field>',
            '<add value="{attribute}" key="{name}"/>',
            "<p><name>{label}</name><value>{text}</value></p>",
            "<member><name>{name}</name><value><string>{text}</string></value></member>",
            "<key>{name}</key><string>{text}</string>",
        ]
    )
    parts = [
        form.format(name=k, label=text(k), text=text(v), attribute=attribute(v))
        for k, v in record.items()
    ]
    return _xml(parts, chance)


def html_form(record: Record, chance: Random) -> str:
    extra = chance.choice(["", " required", ' @input="a < b"', ' :class="c"', " data-n=1"])
    field = f'<label>It\'s needed<br><input type=text{extra} name="{{}}" value="{{}}">'
    inputs = "\n".join(field.format(k, html.escape(v)) for k, v in record.items())
    return f"<!DOCTYPE html><form method=post>{inputs}</form>"


def query(record: Record, chance: Random) -> str:
    # The last is JavaScript's encodeURIComponent.
    encode = chance.choice([quote_plus, quote, lambda text: quote(text, safe="!'()*")])
    name = chance.choice(["{}", "{}", "user[{}]"])
    text = "&".join(f"{encode(name.format(k))}={encode(v)}" for k, v in record.items())
    if chance.random() < 0.2:
        text = re.sub("%..", lambda found: found[0].lower(), text)
    return chance.choice(["", "https://shop.example/a?"]) + text


def connection_string(record: Record, chance: Random) -> str:
    opening, closing = chance.choice(['""', "''", "{}"])
    settings = ";".join(
        f"{k}={v if v.isalnum() else opening + v.replace(closing, closing * 2) + closing}"
        for k, v in record.items()
    )
    is_log_line = len(record) > 1 and "\n" not in settings
    return settings + chance.choice(["", ";", "\nKp done", "\r\n"] if is_log_line else ["", ";"])


def delimited(record: Record, chance: Random) -> str:
    out = io.StringIO()
    csv.writer(
        out,
        delimiter=chance.choice(",,;\t|"),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=chance.choice(["\n", "\r\n"]),
    ).writerows([record, record.values(), record.values()])
    return out.getvalue()


FORMATS = (
    *(json_object, json_object, json_pairs, json_table, python_repr),
    *(xml_elements, xml_elements, xml_attributes, xml_pairs, html_form),
    *(query, query, delimited),
)
INNERMOST_FORMATS = (*FORMATS, connection_string)
IN_RUNNING_TEXT = (json_object, python_repr, xml_elements, xml_attributes, connection_string)
