"""An overlay that builds on another."""

import pytest

from mcpgen.overlay.loading import load_overlay
from tests.support import build, serve, write_files

# Names that a user may choose, and that are also keys with a rule of their own.
KEY_NAMES = ["auth", "value", "default", "example", "paging", "hide", "exclude", "params", "seed"]


def extended(folder, base, own):
    base, own = {"name": "base", **base}, {"extends": "base/b.yaml", **own}
    write_files(folder, {"base/b.yaml": base, "team.yaml": own})
    return load_overlay(folder / "team.yaml").config


def source_of(folder, base, own, name="api"):
    return extended(folder, {"sources": {name: base}}, {"sources": {name: own}}).sources[name]


@pytest.mark.parametrize("name", KEY_NAMES)
def test_a_table_or_query_keeps_its_bases_rules_whatever_its_name(tmp_path, name):
    query = {"sql": "SELECT :org", "params": {name: {"value": "a"}}}
    base = {
        "sql": "a.sql",
        "exclude": ["logs"],
        "tables": {name: {"hide": ["pin"], "where": {"org": "a", name: {"gt": 1}}}},
        "queries": {name: query},
    }
    own = {
        "tables": {name: {"hide": "salary", "where": {name: {"lt": 9}}}},
        "queries": {name: {"params": {name: {"description": "Ours."}}}},
    }
    source = source_of(tmp_path, base, own, name)
    assert (source.sql, source.exclude) == ("base/a.sql", ["logs"])
    assert source.tables[name].hide == ["pin", "salary"]
    assert source.tables[name].where == {"org": "a", name: {"gt": 1, "lt": 9}}
    parameter = source.queries[name].params[name]
    assert (parameter.value, parameter.description) == ("a", "Ours.")


@pytest.mark.parametrize("name", KEY_NAMES)
def test_a_tool_parameter_header_or_role_keeps_its_bases_rules_whatever_its_name(tmp_path, name):
    def overlay(role, header, tool, **keys):
        source = {"headers": {name: header}, "tools": {name: tool}, **keys}
        return {"roles": {name: role}, "sources": {"api": source}}

    strict = {"policy": "approve", "params": {name: {"hidden": True}}}
    base = overlay({"risks": ["read"]}, "old", strict, openapi="a.json")
    own = overlay({"tools": "*"}, "new", {"params": {name: {"description": "Ours."}}})
    config = extended(tmp_path, base, own)
    source = config.sources["api"]
    assert (config.roles[name].risks, config.roles[name].tools) == (["read"], ["*"])
    assert source.headers == {name: "new"}
    assert source.tools[name].policy == "approve"
    assert source.tools[name].params[name].hidden


def test_credentials_paging_and_values_are_replaced_whole(tmp_path):
    def source(auth, paging, value):
        params = {"q": {"value": value, "default": value, "example": value}}
        tool = {"paging": paging, "params": params}
        return {"openapi": "a.json", "auth": auth, "tools": {"list": tool}}

    base = source({"type": "basic", "username": "a", "password": "b"}, {"page": "p"}, {"a": 1})
    own = source({"type": "bearer", "token": "t"}, {"offset": "o"}, {"hide": 2})
    merged = source_of(tmp_path, base, own)
    tool = merged.tools["list"]
    assert (merged.auth.token, tool.paging.page, tool.paging.offset) == ("t", None, "o")
    assert [tool.params["q"].value, tool.params["q"].default] == [{"hide": 2}] * 2


def test_paths_start_at_the_overlay_that_holds_them(tmp_path):
    soap = {
        "wsdl": "a.wsdl",
        "imports": {"urn:types": "types.xsd"},
        "tls": {"ca": "ca.pem"},
        "headers": {"icon": "a.png"},
        "tools": {"Get": {"icon": "get.png", "params": {"icon": {"value": "a.png"}}}},
    }
    sources = {
        "soap": soap,
        "rest": {"openapi": "a.json", "patches": ["fix.yaml"]},
        "file": {"sql": "a.sql", "url": "sqlite:///a.db"},
        "seeded": {"sql": "a.sql", "seed": "rows.sql", "url": "sqlite:///a.db"},
    }
    base = {"exports": "out", "prompts": {"file": {"file": "p.md"}}, "sources": sources}
    config = extended(tmp_path, base, {"icon": "own.png"})
    soap, rest, file, seeded = config.sources.values()
    assert (config.icon, config.exports.folder) == ("own.png", "base/out")
    assert config.prompts["file"].file == "base/p.md"
    assert (soap.imports, soap.tls.ca) == ({"urn:types": "base/types.xsd"}, "base/ca.pem")
    assert (soap.tools["Get"].icon, rest.patches) == ("base/get.png", ["base/fix.yaml"])
    assert soap.headers["icon"] == soap.tools["Get"].params["icon"].value == "a.png"
    assert (file.url, seeded.url) == ("sqlite:///base/a.db", "sqlite:///a.db")


def test_a_number_in_a_text_keeps_its_digits_whatever_the_keys_name(tmp_path):
    overlay = """
        name: shop
        sources:
          params:
            openapi: a.json
            headers: {where: 2.10}
            auth: {type: oauth2, token_url: t, client_id: a, client_secret: b, params: {v: 1.50}}
    """
    write_files(tmp_path, {"a.yaml": overlay})
    source = load_overlay(tmp_path / "a.yaml").config.sources["params"]
    assert (source.headers, source.auth.params) == ({"where": "2.10"}, {"v": "1.50"})


def test_a_server_still_hides_and_filters_a_table_named_auth(tmp_path):
    rules = {"hide": ["pin"], "where": {"org": "a"}}
    source = {"sql": "a.sql", "seed": "rows.sql", "tables": {"auth": rules}}
    files = {
        "b.yaml": {"name": "shop", "sources": {"db": source}},
        "a.sql": "CREATE TABLE auth (id INTEGER PRIMARY KEY, org TEXT, pin TEXT);",
        "rows.sql": "INSERT INTO auth VALUES (1, 'a', '1111'), (2, 'b', '2222');",
    }
    own = {"extends": "b.yaml", "sources": {"db": {"tables": {"auth": {"description": "Ours."}}}}}
    with serve(build(tmp_path, own, files)) as server:
        assert server.data("shop_auth_list") == [{"id": 1, "org": "a"}]
