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
