"""The text of tools/*.py: black would change nothing, mypy passes, and text stays text."""

import ast
import csv
import inspect
import subprocess
import sys
from types import SimpleNamespace

import black
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mcpgen import runtime
from mcpgen.building.render.encoders import python_docstring
from mcpgen.building.render.tool_functions import function_of
from mcpgen.model import NamedArguments, RequestCode
from mcpgen.runtime.model.functions import ToolFunction
from tests.support import CORPUS, ROOT, build, mcpgen, needs_corpus, operation, rest_spec

pytestmark = pytest.mark.slow

ODD = [
    *('"""', "'''", '"', "'", "\\", "\n", "\n\n", "\r", "\t", "  ", "\x00", "\x0c", "\u2028"),
    *("{{ 1 }}", "#", "库存" * 9, "e\u0301", "ﬁ", "fi", "from", "2fa", "X-Trace", "UNSET", "Http"),
    *("list", "Any | Unset", " FROM ", "long words " * 5, "x" * 45, ". Next", "\\N{x}", "\\xAB"),
]
texts = st.lists(st.sampled_from(ODD) | st.text(max_size=6), max_size=6).map("".join)
schemas = st.recursive(
    st.sampled_from([{}, {"type": "number"}, {"type": ["integer", "null"]}, {"type": "null"}])
    | st.builds(lambda choices: {"enum": choices}, st.lists(texts, min_size=1, max_size=2)),
    lambda inner: st.builds(lambda items: {"type": "array", "items": items}, inner)
    | st.builds(lambda options: {"anyOf": options}, st.lists(inner, min_size=1, max_size=4)),
    max_leaves=4,
)
properties = st.dictionaries(texts, schemas, max_size=5)


def assert_formatted(code):
    mode = black.Mode({black.TargetVersion.PY311}, line_length=100)
    assert black.format_str(code, mode=mode) == code


def compiled(request, fields, purpose="Does it."):
    schema = {"properties": fields, "required": list(fields)[::2]}
    tool = SimpleNamespace(
        operation=SimpleNamespace(request=request, schema=schema),
        config=SimpleNamespace(use_when=[], avoid_when=[]),
        argument_rules={},
        purpose=purpose,
    )
    function = function_of("act", tool, {})
    assert_formatted(f"{function.code}\n")
    names = {}
    exec("from decimal import Decimal\nfrom typing import Any, Literal", names)
    known = vars(runtime) | names
    scope = {name: known[name] for name in function.imports}
    exec(function.code, scope)
    return ToolFunction(scope["act"], function.aliases)


@given(texts, properties, texts)
@example("/a", {"ﬁ": {}, "fi": {}, "from": {}, "from_": {}, "UNSET": {}, "list": {}}, '"Hm"')
def test_any_name_reaches_its_place(path, fields, purpose):
    named = NamedArguments({f"{name}!": name for name in fields})
    call = compiled(RequestCode("Http", ("GET", path), {"query": named}), fields, purpose)
    request = call({name: at for at, name in enumerate(fields)})
    assert request.template == path
    assert request.query == {f"{name}!": at for at, name in enumerate(fields)}


@given(texts, properties)
@example("SELECT 'a\n  \n b'\n  FROM t", {})
@example("SELECT a,\n\n  b\nFROM t", {"a": {}})
@example("\n  SELECT 1", {})
@example(f"SELECT {'a, ' * 30}b FROM t WHERE c = ' from '", {})
def test_a_statement_is_run_exactly_as_written(sql, fields):
    given_ = dict.fromkeys(list(fields)[1:])
    request = compiled(RequestCode("Query", (sql,)), fields)(given_)
    assert (request.sql, request.arguments) == (sql.lstrip("\n"), given_)


@given(texts)
def test_a_docstring_holds_all_of_its_text(text):
    code = f"{python_docstring(text)}\n"
    assert_formatted(code)
    (statement,) = ast.parse(code).body
    assert "".join(statement.value.value.split()) == "".join(text.split())


def assert_folder_formatted(server):
    for path in [server / "server.py", *(server / "tools").glob("*.py")]:
        assert_formatted(path.read_text(encoding="utf-8"))


def test_a_function_reads_as_if_written_by_hand(tmp_path):
    described = operation(
        "getStock", query={"warehouseCode": "string"}, summary="Units on hand for one product"
    )
    tuned = {
        "use_when": ["the user asks whether something is in stock"],
        "params": {"warehouseCode": {"name": "warehouse"}},
    }
    overlay = {
        "name": "erp",
        "sources": {"api": {"openapi": "a.json", "tools": {"getStock": tuned}}},
    }
    server = build(tmp_path, overlay, {"a.json": rest_spec({"GET /stock/{sku}": described})})
    expected = '''
        """api: stock"""

        from _runtime import UNSET, Http, Unset


        def get_stock(*, sku: str, warehouse: str | Unset = UNSET) -> Http:
            """Units on hand for one product.

            Use when: the user asks whether something is in stock.
            """
            return Http("GET", "/stock/{sku}", path={"sku": sku}, query={"warehouseCode": warehouse})
    '''  # noqa: E501
    code = (server / "tools" / "stock.py").read_text(encoding="utf-8")
    assert code.strip() == inspect.cleandoc(expected).strip()
    assert_folder_formatted(server)


def test_the_example_is_formatted_and_passes_mypy(tmp_path):
    overlay = ROOT / "specs" / "erp" / "erp.mcpgen.yaml"
    assert mcpgen("build", overlay, "-o", tmp_path).exit_code == 0
    server = tmp_path / "erp"
    assert_folder_formatted(server)
    # Only the contract is read, since the runtime as a whole has its own check.
    (server / "_runtime" / "__init__.py").write_text("from .contract.requests import *\n")
    command = [sys.executable, "-m", "mypy", "--strict", "--implicit-reexport", "tools"]
    checked = subprocess.run(command, cwd=server, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def small_corpus_specs():
    if not CORPUS.is_dir():
        return []
    with (CORPUS / "manifest.tsv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    return [
        row["file"]
        for row in rows
        if row["kind"] != "sql" and row["count"].isdigit() and 10 <= int(row["count"]) <= 40
    ]


@needs_corpus
@pytest.mark.parametrize("file", small_corpus_specs())
def test_the_corpus_comes_out_formatted(tmp_path, file):
    result = mcpgen("build", CORPUS / file, "-o", tmp_path)
    assert result.exit_code == 0, result.output
    (server,) = tmp_path.iterdir()
    assert_folder_formatted(server)


def test_diff_sees_a_parameter_that_moves_to_another_place(tmp_path):
    servers = []
    for place in ("query", "header"):
        described = operation("find", query={"tenant": "string"})
        described["parameters"][0]["in"] = place
        overlay = {"name": "shop", "sources": {"api": {"openapi": "a.json"}}}
        servers.append(
            build(tmp_path / place, overlay, {"a.json": rest_spec({"GET /a": described})})
        )
    assert "put together differently" in " ".join(mcpgen("diff", *servers).output.split())
