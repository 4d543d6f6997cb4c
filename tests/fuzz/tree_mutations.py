"""Changes to the structure of JSON, YAML and XML, which leave the syntax valid."""

import contextlib
import copy
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

from lxml import etree

from mcpgen.diagnostics import InputError
from mcpgen.documents.yaml12 import parse_yaml
from tests.fuzz.mutations import ODD_TEXTS, TEXT

_ODD_VALUES = (None, True, False, 0, -1, 1.5, 1e308, 10**30, 10**400, "x", [], {}, [None], [[]])
_DEPTHS = (1, 2, 20, 45, 90, 240)
_COPIES = (1, 1, 30, 1000)
Place = tuple[Any, Any, str]
"""A list or mapping, a key in it, and that value's JSON pointer."""


@lru_cache(maxsize=256)
def _as_json(data: bytes) -> str:
    try:
        return json.dumps(parse_yaml(data.decode(), Path(), unique_keys=False).data)
    except (InputError, ValueError):
        return "null"


def _places(value: Any, pointer: str = "#") -> Iterator[Place]:
    keys = range(len(value)) if isinstance(value, list) else value
    for key in keys if isinstance(value, list | dict) else ():
        below = f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"
        yield value, key, below
        yield from _places(value[key], below)


def change_data(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    """Reads JSON or YAML, and writes JSON."""
    root = json.loads(_as_json(data))
    places = list(_places(root))
    others = list(_places(json.loads(_as_json(chance.choice(seeds))))) or places
    if not places:
        return data
    holder, key, pointer = chance.choice(places)
    value, (other_holder, other_key, _) = holder[key], chance.choice(others)
    match chance.randrange(11):
        case 0:
            del holder[key]
        case 1 | 2:
            holder[key] = chance.choice((*_ODD_VALUES, [value], {"x": value}))
        case 3:
            holder[key] = chance.choice(ODD_TEXTS)
        case 4 if isinstance(value, str):
            holder[key] = value + "\ud800"
        case 5 if isinstance(holder, dict):
            holder[chance.choice((*ODD_TEXTS, str(other_key)))] = holder.pop(key)
        case 6:
            ancestor = pointer.rsplit("/", chance.randint(0, 4))[0]
            holder[key] = {"$ref": chance.choice((ancestor, chance.choice(places)[2]))}
        case 7:
            layers = ('{"allOf":[@]}', '{"oneOf":[@,{}]}', '{"properties":{"a":@}}', '{"items":@}')
            before, after = chance.choice(("[@]", '{"a":@}', *layers)).split("@")
            depth = chance.choice(_DEPTHS)
            holder[key] = json.loads(before * depth + json.dumps(value) + after * depth)
        case 8:
            for number in range(min(chance.choice(_COPIES), 100_000 // len(json.dumps(value)))):
                if isinstance(holder, list):
                    holder.append(value)
                else:
                    holder[f"{key}{number}"] = value
        case 9 if isinstance(holder, dict):
            # The keys of a like place in another seed are those that the reader looks at here.
            alike = [each for each, name, _ in others if name == key] or [other_holder]
            if isinstance(donor := chance.choice(alike), dict):
                name = chance.choice(list(donor))
                holder[name] = copy.deepcopy(donor[name])
        case _:
            alike = [each[name] for each, name, _ in others if name == key]
            holder[key] = copy.deepcopy(chance.choice([*alike, other_holder[other_key]]))
    return _written(root)


def change_data_text(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    """Changes one text or key, which may hold a language of its own, such as a pattern or SQL."""
    root = json.loads(_as_json(data))
    if not (places := list(_places(root))):
        return data
    holder, key, _ = chance.choice(places)
    if isinstance(holder[key], str):
        holder[key] = _changed_text(holder[key], chance)
    elif isinstance(key, str):
        holder[_changed_text(key, chance)] = holder.pop(key)
    return _written(root)


def _changed_text(text: str, chance: Random) -> str:
    data = text.encode(errors="replace")
    return chance.choice(TEXT)(data, chance, [data]).decode(errors="replace")


def _written(root: Any) -> bytes:
    return json.dumps(root, ensure_ascii=False).encode(errors="backslashreplace")


def _elements(data: bytes) -> list[Any]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        return list(etree.fromstring(data, parser).iter("{*}*"))
    except etree.XMLSyntaxError:
        return []


def change_xml(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    if len(elements := _elements(data)) < 2:
        return data
    node = chance.choice(elements[1:])
    other = chance.choice(chance.choice((elements, _elements(chance.choice(seeds)) or elements)))
    # lxml refuses some of the odd texts.
    with contextlib.suppress(ValueError):
        _change_element(node, other, elements, chance)
    return etree.tostring(elements[0], encoding="utf-8")


def _change_element(node: Any, other: Any, elements: list[Any], chance: Random) -> None:
    attribute = chance.choice(node.keys() or other.keys() or ["name"])
    match chance.randrange(14):
        case 11 | 12 | 13:
            node.set(attribute, _changed_text(node.get(attribute, ""), chance))
        case 0:
            node.getparent().remove(node)
        case 1:
            node.attrib.pop(attribute, None)
        case 2:
            node.set(attribute, chance.choice(ODD_TEXTS))
        case 3:
            node.text = chance.choice(ODD_TEXTS) * chance.choice((1, 1, 100))
        case 4:
            node.tag = other.tag
        case 5:
            node.attrib.update(other.attrib)
        case 6:
            # Naming an ancestor makes a cycle.
            named = chance.choice((list(node.iterancestors()), elements))
            name = chance.choice([each.get("name") for each in named if each.get("name")] or ["a"])
            prefix, colon, _ = node.get(attribute, "").rpartition(":")
            node.set(attribute, chance.choice((prefix + colon, "tns:")) + name)
        case 7:
            for _ in range(min(chance.choice(_COPIES), 100_000 // len(etree.tostring(node)))):
                node.addnext(copy.deepcopy(node))
        case 8:
            layers = [node, *node.iterancestors()][: chance.randint(1, 3)]
            for depth in range(chance.choice(_DEPTHS)):
                layer = layers[(depth + 1) % len(layers)]
                node.addprevious(outer := node.makeelement(layer.tag, layer.attrib))
                outer.append(node)
                node = outer
        case 9:
            node.append(copy.deepcopy(other))
        case _:
            alike = [each for each in other.getroottree().iter(node.tag) if each is not node]
            node.addnext(copy.deepcopy(chance.choice(alike or [other])))
