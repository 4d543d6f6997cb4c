"""Scripts are cut exactly between their statements."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcpgen.runtime.common.sql.lexing import split_at_placeholders
from mcpgen.sources.sql.ddl.splitter import Unclosed, split_script
from mcpgen.sources.sql.ddl.tokens import tokenize, unquote

DIALECTS = ("postgres", "mysql", "oracle", "tsql", "sqlite")
TRAPS = [*";'\"`\\#[]()中 a\n", "--", "/*", "*/", "$$", "\nGO\n", "\n/\n", "CREATE TABLE x", ":p"]
ENDS = {"tsql": [";", "\nGO\n", ";\ngo\n"], "oracle": [";", "\n/\n", ";\n/\n"]}
texts = st.lists(st.sampled_from(TRAPS), max_size=8).map("".join)
seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def string(text, dialect):
    text = text.replace("\\", "\\\\") if dialect == "mysql" else text
    return "'" + text.replace("'", "''") + "'"


def name(text, dialect):
    opening, closing = {"mysql": "``", "tsql": "[]"}.get(dialect, '""')
    return opening + text.replace(closing, closing * 2) + closing


def split(script, dialect):
    return [statement.text for statement in split_script(script, dialect)]


@pytest.mark.parametrize("dialect", DIALECTS)
@seeded
@given(parts=st.lists(st.tuples(texts, texts, st.integers(0, 2)), max_size=4))
def test_any_text_in_strings_names_and_comments_stays_there(dialect, parts):
    script, expected = "", []
    for text, remark, choice in parts:
        line, block = remark.replace("\n", " "), remark.replace("*", "")
        script += f"-- {line}\n/* {block} */\n"
        statement = f"INSERT INTO {name(text, dialect)} VALUES (1, {string(text, dialect)})"
        expected.append((statement, script.count("\n") + 1))
        script += statement + ENDS.get(dialect, [";", " ;;", "\n;"])[choice]
        values = [unquote(t, dialect) for t in tokenize(statement, dialect) if not t.keyword]
        assert values == [text, text]
        assert split_at_placeholders(f"{statement} :q::int", dialect)[1::2] == ["q"]
    assert [(each.text, each.line) for each in split_script(script, dialect)] == expected


@pytest.mark.parametrize("dialect", DIALECTS)
@seeded
@given(script=texts)
def test_any_script_is_split_or_refused(dialect, script):
    try:
        assert all(text in script for text in split(script, dialect))
    except Unclosed as error:
        assert 1 <= error.line <= script.count("\n") + 1


@pytest.mark.parametrize(
    ("dialect", "before", "statement", "after"),
    [
        ("mysql", "DELIMITER $$\n", "CREATE PROCEDURE p() BEGIN DO 1; END", "$$\nDELIMITER ;\n"),
        ("mysql", "", "CREATE PROCEDURE p() BEGIN IF 1 THEN DO 1; END IF; END", ";"),
        ("postgres", "\\restrict a'b\n", "CREATE FUNCTION f() AS $x$ a; $$ ' $x$", ";"),
        ("postgres", "/* a /* ; */ ' */", "COPY t FROM stdin", ";\n1\tit's;\n\\.\n"),
        ("postgres", "", "SELECT E'\\';'", ";"),
        ("oracle", "rem it's\nPROMPT a;\n", "BEGIN a; b(q'[it's]'); END;", "\n/\n"),
        ("sqlite", ".mode csv\n", "CREATE TRIGGER g BEGIN SELECT CASE WHEN 1 THEN 2 END; END", ";"),
        ("tsql", "", "CREATE PROC p AS SELECT 1; CREATE TABLE t (a int)", "\nGO 2\n"),
        ("tsql", "", "CREATE TABLE a (b int)", "\n"),
    ],
)
def test_client_commands_and_blocks(dialect, before, statement, after):
    last = "CREATE TABLE z (a int)"
    assert split(before + statement + after + last, dialect) == [statement, last]
