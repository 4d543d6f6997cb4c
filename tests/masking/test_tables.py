"""A table that is given as lists has its masked columns hidden, as data and inside a text."""

import json

import pytest

from mcpgen.runtime.contract.settings import Mask
from mcpgen.runtime.results.masking import Masker

MASKER = Masker(Mask(fields=("phone",)), set())
HIDDEN = "13812345678"
ROWS = [[1, HIDDEN], [2, None], [3, ""], [4]]
DESCRIBED = [{"name": "id", "type": "int"}, {"name": "phone", "type": "text"}]


@pytest.mark.parametrize(
    "table",
    [
        [["id", "phone"], *ROWS],
        {"range": "A1:C3", "values": [["", "Phone", "2024"], ["a", HIDDEN, "7"]]},
        {"columns": ["id", "phone"], "rows": ROWS},
        {"index": [0], "data": [[1, HIDDEN]], "columns": ["id", "phone"]},
        {"columns": [{"field": "phone", "title": "Number"}], "anything": [[HIDDEN]]},
        {"schema": {"fields": DESCRIBED}, "rows": [{"f": [1, HIDDEN]}]},
        {"results": [{"columns": ["id", "phone"], "data": [{"row": [1, HIDDEN]}]}]},
        {"fields": ["id", "phone"], "values": [1, HIDDEN]},
        {"headers": ["key", "value"], "rows": [["city", "Oslo"], ["password", HIDDEN]]},
        {"headers": [{"name": "Phone", "value": None}], "rows": [[HIDDEN]]},
        {"columns": ["A", "B"], "rows": [["id", "phone"], [1, HIDDEN]]},
        {"columns": ["id", "phone"], "order": [[0, "asc"]], "data": [[1, HIDDEN]]},
        {"headers": [["Authorization", HIDDEN], ["Host", "a"]], "query": [["b", "c"]]},
        {"headers": [["Host", "a"], ["Authorization", HIDDEN]], "data": [[1, 2, 3]]},
        {"headers": [{"name": "Authorization", "value": HIDDEN}], "data": [[1, 2]]},
    ],
)
def test_a_masked_column_is_hidden(table):
    text = json.dumps(table)
    expected = text.replace(HIDDEN, "[masked]")
    assert MASKER.data(table) == json.loads(expected)
    assert json.dumps(table) == text
    assert MASKER.data(f"Found {text}.") == f"Found {expected}."
    assert MASKER.data(json.dumps({"d": text})) == json.dumps({"d": expected})
    assert MASKER.message(f"{HIDDEN} is taken", table) == "[masked] is taken"


@pytest.mark.parametrize(
    "data",
    [
        [["Phone", 120], ["Tablet", 80]],
        [["Phone", "Acme", "999"], ["Tablet", "Acme", "499"]],
        [["login", "--password"], ["logout", "--all"]],
        [["id", "phone"]],
        {"fields": ["id", "name", "phone"], "coordinates": [[59.9, 10.7]]},
        {"columns": ["id", "phone"], "order": ["phone", "id"]},
        {"columns": ["id", "kind"], "rows": [[1, "phone"]]},
        {"columns": ["table", "column"], "rows": [["users", "password"], ["users", "email"]]},
        {"data": [["Victoria's Secret", "US"], ["Zara", "ES"]], "fields": ["brand", "country"]},
        [["Reset", "https://shop.example/reset-password"], ["Home", "https://shop.example/"]],
        [["ann@shop.example", "Forgot password"], ["bob@shop.example", "Slow login"]],
        [["phone", True], ["email", False]],
    ],
)
def test_other_lists_stay(data):
    assert MASKER.data(data) == data
    assert MASKER.data(json.dumps(data)) == json.dumps(data)


def test_lists_that_may_be_pairs_or_a_table_are_masked_as_both():
    shown = MASKER.data([["token", "abc"], ["user", "ann"]])
    assert shown == [["token", "[masked]"], ["[masked]", "ann"]]


@pytest.mark.parametrize("text", ["Wrong password, again\nThanks", "Lost phone; help\nJohn"])
def test_a_letters_last_word_is_no_cut_off_cell(text):
    assert MASKER.data(text) == text


def test_a_text_keeps_its_form_around_a_number_and_where_it_is_cut_off():
    text = '[["id", "phone"], [1, 138], [2, "13'
    assert MASKER.data(text) == '[["id", "phone"], [1, "[masked]"], [2, "[masked]'
