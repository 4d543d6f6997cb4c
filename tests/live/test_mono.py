"""Mono's ASMX and WCF, each from its own `?wsdl`."""

import base64
import shutil
from pathlib import Path

import pytest

from tests.live.soap_services import run, running, serving
from tests.support.programs import installed
from tests.support.serving import free_port

pytestmark = pytest.mark.live

ASSEMBLIES = ("Data", "Web", "Web.Services", "ServiceModel", "Runtime.Serialization")
ORDER = {
    "Id": "9007199254740993",
    "Item": "螺丝 <M4> & Zoë",
    "Price": "99999999999999.990",
    "Placed": "2024-01-31T09:00:00.1234567",
    "Key": "0f8fad5b-d9cb-469f-a165-70867728950e",
    "Status": "Shipped",
    "Rights": ["Read", "Delete"],
    "Count": None,
    "Sizes": {"int": [4, 7]},
    "Payment": {"xsi_type": "Card", "Payer": "A", "Last4": "0042"},
}
ROWS = [
    {
        "ID": 1,
        "Order No": "007",
        "金额": "99999999999999.99",
        "Due": "2024-01-31T09:00:00+00:00",
        "Paid": True,
    },
    {"ID": 2, "Order No": " ", "金额": None, "Due": None, "Paid": False},
]


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    mono, mcs = (installed("mono", f"/usr/bin/{name}") for name in ("mono", "mcs"))
    for name in ASSEMBLIES:
        installed("mono", f"/usr/lib/mono/4.5/System.{name}.dll")
    folder = tmp_path_factory.mktemp("mono") / "site"
    shutil.copytree(Path(__file__).with_name("mono"), folder)
    (folder / "bin").mkdir()
    references = [f"-r:System.{name}" for name in ASSEMBLIES]
    run(folder, mcs, *references, "-t:library", "-out:bin/Ledger.dll", "Ledger.cs")
    run(folder, mcs, *references, "-r:bin/Ledger.dll", "-out:bin/Host.exe", "Host.cs")
    asmx, wcf = str(free_port()), str(free_port())
    with running(folder, "env", "TZ=UTC", mono, "bin/Host.exe", asmx, wcf):
        yield f"http://127.0.0.1:{asmx}/ledger.asmx", f"http://127.0.0.1:{wcf}/ledger"


@pytest.fixture(scope="module")
def asmx(addresses, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("asmx"), "ledger", addresses[0]) as session:
        yield session


@pytest.fixture(scope="module")
def wcf(addresses, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("wcf"), "ledger", addresses[1]) as session:
        yield session


@pytest.fixture(params=["asmx", "wcf"])
def server(request):
    return request.getfixturevalue(request.param)


def test_an_order_comes_back_unchanged(server):
    assert server.call("ledger_get_order", {"order": ORDER}) == {"data": ORDER}


def test_dotnet_receives_each_value(server):
    assert server.data("ledger_show_order", {"order": ORDER}) == (
        "9007199254740993|螺丝 <M4> & Zoë|99999999999999.990|2024-01-31T09:00:00|Shipped|"
        "Read, Delete|null|11|0042"
    )


def test_a_dataset_as_a_result(server):
    assert server.call("ledger_get_tables") == {"data": {"Orders": ROWS, "Lines": []}}


@pytest.mark.parametrize(
    ("tables", "received"),
    [
        ({}, []),
        (
            {
                "Orders": [{"ID": 1, "No": "007", "Sum": 2}, {"ID": 2**40, "No": "", "Sum": 0.1}],
                "B": [],
            },
            [
                "Orders: ID Int64, No String, Sum Decimal",
                "Added - > 1|007|2",
                f"Added - > {2**40}||0.1",
                "B: ",
            ],
        ),
        (
            {"Orders": {"columns": {"金额": "decimal", "Due": "dateTime"}, "rows": ROWS}},
            [
                "Orders: 金额 Decimal, Due DateTime, ID Int32, Order No String, Paid Boolean",
                "Added - > 99999999999999.99|2024-01-31T09:00:00|1|007|True",
                "Added - > null|null|2| |False",
            ],
        ),
        (
            {"1 表": [{"金额（元）": 1, "a:b": 2, "_x0020_": 3, "2nd": 4, "📦": 5, "№": 6}]},
            [
                "1 表: 金额（元） Int32, a:b Int32, _x0020_ Int32, 2nd Int32, 📦 Int32, № Int32",
                "Added - > 1|2|3|4|5|6",
            ],
        ),
        (
            {"T": {"columns": {"Key": "guid"}, "rows": [{"Key": ORDER["Key"]}]}},
            ["T: Key Guid", f"Added - > {ORDER['Key']}"],
        ),
        (
            {
                "T": [
                    {"ID": 1, "N": "a", "@state": "deleted"},
                    {"ID": 2, "N": "b", "@state": "modified", "@before": {"N": None}},
                    {"ID": 3, "N": "c", "@state": "unchanged"},
                ]
            },
            [
                "T: ID Int32, N String",
                "Deleted 1|a > -",
                "Modified 2|null > 2|b",
                "Unchanged 3|c > 3|c",
            ],
        ),
    ],
    ids=["empty", "inferred", "stated", "names", "guid", "states"],
)
def test_a_dataset_as_an_argument(server, tables, received):
    assert server.call("ledger_show_tables", {"tables": tables}) == {"data": received}


def test_a_datatable_both_ways(asmx):
    table = {"Bins": [{"No": 1, "Label 📦": "甲"}, {"No": 2, "Label 📦": None}]}
    assert asmx.call("ledger_get_table", {"table": table}) == {"data": table}
    assert "exactly one" in asmx.error("ledger_get_table", {"table": table | {"B": []}})["message"]


def test_a_typed_dataset_takes_its_types_from_the_wsdl(asmx):
    stock = {"Stock Items": [{"Price": "19.90", "Due": "2024-01-31T09:00:00"}]}
    assert asmx.data("ledger_show_stock", {"stock": stock}) == [
        "Stock Items: Price Decimal, Due DateTime",
        "Added - > 19.90|2024-01-31T09:00:00",
    ]
    unknown = {"stock": {"Stock Items": [{"Cost": 1}]}}
    assert asmx.error("ledger_show_stock", unknown)["code"] == "invalid_arguments"


def test_a_deleted_row_is_not_shown_as_a_row(asmx):
    tables = {"T": [{"ID": 1, "@state": "deleted"}]}
    assert "before" in asmx.data("ledger_get_same_tables", {"tables": tables})["diffgram"]


def test_a_dictionary(wcf):
    stock = {"KeyValueOfstringint": [{"Key": "甲", "Value": 3}]}
    assert wcf.data("ledger_get_stock", {"stock": stock}) == [{"Key": "甲", "Value": 4}]


def test_bytes_come_as_a_content_block(server):
    content = base64.b64encode(b"%PDF-" + bytes(range(256))).decode()
    (block,) = server.raw("ledger_get_bytes", {"bytes": content}).content[1:]
    assert (block.resource.mime_type, block.resource.blob) == ("application/pdf", content)


def test_an_out_parameter(asmx):
    assert asmx.data("ledger_get_quotient", {"number": 17}) == {"GetQuotientResult": 3, "rest": 2}


def test_an_out_parameter_that_monos_wcf_leaves_out_of_its_wsdl(wcf):
    assert wcf.call("ledger_get_quotient", {"number": 17}) == {
        "data": {"GetQuotientResult": 3, "rest": "2"},
        "warnings": ["In the reply, rest is not in the service's description."],
    }


def test_a_fault(server):
    assert "库存不足" in server.error("ledger_get_failure")["fault"]["message"]


def test_a_one_way_operation(wcf):
    assert wcf.call("ledger_add_event", {"text": "到货"}) == {"data": {"status": 200}}
    assert wcf.data("ledger_get_event") == "到货"


def test_a_control_character_is_shown_with_a_warning(asmx):
    result = asmx.call("ledger_get_label")
    assert result["data"] == "Hex&#x1A;bolt"
    assert "control characters" in result["warnings"][0]


def test_a_header_that_the_wsdl_omits(addresses, tmp_path):
    keys = '    soap_headers: <Tenant xmlns="urn:ledger">${TENANT:-甲 📦}</Tenant>\n'
    with serving(tmp_path, "ledger", addresses[0], keys) as server:
        assert server.data("ledger_show_headers") == "Tenant=甲 📦"
