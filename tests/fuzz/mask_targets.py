"""Masks inside text: no secret survives, and all else stays as it was."""

import json
from random import Random

from mcpgen.runtime.contract.settings import Mask
from mcpgen.runtime.results.masking import Masker
from tests.fuzz import documents
from tests.fuzz.mutations import TEXT, inserting
from tests.fuzz.reply_targets import new_dice
from tests.fuzz.runner import Target

_NAMED = ("email", "phone", "id_card", "card", "secret")
_FIELDS = Masker(Mask(fields=("phone", "身份证")), set())
_PATTERNS = Masker(Mask(patterns=_NAMED), set())
_ALL = Masker(Mask(fields=("phone",), patterns=_NAMED, reveal=("before",)), set())
_NAMES = ("password", "phone", "身份证", "accessToken", "api_key")
_MARKS = "ab1 \"'\\<>&;,=%+{}[]():/\n\t|#号"
_PROSE = "my token has run out too early"
# As in a log line, where what looks like an escape is none.
_LEAD_INS = ("", "", "", "", "C:\\temp gave ", "R&amp;D gave ", "a%20b,", "Server=srv\\test;")
# Each with a part that no format escapes.
_PERSONAL = (
    ("ann.Qzlee@shop.example", "Qz"),
    ("13812345678", "2345678"),
    ("+14155552671", "5552671"),
    ("4111111111111111", "11111111"),
    ("5555 5555 5555 4444", "4444"),
    ("11010519491231002X", "19491231"),
    ("078-05-1120", "05-1120"),
    ("sk-Qz34567890abcdefghij", "Qz"),
    ("Bearer Qz34567890abcdefghij", "Qz"),
    ("eyJhbGciOiJI.eyJQzdWIiOiIx.c2ln", "Qz"),
    ("-----BEGIN PRIVATE KEY-----Qz", "Qz"),
)


def _marks(chance: Random) -> str:
    return "".join(chance.choices(_MARKS, k=chance.choice((0, 1, 1, 2, 5))))


def _nested(dice: bytes, name: str, value: str, most_layers: int = 4) -> str:
    """The same dice give the same document around the value. Each `Kp` is to be kept."""
    chance, text = Random(dice), value
    for layer in range(chance.randint(1, most_layers)):
        others = [("before", f"Kp{_marks(chance)}Kp"), ("after", _PROSE)][: chance.randint(0, 2)]
        others.insert(chance.randint(0, len(others)), (name, text))
        write = chance.choice(documents.FORMATS if layer else documents.INNERMOST_FORMATS)
        text, name = write(dict(others), chance), "inner"
    return chance.choice(_LEAD_INS) + text if write in documents.IN_RUNNING_TEXT else text


def _secret(chance: Random) -> str:
    return f"{chance.choice(('', '', _marks(chance)))}Qz1{_marks(chance)}Qz2{_marks(chance)}"


def _planted_field(dice: bytes) -> None:
    chance = Random(dice[::-1])
    secret = _secret(chance)
    text = _nested(dice, chance.choice(_NAMES), secret)
    shown = _FIELDS.data(text)
    assert "Qz" not in shown, f"{text}\n{shown}"
    # A backslash before a quote, or an apostrophe first, can be read in two ways. The longer wins.
    is_ambiguous = "\\" in secret or secret.startswith("'")
    assert is_ambiguous or shown.count("Kp") == text.count("Kp"), f"{text}\n{shown}"
    harmless = _nested(dice, "colour", secret)
    assert _FIELDS.data(harmless) == harmless, f"{harmless}\n{_FIELDS.data(harmless)}"


def _planted_pattern(dice: bytes) -> None:
    chance = Random(dice[::-1])
    value, part = chance.choice(_PERSONAL)
    before, after = (chance.choice(("", " ", "\n", "\t", "号", "<", '"', ": ")) for _ in range(2))
    text = _nested(dice, "note", before + value + after, most_layers=3)
    for given in (text, {"a": before + value + after, "b": 1}):
        shown = _PATTERNS.data(given)
        assert part not in json.dumps(shown), f"{given}\n{shown}"


def _mask_any_text(data: bytes) -> None:
    text = data.decode(errors="replace")
    shown = _ALL.data(text)
    # The search that spares a reply the walk must miss nothing.
    assert _ALL.data({"a": [text], "b": 1}, is_huge=True) == {"a": [shown], "b": 1}
    assert shown == text or "[masked]" in shown


def _seeds() -> list[bytes]:
    values = [_secret(Random(number)) for number in range(20)] + [text for text, _ in _PERSONAL]
    return [
        _nested(bytes([number]), _NAMES[number % 5], values[number % len(values)], 2).encode()
        for number in range(120)
    ]


_WORDS = inserting(*_NAMES, "name", "value", "<![CDATA[", "&lt;", "%22", '\\"', "[[", "@a.", "eyJ")
TARGETS = [
    Target("mask-fields", _planted_field, lambda: [b""], (), [new_dice], quick_runs=400),
    Target("mask-patterns", _planted_pattern, lambda: [b""], (), [new_dice], quick_runs=400),
    Target("mask-any-text", _mask_any_text, _seeds, (), (*TEXT, _WORDS), quick_runs=60),
]
