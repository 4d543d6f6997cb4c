"""A big reply is read and masked in other ways than a small one, with the same outcome."""

import asyncio
import json
from copy import deepcopy

import pytest

from mcpgen.runtime.common.values import parse_json
from mcpgen.runtime.contract.settings import CustomPattern, Mask
from mcpgen.runtime.results.masking import Masker
from mcpgen.runtime.system import caller_secrets
from mcpgen.runtime.system.big_replies import HUGE, off_loop_if_big

MASK = Mask(
    fields=("phone",), patterns=("email", "phone", CustomPattern("K-[0-9]+")), reveal=("own",)
)


@pytest.mark.parametrize(
    "text",
    [
        "[9007199254740991, -9007199254740991, 9007199254740993, -999999999999999, -0]",
        "[19.90, 0.1234567890123456789, 1e400, NaN]",
        '{"a": 1, "b": {"c": 1, "c": 2}, "a": 1}',
        '{"a": "\\ud83d", "b": "\\ud83d\\ude00"}',
    ],
)
def test_a_long_text_is_parsed_as_a_short_one(text):
    short, long = [], []
    assert parse_json(text + " " * HUGE, long.append) == parse_json(text, short.append)
    assert long == short


@pytest.mark.parametrize(
    ("escaped", "shown"),
    [
        (r"\ud83d\ude00", "😀"),
        (r"\uD83D\uDE00\uDE00", r"😀\ude00"),
        (r"\ud83d\ud83d\ude00", r"\ud83d😀"),
        (r"\\ud83d\ude00", r"\ud83d\ude00"),
        (r"\ud83d\\ude00", r"\ud83d\ude00"),
        (r"\\\ud83d\ude00", "\\😀"),
    ],
)
def test_only_half_a_character_is_shown_as_its_escape(escaped, shown):
    assert parse_json(f'"{escaped}"') == shown


@pytest.mark.parametrize(
    "value",
    [
        {"phone": "1", "none": None, "list": [{"password": "x"}, 13812345678, 1.5, True]},
        {"ann@example.com": 1, "own": "bob@example.com", "note": "K-12 and s3cret-value"},
        [{"name": "password", "value": "x"}, '{"phone": "1"}', "<token>x</token>"],
        {"columns": ["id", "phone"], "rows": [[1, "2"]], "location": "/a?signature=abc"},
        "id,phone\n1,2\n3,4",
    ],
)
def test_a_huge_reply_is_masked_as_a_small_one_and_stays_as_it_was(value):
    masker, before = Masker(MASK, {"s3cret-value"}), deepcopy(value)
    shown = masker.data(value, is_huge=True)
    assert json.dumps(shown) == json.dumps(masker.data(value))
    assert shown != value == before


def test_masking_copies_only_what_it_changes():
    value = {"kept": [{"id": 1}], "changed": [{"id": 1}, {"phone": "2"}]}
    shown = Masker(MASK, set()).data(value)
    assert shown["changed"][1] == {"phone": "[masked]"}
    assert shown["kept"] is value["kept"] and shown["changed"][0] is value["changed"][0]


def test_a_thread_masks_the_callers_own_secrets():
    async def call():
        caller_secrets.running.set({"callers-own-key"})
        return await off_loop_if_big(HUGE, Masker(Mask(), set()).data, "key callers-own-key")

    assert asyncio.run(call()) == "key [masked]"
