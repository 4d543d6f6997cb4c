"""The generator's readers, each through to a rendered server that a runtime could load."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from mcpgen.building.assembling import load_server
from mcpgen.building.inputs import open_input
from mcpgen.building.planning import plan_build
from mcpgen.cache import Cache
from mcpgen.commands.init import InitOptions, initialise
from mcpgen.commands.init.overlay_text import SCHEMA_FILE
from mcpgen.diagnostics import Diagnostics, InputError
from mcpgen.overlay.loading import validated
from mcpgen.runtime.contract.catalog import CATALOG_FILE, ToolCatalog
from mcpgen.runtime.contract.settings import SETTINGS_FILE, Settings
from mcpgen.runtime.model.validation import Validator
from tests.fuzz import spec_seeds as seeds
from tests.fuzz.mutations import TEXT, borrow_tokens, drop_tokens, inserting, swap_words
from tests.fuzz.runner import Target
from tests.fuzz.tree_mutations import change_data, change_data_text, change_xml
from tests.support import write_files

_FILE_TYPES = {CATALOG_FILE: ToolCatalog, SETTINGS_FILE: Settings}
_SCHEMES = {"postgres": "postgresql", "mysql": "mysql", "oracle": "oracle", "tsql": "mssql"}
_SCHEMES |= {"sqlite": ""}
_TOKENS = (drop_tokens, borrow_tokens, swap_words) * 5
_SQL = inserting(
    *(" CREATE ", " ALTER ", " DROP ", " TABLE ", " VIEW ", " ADD ", " RENAME TO ", " AS "),
    *(" LIKE ", " SELECT ", " JOIN ", " UNION ", " WITH ", " RETURNING ", " VALUES "),
    *(" PRIMARY KEY ", " CHECK (", " COMMENT ", " INHERITS (notes) ", " PARTITION OF notes "),
    *(" FIRST ", " AFTER id ", " enum('a') ", " BEGIN ", " END ", "$$", "q'[", "/*!1", "--"),
    *("\nGO\n", "\n/\n", "\nDELIMITER //\n", "\nCOPY t FROM stdin;\n", ";USE a;", " sp_rename "),
)
_YAML = inserting("&a ", "*a", "<<: ", "!!binary ", "? ", "|\n", ">-\n", "\n---\n", "- ", ": ")
_XML = inserting("<![CDATA[", "<!--", "<!DOCTYPE a [<!ENTITY e 'a'>]>", "&e;", ' xmlns=""')
_SHELL = inserting(" -d ", " -F ", " -H ", " -X ", " -G ", " --url ", "$'\\ud800'", "\\\n", "^\n")
_DATA = (*TEXT, _YAML, *[change_data, change_data_text] * 15)


def build(overlay: Path) -> None:
    planned = plan_build(
        open_input(overlay),
        overlay.parent / "out",
        Diagnostics(),
        lenient=False,
        force=False,
        cache=Cache(enabled=False),
    )
    for name, content in planned.output.files.items():
        if name.endswith(".py") and not name.startswith("_runtime/"):
            compile(content, name, "exec")
        elif name.endswith(".json"):
            msgspec.json.decode(content, type=_FILE_TYPES.get(name, Any))
    definitions = {source.name: source.spec.definitions for source in planned.server.sources}
    for tool in planned.server.offered:
        Validator(tool.schema, definitions[tool.source])


def build_overlay(files: dict, data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {**files, "a.mcpgen.yaml": data})
        build(Path(folder, "a.mcpgen.yaml"))


def init_and_build(name: str, data: bytes, files: dict | None = None, url: str = "") -> None:
    """What `init` accepts must build."""
    with tempfile.TemporaryDirectory() as folder:
        # Writing the overlay's schema would take half of the time.
        write_files(Path(folder), {**(files or {}), name: data, SCHEMA_FILE: {}})
        overlay = Path(folder, "a.mcpgen.yaml")
        initialise(
            InitOptions(spec=str(Path(folder, name)), output=overlay, url=url), Diagnostics()
        )
        try:
            build(overlay)
        except InputError as error:
            raise AssertionError(f"init wrote an overlay that is refused: {error}") from error


def build_patched(data: bytes) -> None:
    files = {"a.yaml": seeds.openapi_documents()[0], "patch.yaml": data}
    build_overlay(files, b"{name: a, sources: {a: {openapi: a.yaml, patches: patch.yaml}}}")


def read_query(data: bytes) -> None:
    """As a view and as a named query, in one dialect. Without rendering, many more inputs run."""
    sql = data.decode(errors="replace")
    dialect = list(_SCHEMES)[len(sql) % len(_SCHEMES)]
    script = f"CREATE TABLE t (id int PRIMARY KEY, a text); CREATE VIEW v AS {sql}"
    params = {name: {} for name in ("id", "a") if f":{name}" in sql}
    source = {"sql": "a.sql", "dialect": dialect, "queries": {"q": {"sql": sql, "params": params}}}
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {"a.sql": script.encode()})
        overlay = validated({"name": "a", "sources": {"a": source}}, Path(folder, "a.yaml"))
        load_server(overlay, Diagnostics())


def _target(name, read, start, mutations, suffixes=(), runs=15) -> Target:
    return Target(name, read, start, (InputError,), mutations, suffixes, runs)


TARGETS = [
    *(
        _target(
            f"ddl-{dialect}",
            partial(init_and_build, "a.sql", url=f"{scheme}://127.0.0.1:9/a" if scheme else ""),
            partial(seeds.scripts, dialect),
            (*TEXT, _SQL, _SQL, swap_words),
            (".sql",),
            runs=8,
        )
        for dialect, scheme in _SCHEMES.items()
    ),
    _target("query", read_query, seeds.queries, (*_TOKENS, *TEXT, _SQL), runs=60),
    _target("overlay", partial(build_overlay, seeds.BESIDE_OVERLAY), seeds.overlays, _DATA),
    _target(
        "openapi",
        partial(init_and_build, "a.yaml"),
        seeds.openapi_documents,
        _DATA,
        (".yaml", ".json"),
    ),
    _target("patch", build_patched, seeds.patches, _DATA, runs=10),
    _target(
        "wsdl",
        partial(init_and_build, "a.wsdl", files=seeds.BESIDE_WSDL),
        seeds.wsdls,
        (*TEXT, _XML, *[change_xml] * 20),
        (".wsdl",),
    ),
    _target("curl", partial(init_and_build, "a.txt"), seeds.curl_commands, (*TEXT, _SHELL, _SHELL)),
    _target("har", partial(init_and_build, "a.har"), seeds.har_files, _DATA, (".har",)),
    _target("postman", partial(init_and_build, "a.json"), seeds.postman_collections, _DATA),
]
