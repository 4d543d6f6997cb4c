"""A long text is read in steps, and no value is missed where one step meets the next."""

import pytest

from mcpgen.runtime.contract.settings import Mask
from mcpgen.runtime.results.masking import Masker
from mcpgen.runtime.results.masking.scanning import STEP

MASKER = Masker(Mask(patterns=("email", "card")), set())


@pytest.mark.parametrize("filler", ["word ", " ", "x"])
@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("password={}", "abc"),
        ("<a>&lt;pwd&gt;{}&lt;/pwd&gt;</a>", "abc"),
        ("{}", "ann@shop.example"),
        ("{}", "4111%201111%201111%201111"),
    ],
)
def test_a_value_is_found_wherever_it_stands(filler, form, value):
    for length in (*range(500, 1560, 7), *range(STEP - 30, STEP + 3, 4)):
        before = (filler * length)[:length]
        text = f"{before} {form} {'z' * 300}"
        assert MASKER.data(text.format(value)) == text.format("[masked]"), length


@pytest.mark.parametrize("form", ['{{"token": "{}", "n": 1}}', 'token,n\n"{}",1\n', "pwd={}&n=1"])
def test_a_value_longer_than_a_step_is_masked_whole(form):
    assert MASKER.data(form.format("a\\\\b" * 5 * STEP)) == form.format("[masked]")


def test_an_element_is_still_masked_under_more_open_tags_than_are_remembered():
    shown = MASKER.data(f"<r><password> {'<br>' * 11_000}planted</password></r>")
    assert "planted" not in shown


@pytest.mark.parametrize("blanks", [500, 1023, 1024, 5000])
def test_a_name_that_is_padded_with_blanks_still_names_its_value(blanks):
    name = "x" * 700 + " password" + " " * blanks
    assert Masker(Mask(), set()).data(f'{name}= "abc"') == f'{name}= "[masked]"'
