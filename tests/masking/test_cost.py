"""The work of masking grows as its input does, and an overlay's regex cannot hang it."""

import re
import sys

import pytest

from mcpgen.runtime.contract.settings import CustomPattern, Mask
from mcpgen.runtime.results.masking import Masker
from mcpgen.runtime.results.masking.walk import TIMED_OUT

SETTINGS = Mask(fields=("phone",), patterns=("email",))
ENDLESS = CustomPattern(r"(a|aa)+$")


def calls_made(work):
    """Of Python's functions and of built-in ones."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event in ("call", "c_call")

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


def test_a_write_of_ten_times_the_rows_is_ten_times_the_work():
    def work(count):
        rows = [{"phone": f"138{n:08}", "note": f"u{n}@example.com"} for n in range(count)]
        echo = " ".join(f"no {row['phone']}!" for row in rows)
        masked = Masker(SETTINGS, set()).message([rows, echo], {"rows": rows})
        assert masked[0] == [{"phone": "[masked]", "note": "[masked]"}] * count
        assert masked[1] == " ".join(["no [masked]!"] * count)

    assert calls_made(lambda: work(2000)) < 11 * calls_made(lambda: work(200))


def test_a_long_value_among_many_is_masked_whole():
    long = "".join(f"{n} & " for n in range(40)) + "end"
    arguments = [{"phone": value} for value in [long, *range(1000, 1100)]]
    assert Masker(SETTINGS, set()).message(f"({long})", arguments) == "([masked])"


@pytest.mark.parametrize(
    "piece",
    [
        *("<phone>", "</phone><a>", '{"phone":', '{"name":"phone","value":', "<![CDATA[phone"),
        *("phone=1&", "phone,a\n", "&amp;phone", '\\"phone', "%25phone", '<a phone="'),
    ],
)
def test_repeated_markup_costs_no_more_than_its_length(piece):
    mask = Masker(SETTINGS, set()).data
    assert calls_made(lambda: mask(piece * 1000)) < 11 * calls_made(lambda: mask(piece * 100))


def test_nothing_that_a_regex_gave_up_on_is_shown():
    masker = Masker(Mask(patterns=(ENDLESS,)), set())
    slow = "a" * 80 + "!"
    reply = {"first": "kept", "rows": [{"text": slow, "id": 1}] * 500}
    assert masker.data(reply) == {
        "first": "kept",
        "rows": [{"text": TIMED_OUT, "id": TIMED_OUT}] * 500,
    }
    assert masker.message({"message": f"no {slow}"}, [slow]) == {"message": TIMED_OUT}
    assert masker.log_line(slow) == TIMED_OUT
    assert masker.data("baa") == "b[masked]"


@pytest.mark.parametrize("expression", ["a*a*a*a*a*a*a*a*[^a!]", "a?" * 40 + "a{40}[^a!]"])
def test_many_choices_without_a_repeated_group_cannot_hang_it_either(expression):
    text = "a" * 300 + "!"
    shown = Masker(Mask(patterns=(CustomPattern(expression),)), set()).data(text)
    assert shown in (text, TIMED_OUT)


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize(
    "expression",
    [
        *(r"(?<=No\.)\d{2,}", r"(?i)(?P<c>e)(?P=c)", r"^No", r"\d++x", r"\N{DIGIT ONE}{,2}2"),
        *(r"\${e}", r"x{}", r"[[:digit:]]", r"[{]e", r"(?x) \d \d  # two {digits}", r"(?a)\w+号"),
    ],
)
def test_a_regex_means_what_it_does_to_python(expression):
    text = "No.1123x Ee ${e} x{} d] :] 工A号"
    masked = Masker(Mask(patterns=(CustomPattern(expression),)), set()).data(text)
    assert masked == re.sub(
        f"(?:{re.escape('[masked]')})+", "[masked]", re.sub(expression, "[masked]", text)
    )
    assert masked != text
