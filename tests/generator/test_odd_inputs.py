"""Small inputs that once ended in a traceback, a hang or a lack of memory."""

import json
from pathlib import Path

import pytest

from mcpgen.building.assembling import load_server
from mcpgen.building.inputs import open_input
from mcpgen.diagnostics import Diagnostics, InputError
from mcpgen.documents import load_document
from mcpgen.naming import UniqueNames, unique
from mcpgen.sources.openapi.patches import patched
from mcpgen.sources.recordings.calls import Recording
from mcpgen.sources.recordings.converting import convert, read_recording
from mcpgen.sources.recordings.privacy import PrivateValues
from tests.fuzz.runner import capped
from tests.fuzz.spec_targets import init_and_build
from tests.soap.wsdls import array_type, complex_type, element, wsdl
from tests.support import operation, rest_spec, write_files

LONG = 200_000
TABLE = "CREATE TABLE t (id int PRIMARY KEY, password text);\n"
REST = rest_spec({"GET /a": operation("a")})


@pytest.fixture(autouse=True)
def _under_the_fuzzers_caps():
    with capped():
        yield


def nested(layer, depth, core=""):
    before, after = layer.split("@")
    return before * depth + core + after * depth


def overlay(source, **keys):
    return {"name": "a", "sources": {"a": source}, **keys}


def rest(**keys):
    return overlay({"openapi": "rest.json", **keys})


def doubled_by_aliases(times):
    layers = (f"a{n + 1}: &a{n + 1} {{properties: {{a: *a{n}, b: *a{n}}}}}\n" for n in range(times))
    return f"""openapi: 3.0.3\na0: &a0 {{type: string}}\n{"".join(layers)}
paths: {{/a: {{get: {{parameters: [{{name: q, in: query, schema: *a{times}}}]}}}}}}"""


def load(folder, name, content):
    """The first source's spec, and the warnings."""
    write_files(folder, {name: content, "rest.json": REST, "t.sql": TABLE})
    diagnostics = Diagnostics()
    server = load_server(open_input(folder / name), diagnostics)
    return server.sources[0].spec, "\n".join(map(str, diagnostics.warnings_and_notes))


def columns(spec):
    (catalog,) = map(json.loads, spec.files.values())
    return {key: [each["name"] for each in table["columns"]] for key, table in catalog.items()}


CHOICES = '<xs:choice><xs:any/><xs:sequence minOccurs="0">' + element("a") + "@</xs:sequence>"
REFUSED = {
    "aliases": ("a.yaml", doubled_by_aliases(20), "aliases make the file"),
    "path": ("a.json", rest_spec({"GET /" + "{" * LONG: operation("a")}), "more than 8000"),
    "syntax": ("a.yaml", "openapi: 3.0.3\na: b: " + "[${" * LONG, "not valid YAML"),
    "dimensions": (
        "a.wsdl",
        wsdl({"Get": ({"a": "t:A"}, {})}, array_type("A", f"xs:int[{',' * 2000}]"), style="rpc"),
        "too-deep",
    ),
    "choices": (
        "a.wsdl",
        wsdl(
            {"Get": (element("a", "t:A"), "")},
            complex_type("A", nested(f"{CHOICES}{element('b')}</xs:choice>", 60)),
        ),
        "too-deep",
    ),
}
REFUSED_OVERLAYS = {
    "there is no file": overlay({"openapi": "a" * 300}),
    "there is no file ": rest() | {"icon": "a" * 300},
    "missing-file": rest() | {"extends": "a" * 300},
    "remove the quotes": rest() | {"version": "1"},
    "null byte": rest(patches=["a\0"]),
    "not punycode text": overlay({"sql": "t.sql", "encoding": "punycode"}),
    "the expression nests too deep": rest(error_when=nested("(@)", 3000, "a")),
    "regular expression nests": rest() | {"mask": {"patterns": [{"regex": nested("(@)", 3000)}]}},
    "number is too large": rest() | {"mask": {"patterns": [{"regex": f"a{{{10**20}}}"}]}},
    "matches no operation": rest(include=["[" * LONG]),
    "too complex": overlay(
        {"sql": "t.sql", "queries": {"q": " UNION ".join(["SELECT id FROM t"] * 1200)}}
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_spec_is_refused_with_its_cause(tmp_path, case):
    name, content, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause):
        load(tmp_path, name, content)


@pytest.mark.parametrize("cause", REFUSED_OVERLAYS)
def test_an_overlay_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, "a.mcpgen.yaml", REFUSED_OVERLAYS[cause])


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([{"target": "$.tags[1e2]", "remove": True}], "is no JSONPath"),
        ([{"target": "$.paths[?@.a == 1e999]", "remove": True}], "is no JSONPath"),
        ([{"target": "$.paths[?@.a =~ /(/]", "remove": True}], "is no JSONPath"),
        ([{"target": "$.paths.~", "remove": True}], "selects a key"),
        ([{"target": "$" + "[?@" * 2000 + "]" * 2000, "remove": True}], "nests too deep"),
        ([{"target": "$.openapi[0:2]", "update": "a"}], "a part of a text"),
        ([{"target": "$", "update": {"a": []}}, *[{"target": "$.a", "copy": "$"}] * 40], "large"),
        (
            [
                {"target": "$" + ".a" * at, "update": json.loads(nested('{"a": @}', 150, "{}"))}
                for at in (0, 150)
            ],
            "too-deep",
        ),
    ],
)
def test_a_patch_is_refused_with_its_cause(tmp_path, actions, cause):
    write_files(tmp_path, {"patch.json": {"actions": actions}})
    with pytest.raises(InputError, match=cause):
        load(tmp_path, "a.mcpgen.yaml", rest(patches="patch.json"))


def test_what_aliases_repeat_counts_against_the_check_of_the_standard(tmp_path):
    listed = f"x-a: &a [{'a' * 1000}]\nx-b: [{'*a, ' * 1100}]\n"
    spec, warnings = load(tmp_path, "a.yaml", listed + doubled_by_aliases(1))
    assert (len(spec.operations), "unchecked-spec" in warnings) == (1, True)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT t.password AS a FROM t" + " JOIN t" * 40,
        "SELECT " + nested("ARRAY[@]", 30, nested("date(@)", 40, "password")) + " AS a FROM t",
        "WITH c0 AS (SELECT * FROM t)"
        + "".join(f", c{n + 1} AS (SELECT *, * FROM c{n})" for n in range(40))
        + " SELECT password AS a FROM c40",
    ],
    ids=["joins", "calls", "stars"],
)
def test_a_view_that_is_too_much_work_to_follow_keeps_its_mask(tmp_path, query):
    spec, warnings = load(tmp_path, "a.sql", f"{TABLE}CREATE VIEW public.v AS {query};")
    (catalog,) = map(json.loads, spec.files.values())
    assert [(each["name"], each["masked"]) for each in catalog["v"]["columns"]] == [("a", True)]
    assert "unparsed-query" in warnings


def test_a_change_that_names_no_table_counts_as_unparsed(tmp_path):
    queries = {"q": "WITH d AS (DELETE x RETURNING id) SELECT id FROM d"}
    spec, _ = load(tmp_path, "a.mcpgen.yaml", overlay({"sql": "t.sql", "queries": queries}))
    (query,) = (each for each in spec.operations if each.key == "q")
    assert query.guess.reason == "its SQL could not be analysed"


def test_views_that_wait_for_too_many_later_ones_are_skipped(tmp_path):
    views = "".join(f"CREATE VIEW v{n} AS SELECT id FROM v{n + 1};" for n in range(150))
    spec, warnings = load(tmp_path, "a.sql", f"{views}{TABLE}CREATE VIEW v150 AS SELECT id FROM t")
    assert ("v0" in columns(spec), columns(spec)["v149"]) == (False, ["id"])
    assert "more than 100 later views" in warnings


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("CREATE TABLE a AS SELECT * FROM gone; CREATE TABLE u (b int) INHERITS (a)", ["b"]),
        ("CREATE VIEW u AS SELECT * FROM gone; ALTER TABLE t RENAME TO u", ["id", "password"]),
        ("CREATE TABLE u (LIKE t);" + "CREATE TABLE u (LIKE u, LIKE u);" * 40, ["id", "password"]),
        ("CREATE TABLE u (b " + "long " * 20_000 + ")", ["b"]),
        ("CREATE TABLE u (b int " + "AS a " * 15_000 + ")", ["b"]),
    ],
    ids=["lost-parent", "renamed-over", "copies", "long-type", "many-formulas"],
)
def test_an_odd_table_is_read(tmp_path, script, expected):
    assert columns(load(tmp_path, "a.sql", TABLE + script)[0])["u"] == expected


def test_statements_nested_in_strings_are_followed_only_so_far(tmp_path):
    script = "CREATE TABLE u (a jsonb);"
    for depth in range(400):
        script = f"DO $a{depth}$ {script} $a{depth}$;"
    spec, warnings = load(tmp_path, "a.sql", f"{TABLE}CREATE TABLE b (a bytea);\n{script}")
    assert list(columns(spec)) == ["t", "b"]
    assert "a.sql:3: warning [unread-statement]" in warnings


def test_a_long_name_still_shows_its_risk(tmp_path):
    spec, _ = load(tmp_path, "a.json", rest_spec({"GET /a": operation("A" * LONG + "Delete")}))
    assert spec.operations[0].guess.risk == "danger"


@pytest.mark.parametrize(
    "table", [f"{'a' * 1100} (b int)", f"t ({'库' * 1100} int CHECK ({'库' * 1100} > 0))"], ids=len
)
def test_init_writes_no_overlay_that_cannot_be_read(table):
    with pytest.raises(InputError, match="long-name"):
        init_and_build("a.sql", f"CREATE TABLE {table}".encode())


def converted(folder, kind, content):
    write_files(folder, {"calls": content})
    recording = read_recording(folder / "calls", kind, None, None, Diagnostics())
    return convert(recording, "a", None, Path("calls"), Diagnostics())


def test_odd_addresses_in_a_recording(tmp_path):
    targets = ("127.0.0.1:9/a%00(1)", "127.0.0.1:9" + "/ab" * LONG, "a" * LONG)
    commands = "".join(f"curl -{'s' * LONG}XPUT '{target}'\n" for target in targets)
    found = converted(tmp_path, "curl commands", commands)
    assert {path: list(item) for path, item in found.document["paths"].items()} == {
        "/{id}": ["put"]
    }
    assert "calls with an overlong address: 2" in found.summary


def test_each_of_many_ids_in_a_path_gets_a_name(tmp_path):
    (path,) = converted(tmp_path, "curl commands", "curl 127.0.0.1:9" + "/17" * 2600).document[
        "paths"
    ]
    assert path.endswith("/{id_2599}/{id_2600}")


def test_variables_that_multiply_are_refused(tmp_path):
    variables = [{"key": "a", "value": "{{a}}" * 50}]
    collection = {"item": [{"request": "http://127.0.0.1:9/{{a}}"}], "variable": variables}
    with pytest.raises(InputError, match="variables expand"):
        converted(tmp_path, "a Postman collection", collection)


def test_samples_are_taken_out_of_long_prose():
    prose = f"{'a' * LONG} or ann@corp.example {'<pre ' * LONG}"
    assert PrivateValues(Recording([])).cleaned(prose) == "… or … …"


def test_many_names_get_the_suffixes_that_each_alone_would():
    names, taken = UniqueNames(["a_3"], room=10), {"a_3"}
    for name in ["a", "a_2", "a", "a_5", "a", "a", "a_2", *["abcdefghi"] * 12]:
        expected = unique(name, taken, room=10)
        assert names.take(name) == expected
        taken.add(expected)


@pytest.mark.parametrize("schema", ["", "shop."])
def test_a_table_moved_to_another_database_leaves_its_namesake(tmp_path, schema):
    script = (
        f"CREATE TABLE {schema}`t` (live int) ENGINE=InnoDB; CREATE TABLE {schema}old (past int);"
        f"RENAME TABLE {schema}old TO archive.t"
    )
    tables = columns(load(tmp_path, "a.sql", script)[0])
    assert (tables.pop("archive.t"), *tables.values()) == (["past"], ["live"])


@pytest.mark.parametrize(
    ("action", "expected"),
    [({"update": {"b": 2}}, {"200": {"a": 1, "b": 2}}), ({"remove": True}, {})],
)
def test_a_patch_may_select_a_status_by_its_number(tmp_path, action, expected):
    files = {
        "spec.json": {"responses": {"200": {"a": 1}}},
        "patch.json": {"actions": [{"target": "$.responses[200]", **action}]},
    }
    write_files(tmp_path, files)
    spec, patch = (load_document(tmp_path / name) for name in files)
    assert patched(spec, patch, Diagnostics()).data == {"responses": expected}


@pytest.mark.parametrize(
    ("target", "depth"), [("$" + "..*" * 20, 19), ("$" + ".a" * 9000, 60)], ids=["descents", "keys"]
)
def test_a_patch_with_a_long_target_removes_what_that_selects(tmp_path, target, depth):
    files = {
        "spec.json": json.loads(nested('{"a": @}', 60, "{}")),
        "patch.json": {"actions": [{"target": target, "remove": True}]},
    }
    write_files(tmp_path, files)
    spec, patch = (load_document(tmp_path / name) for name in files)
    assert patched(spec, patch, Diagnostics()).data == json.loads(nested('{"a": @}', depth, "{}"))


def test_each_column_of_a_wide_query_is_looked_up(tmp_path):
    sql = f"SELECT {'x.id, ' * 4000}x.misspelt FROM t x"
    source = {"sql": "t.sql", "dialect": "postgres", "queries": {"q": sql}}
    assert "unknown-column" in load(tmp_path, "a.mcpgen.yaml", overlay(source))[1]
