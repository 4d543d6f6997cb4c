"""Each key of an overlay reaches the server's contract, or its field says that it is build-only."""

import copy
import json
import subprocess
import sys

import msgspec
import pytest

from mcpgen.building.assembling import load_server
from mcpgen.building.render.contract_files import catalog_of, settings_of
from mcpgen.building.render.tool_modules import group_tools, tool_files
from mcpgen.config import Overlay
from mcpgen.config.base import Mark
from mcpgen.config.declarations import Declaration
from mcpgen.config.guards import Policies
from mcpgen.config.source import OPTIONS_BY_KIND
from mcpgen.diagnostics import Diagnostics, InputError
from mcpgen.documents import load_document
from mcpgen.overlay.loading import validated
from mcpgen.runtime.contract.base import Record
from mcpgen.sources.kinds import KINDS
from tests.support import ROOT, operation, rest_spec, write_files
from tests.support.small_wsdl import small_wsdl

EVERY_KEY = load_document(ROOT / "tests" / "generator" / "every_key.yaml").data
NAMES = ("number", "skip", "token", "size", "a", "b", "c", "d", "e")
PARAMETERS = [{"name": name, "in": "query", "schema": {"type": "string"}} for name in NAMES]
READS = ("pages", "offsets", "cursors", "state", "off", "plain")
FILES = {
    "a.json": rest_spec(
        {f"GET /{name}": operation(name, parameters=PARAMETERS) for name in READS}
        | {f"POST /{name}": operation(name, tags=[name]) for name in ("start", "login", "logout")}
        | {
            "GET /record": operation("record", query={"code": "string"}),
            "PUT /record": operation("save", query={"id": "string"}, body={"name": "string"}),
        }
    ),
    "a.wsdl": small_wsdl("GetFile", "", '<x:element name="file" type="x:base64Binary"/>'),
    "a.sql": """
        CREATE TABLE notes (id INTEGER, org TEXT, pin TEXT, phone TEXT);
        CREATE TABLE logs (id INTEGER);
    """,
    "rows.sql": "INSERT INTO logs VALUES (1);",
}


def declared_keys(declared):
    """Each key that a server should get, as its field."""
    for key, field in declared.fields.items():
        if Mark.BUILD_ONLY not in field.metadata:
            yield key, field.description
            for inner in (declared.under(key), declared.under(key).under("any name")):
                yield from declared_keys(inner)


def written_keys(data, declared, path=()):
    """The path, field and value of each key of a section."""
    if isinstance(data, list):
        for at, item in enumerate(data):
            yield from written_keys(item, declared, (*path, at))
    elif isinstance(data, dict):
        for key, value in data.items():
            if key in declared.fields:
                yield (*path, key), declared.fields[key], value
            yield from written_keys(value, declared.under(key), (*path, key))


def contract(overlay, folder):
    server = load_server(validated(overlay, folder / "a.yaml"), Diagnostics())
    modules = group_tools(server)
    records = msgspec.json.encode([settings_of(server, folder), catalog_of(server, modules)])
    files = [*tool_files(server, modules).values()]
    files += [data for source in server.sources for data in source.spec.files.values()]
    return b"".join([records, *files]).decode()


def with_one_source(name):
    return copy.deepcopy(EVERY_KEY | {"sources": {name: EVERY_KEY["sources"][name]}})


def without(overlay, path):
    holder = overlay
    for key in path[:-1]:
        holder = holder[key]
    del holder[path[-1]]
    return overlay


def test_the_sample_overlay_has_every_key():
    overlay = Declaration(Overlay)
    written = {(path[-1], field.description) for path, field, _ in written_keys(EVERY_KEY, overlay)}
    assert set(declared_keys(overlay)) - written == set()


@pytest.mark.parametrize("source", EVERY_KEY["sources"])
def test_every_key_reaches_the_contract(tmp_path, source):
    write_files(tmp_path, FILES)
    whole = contract(with_one_source(source), tmp_path)
    assert contract(with_one_source(source), tmp_path) == whole

    def is_reaching(path, value):
        try:
            return contract(without(with_one_source(source), path), tmp_path) != whole
        except InputError:  # It cannot be left out, so look for its value.
            return isinstance(value, dict | list) or json.dumps(value) in whole

    ignored = [
        path
        for path, field, value in written_keys(with_one_source(source), Declaration(Overlay))
        # The server's own keys need only one of the sources.
        if (path[0] == "sources" or source == "soap")
        and Mark.BUILD_ONLY not in field.metadata
        and not is_reaching(path, value)
    ]
    assert ignored == []


def test_a_key_that_the_contract_lacks_is_refused_rather_than_dropped():
    class Narrower(Record):
        write: str

    with pytest.raises(msgspec.ValidationError, match="unknown field `danger`"):
        Policies().as_record(Narrower)


def test_every_kind_has_its_keys_in_the_overlay():
    assert list(KINDS) == list(OPTIONS_BY_KIND)


def test_a_reader_is_imported_only_when_its_kind_is_read():
    code = "import sys, mcpgen.commands.build; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert {"sqlglot", *(f"mcpgen.sources.{name}" for name in KINDS)} & set(loaded) == set()
