"""Setting one value in a file that a person wrote."""

import codecs

import pytest

from mcpgen.diagnostics import InputError
from mcpgen.documents.editing import EditedFile


def edited(folder, content, keys, value):
    (folder / "a.yaml").write_bytes(content)
    return EditedFile.open(folder / "a.yaml").with_value(keys.split("."), value).to_bytes()


@pytest.mark.parametrize(
    ("before", "keys", "value", "after"),
    [
        ("a:\n  b: 1 # one\n\n# c\nc: 2\n", "a.d", "x", "a:\n  b: 1 # one\n  d: x\n\n# c\nc: 2\n"),
        ("a: # 😀\n  # b: 1\nc: 2", "a.d.e", 1, "a: # 😀\n  # b: 1\n  d:\n    e: 1\nc: 2"),
        ("a: 1", "b.c", ["x"], "a: 1\nb:\n  c: [x]\n"),
        ("a: |\n  text\n\n  # text\n", "b", "no", 'a: |\n  text\n\n  # text\nb: "no"\n'),
        ("a:\n- 1\n- 2\n", "b", True, "a:\n- 1\n- 2\nb: true\n"),
        ("a:\n- x # why\nb: 1\n", "a", ["x", "z"], "a:\n- x # why\n- z\nb: 1\n"),
        ("a: [x,] # why\n", "a", ["x", "z"], "a: [x, z,] # why\n"),
        ("a: x\n", "a", ["x", "z"], "a: [x, z]\n"),
        ("a:\nb: 1\n", "a", ["z"], "a: [z]\nb: 1\n"),
        ("a: {}\n", "a.b", "c != `0`", 'a: {b: "c != `0`"}\n'),
        ("a: null\n", "a.b", 1, "a: {b: 1}\n"),
        ("a: {b: 1, c: 2} # why\n", "a", {"b": 3}, "a: {b: 3} # why\n"),
        ("a:\n  b: 1 # b\n  c: 2 # c\n  d: 3\n", "a", {"b": 4}, "a:\n  b: 4 # b\n  # c\n"),
        ("a:\n  b: 1\n", "a", {"c": 4}, "a:\n  c: 4\n"),
        ('{\n\t"a": {"b": 1}\n}', "a.c.d", "x", '{\n\t"a": {"b": 1, "c": {"d": "x"}}\n}'),
    ],
)
def test_all_else_stays(tmp_path, before, keys, value, after):
    assert edited(tmp_path, before.encode(), keys, value).decode() == after


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
    ],
)
def test_line_ends_and_encoding_stay(tmp_path, mark, encoding, newline):
    def saved(text):
        return mark + text.replace("\n", newline).encode(encoding)

    before = saved("# 库存\na:\n  b: 1\n\nc: 2\n")
    assert edited(tmp_path, before, "a.d", "电话") == saved(
        "# 库存\na:\n  b: 1\n  d: 电话\n\nc: 2\n"
    )


def test_an_entry_that_an_alias_shares_is_refused(tmp_path):
    with pytest.raises(InputError, match="alias"):
        edited(tmp_path, b"a: &x {b: 1}\nc: *x\n", "c.d", 2)
