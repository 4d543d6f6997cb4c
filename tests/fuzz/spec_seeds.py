"""The valid specs, overlays and recordings from which fuzzing starts."""

import json
import textwrap
from pathlib import Path

from tests.generator.test_contract import EVERY_KEY, FILES, with_one_source
from tests.recordings.recorded import entry, har
from tests.recordings.test_curl import COPIES
from tests.recordings.test_postman import KEYS, collection
from tests.soap import shop as soap_shop
from tests.soap.wsdls import XSD, element, simple_type, wsdl
from tests.sql import shop as sql_shop
from tests.sql.test_reader import DUMPS
from tests.support import ROOT

SEEDS = Path(__file__).with_name("seeds")
ERP = ROOT / "specs" / "erp"
RELEASED = ROOT / "tests" / "released" / "project"
BESIDE_WSDL = {
    "other.xsd": f'<xs:schema xmlns:xs="{XSD}" targetNamespace="urn:other">'
    f'{simple_type("Id", "xs:long", "")}</xs:schema>'
}
BESIDE_OVERLAY = {
    **FILES,
    **{file.name: file.read_bytes() for file in ERP.iterdir() if file.is_file()},
    "shop.sql": sql_shop.DDL["sqlite"],
    "base.yaml": {"limits": {"timeout": 3}},
}


def _bytes(*seeds: str | Path | dict) -> list[bytes]:
    texts = (json.dumps(each) if isinstance(each, dict) else each for each in seeds)
    return [each.read_bytes() if isinstance(each, Path) else each.encode() for each in texts]


def scripts(dialect: str) -> list[bytes]:
    own = [textwrap.dedent(each[dialect]) for each in (DUMPS, sql_shop.DDL) if dialect in each]
    return _bytes(*own, SEEDS / "common.sql")


def queries() -> list[bytes]:
    return (SEEDS / "queries.sql").read_bytes().splitlines()


def openapi_documents() -> list[bytes]:
    return _bytes(*[SEEDS / "openapi3.yaml"] * 2, SEEDS / "swagger2.yaml", ERP / "stock.yaml")


def patches() -> list[bytes]:
    actions = [
        {"target": "$.paths['/files'].post", "update": {"summary": "Adds.", "tags": ["a"]}},
        {"target": "$..parameters[?(@.in == 'cookie' || match(@.name, 'X.*'))]", "remove": True},
        {"target": "$.components.schemas.Card", "copy": "$.components.schemas.Line"},
        {"target": "$.tags[0:1].name", "update": "sales"},
    ]
    return _bytes({"overlay": "1.1.0", "actions": actions})


def wsdls() -> list[bytes]:
    operations = {"SaveItem": (element("item", "t:Item"), element("saved", "t:Base"))}
    types = (SEEDS / "types.xml").read_text("utf-8")
    rich = wsdl(operations, types, headers={"SaveItem": "Session"}, policy=soap_shop.POLICY)
    return _bytes(rich, rich, soap_shop.ENCODED, RELEASED / "orders.wsdl")


def overlays() -> list[bytes]:
    database = sql_shop.overlay("sqlite")["sources"]
    del database[next(iter(database))]["seed"]
    # Only one source uses the callers' own credentials.
    access = EVERY_KEY["access"] | {"credentials": {}}
    return _bytes(
        with_one_source("rest"),
        *(with_one_source(name) | {"access": access} for name in EVERY_KEY["sources"]),
        ERP / "erp.mcpgen.yaml",
        {"name": "shop", "extends": "base.yaml", "sources": database},
    )


def curl_commands() -> list[bytes]:
    typed = """# Notes
curl -sSXDELETE -u ann:pw 127.0.0.1:9/notes/7 | jq .
curl -G http://127.0.0.1:9/notes -d page=2 --data-urlencode 'q=a&b' -o out.json
curl http://127.0.0.1:9/files -F photo=@a.png -F "name=a" -H 'Authorization: Bearer abc.def'
curl http://127.0.0.1:9/notes/8 -X PUT --json '{"a": [1.5, {"b": null}], "day": "2024-01-31"}'
"""
    return _bytes(*COPIES.values(), typed, typed)


def har_files() -> list[bytes]:
    page = {"items": [{"id": 1, "day": "2024-01-31"}], "total": 2, "next": "abc"}
    signed = {"Authorization": "Bearer abc.def", "Cookie": "sid=1", "X-Team": "blue"}
    return _bytes(
        har(
            *(entry(f"/orders?page={n}&size=1", page, headers=signed) for n in (1, 2)),
            entry("/orders/17", {"id": 17}, method="PUT", body={"lines": [{"qty": 1.5}]}),
            entry("/login", "<p>In</p>", method="POST", body={"password": "a"}, media="text/html"),
        )
    )


def postman_collections() -> list[bytes]:
    return _bytes(*map(collection, KEYS))
