"""Masks leave alone what only looks like personal data."""

import pytest

from mcpgen.runtime.contract.settings import Mask
from mcpgen.runtime.results.masking import Masker

PATTERNS = ["email", "phone", "id_card", "card", "secret"]


@pytest.fixture
def mask():
    return Masker(Mask(patterns=tuple(PATTERNS)), set()).data


@pytest.mark.parametrize(
    "values",
    [
        [f"2024013112345{digit}" for digit in range(10)],
        ["202401311215001", "P202401001", "logo@2x.png", "13812345678.25"],
        ["c0ffee00-1a2b-4c3d-9e8f-13812345678a", "3F2AB012-4567-8901-ABCD-0123456789AB"],
        ["9fceb02d0ae598e95dc970b13812345678f19372"],
    ],
)
def test_order_numbers_ids_and_file_names_stay(mask, values):
    assert mask(values) == values


def test_a_whole_float_is_masked_as_its_integer_is(mask):
    assert mask([13812345678.0, 13812345678.5]) == ["[masked]", 13812345678.5]


def test_a_phone_number_beside_an_id_is_still_masked(mask):
    uuid = "c0ffee00-1a2b-4c3d-9e8f-0123456789ab"
    assert mask([f"13812345678-{uuid}-13812345678", "phone13812345678"]) == [
        f"[masked]-{uuid}-[masked]",
        "phone[masked]",
    ]


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("/pay?n={}&a=1", "4111+1111+1111+1111"),
        ("/call?n={}", "%2B14155552671"),
        ('"To:\\n{}"', "ann@shop.example"),
        ('"Key:\\n{}"', "sk-0123456789abcdefgh"),
        ("<b>{}</b>", "ann&#64;shop.example"),
    ],
)
def test_a_match_is_found_behind_escapes(mask, form, value):
    assert mask([form.format(value)]) == [form.format("[masked]")]


def test_a_key_that_is_cut_off_is_masked_to_the_end_of_its_own_text(mask):
    assert mask({"a": "-----BEGIN PRIVATE KEY-----MIIE", "b": 1}) == {"a": "[masked]", "b": 1}


def with_ean_check_digit(digits):
    return f"{digits}{-sum(int(d) * (3 if i % 2 else 1) for i, d in enumerate(digits)) % 10}"


def test_no_barcode_is_taken_for_a_card():
    starts = (3017620, 4006381, 4902430, 5000112, 5018374, 6291041, 6901234)
    codes = [with_ean_check_digit(f"{start}{item:05}") for start in starts for item in range(100)]
    assert Masker(Mask(patterns=("card",)), set()).data(codes) == codes


@pytest.mark.parametrize(
    "start", ["41234567890123", "41234567890123456", "512345678901234567", "331234567890123"]
)
def test_an_id_of_a_length_or_start_that_no_issuer_uses_stays(mask, start):
    ids = [f"{start}{digit}" for digit in range(10)]  # One of them passes the checksum.
    assert mask(ids) == ids


def test_reveal_exempts_a_field_from_patterns_but_not_from_the_servers_credentials():
    card = "4111111111111111"
    masker = Masker(Mask(patterns=("card",), reveal=("order_no",)), {"the-credential"})

    def reply(other):
        return {
            "orderNo": [card, {"n": int(card)}],
            "note": other,
            "xml": f"<r><order_no>{card}</order_no><note>{other}</note></r>",
            "url": f"/a?order_no={card}&note={other}",
        }

    assert masker.data(reply(card)) == reply("[masked]")
    assert masker.message({"order_no": card}, {"order_no": card}) == {"order_no": card}
    assert masker.data({"order_no": "the-credential"}) == {"order_no": "[masked]"}
    assert masker.data('{"order_no": ["cut", ' + card) == '{"order_no": ["cut", [masked]'


def test_revealing_every_secret_leaves_the_patterns_on():
    masker = Masker(Mask(patterns=("phone",), reveal=("*",)), set())
    assert masker.data({"pwd": "a", "n": "13812345678"}) == {"pwd": "a", "n": "[masked]"}
