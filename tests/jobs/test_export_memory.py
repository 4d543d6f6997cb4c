"""An export holds little, whatever the length or width of its rows."""

import asyncio
import csv
import io
import json
import tracemalloc

import pytest

from benchmarks.export import MOST_MEGABYTES, export_whole
from benchmarks.export_sources import CASES
from mcpgen.runtime.features.exports.json_lines import json_lines
from mcpgen.runtime.features.exports.spreadsheet import csv_of_objects, csv_of_texts

CELLS = {
    "plain": "轴承",
    "quoted": 'a "b", c\r\n',
    "formula": "=1+1",
    "negative": "-12.50",
    "empty": "",
    "null": None,
    "flag": True,
    "number": 1e-07,
    "list": [],
    "object": {"a": ['"', 1.5]},
}


def as_line(row):
    return json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode()


@pytest.mark.slow
def test_a_table_of_wide_rows_is_not_held_at_once(tmp_path):
    (outcome,) = asyncio.run(export_whole(tmp_path, CASES["documents"], 800, ["csv"]))
    assert outcome.is_each_row_once
    assert outcome.peak_megabytes < MOST_MEGABYTES * 2 / 3


@pytest.mark.parametrize("filler", ["x", '"轴,', "\n"])
def test_a_long_row_is_written_as_a_short_one_is(filler):
    columns = [*CELLS, "absent", "last"]
    short, long = (
        b"".join(csv_of_objects([as_line(CELLS | {"last": f"a{filler * count}"})], columns))
        for count in (1, 1_100_000)
    )
    piece = filler.replace('"', '""').encode()
    start, _, end = short.rpartition(b"a" + piece)
    assert long == start + b"a" + piece * 1_100_000 + end


def test_a_long_row_in_pieces_is_the_same_json():
    rows = [CELLS | {"nothing": {}, "rows": [CELLS, []]}, [1, [2]], "text", None]
    pieces = list(json_lines(rows, are_long=True))
    assert b"".join(pieces) == b"".join(json_lines(rows, are_long=False))
    assert max(map(len, pieces)) <= len(as_line(CELLS))


def test_a_long_row_of_a_report_holds_no_formula():
    row = ["=A1", 'x,"' * 400_000, "-1"]
    text = b"".join(csv_of_texts([row])).decode()
    csv.field_size_limit(2**30)
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["'=A1", *row[1:]]]


def test_a_list_in_a_long_row_is_not_parsed():
    line = as_line({"rows": [{"id": number} for number in range(600_000)]})
    tracemalloc.start()
    try:
        size = sum(map(len, csv_of_objects([line], ["rows"])))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(line) < size
