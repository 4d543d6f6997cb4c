"""What the person who confirms or approves a call reads."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.server.test_consent import User, approvals
from tests.support import ROOT, build, mcpgen, operation, rest_spec, serve
from tests.support.serving import audit_lines, server_environment

PHONE, OLD_PHONE = "13800138000", "13900139000"
DDL = f"""
CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, city TEXT, phone TEXT, pay INT, zone TEXT);
INSERT INTO people VALUES (1, '张伟', 'Suzhou', '{OLD_PHONE}', 7777, 'north');
INSERT INTO people VALUES (2, 'Elsewhere', 'Wuxi', NULL, 1, 'south');
INSERT INTO people VALUES (4, 'Nearby', 'Wuxi', NULL, 1, 'north');
"""
ADDRESS = {
    "type": "object",
    "properties": {"street": {"type": "string"}, "zip": {"type": "string"}},
}
PAYMENT = {
    "amount": {"type": "number", "description": "In yuan."},
    "speed": {"type": "integer", "enum": [1, 2], "x-enum-varnames": ["usual", "urgent"]},
    "phone": "string",
    "password": "string",
    "note": "string",
    "tenant": "string",
    "pin": "string",
    "lines": {"type": "array", "items": ADDRESS},
    "extra": {"type": "object"},
}
SPEC = rest_spec(
    {
        "POST /pay": operation("pay", query={"payee": "string"}, body=PAYMENT),
        "POST /refund": operation("refund", body=PAYMENT),
        "GET /places/{id}": "read_place",
        "PUT /places/{id}": operation("amend", body={"name": "string", "city": "string"}),
        "PUT /people/{id}": operation(
            "replace",
            query={"notify": "boolean"},
            body={"name": "string", "city": "string", "address": ADDRESS},
        ),
    }
)
FIXED = {"tenant": {"value": "acme"}, "pin": {"value": "${PIN_SECRET}"}}
OVERLAY = {
    "name": "shop",
    "prefix": "",
    "policy": {"danger": "confirm"},
    "resources": {"rules": {"text": "Ask sales."}},
    "mask": {"fields": ["phone"]},
    "roles": {
        "staff": {"tools": "*"},
        "blind": {"tools": ["people_update"]},
        "local": {
            "tools": "people_*",
            "tables": {"db.people": {"where": {"city": "Suzhou"}, "hide": ["name"]}},
        },
    },
    "sources": {
        "web": {
            "openapi": "a.json",
            "url": "http://127.0.0.1:9",
            "tools": {
                "pay": {"description": "Pays a supplier.", "use_when": "asked", "params": FIXED},
                "amend": {"merge": "read_place"},
                "refund": {"policy": "approve", "description": "Pays back.", "params": FIXED},
            },
        },
        "orders": {
            "wsdl": str(ROOT / "specs" / "erp" / "orders.wsdl"),
            "url": "http://127.0.0.1:9",
            "tools": {"HoldOrder": {"description": "Holds an order.", "require": ["rules"]}},
        },
        "db": {
            "sql": "db.sql",
            "url": "sqlite:///db.sqlite",
            "include": "people.*",
            "tables": {"people": {"hide": ["pay"], "where": {"zone": "north"}}},
            "tools": {
                "people.update": {"enabled": True},
                "people.delete": {"enabled": True, "policy": "approve"},
            },
        },
    },
}
ENV = {"MCPGEN_USER": "ann", "MCPGEN_ROLE": "staff", "PIN_SECRET": "73145"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("review")
    with closing(sqlite3.connect(home / "db.sqlite")) as database:
        database.executescript(DDL)
    return build(home, OVERLAY, {"a.json": SPEC, "db.sql": DDL})


@pytest.fixture(scope="module")
def shop(folder):
    with serve(folder, env=ENV) as session:
        yield session


def lines(shop, tool, arguments):
    return shop.error(tool, arguments)["review"].splitlines()


def test_a_review_gives_the_action_the_user_and_each_value_that_is_sent(shop):
    arguments = {"payee": "华东五金", "amount": 12.5, "speed": 2, "lines": [{"zip": "215000"}]}
    assert lines(shop, "pay", arguments | {"phone": PHONE}) == [
        "Pays a supplier.",
        "Asked by: ann",
        "",
        "Values:",
        '- payee: "华东五金"',
        "- amount (In yuan.): 12.5",
        "- speed: 2 (urgent)",
        '- lines[0].zip: "215000"',
        '- phone: "[masked]"',
        '- tenant: "acme"',
        '- pin: "[masked]"',
    ]


def test_a_question_an_error_and_the_command_line_read_alike(folder, shop, monkeypatch):
    arguments, user = {"orderNo": "SO2025001", "reason": "客户要求"}, User("decline")
    error = shop.error("hold_order", arguments)
    opening, values = error["review"].split("\n\n")
    assert '- reason (Why the order must wait.): "客户要求"' in values
    assert "Envelope" in error["preview"]["body"]
    with serve(folder, env=ENV, elicitation_callback=user) as asking:
        asking.error("hold_order", arguments)
    head = "Allow hold_order? It changes data in orders."
    assert user.questions == [f"{head}\n\n{opening}\n\nCheck first:\nAsk sales.\n\n{values}"]
    for name, value in server_environment(folder, ENV).items():
        monkeypatch.setenv(name, value)
    called = mcpgen("call", folder, "hold_order", "--args", json.dumps(arguments))
    assert error["review"] in called.stderr


@pytest.mark.parametrize("gap", ["\n", "\r", "\u2028", "\x85", "\x1b[1E", " " * 90, "\u3164" * 9])
def test_a_callers_text_cannot_pose_as_a_line(shop, gap):
    forged = f'x"{gap}- amount: 1'
    shown = lines(shop, "pay", {"note": forged, "extra": {forged: 0}, "amount": 900})
    assert [line for line in shown if line.startswith("- amount")] == ["- amount (In yuan.): 900"]
    assert not any(gap in line for line in shown)
    assert sum('"x\\"' in line for line in shown) == 2


def test_long_values_do_not_push_the_others_out_of_view(shop):
    arguments = {"note": "n" * 50_000, "lines": [{"zip": "1"}] * 2000, "amount": 900}
    error = shop.error("pay", arguments)
    assert "- amount (In yuan.): 900" in error["review"]
    assert "… (49802 more characters)" in error["review"]
    hidden = 2000 - error["review"].count("- lines[")
    assert error["review"].endswith(f"Not shown: {hidden} more values.")


def test_a_whole_object_update_names_what_is_left_out(shop):
    shown = lines(shop, "replace", {"id": "1", "name": "Ann", "address": {"zip": "1"}})
    assert shown[-1] == "Left out, so the service may clear them: city, address.street"
    whole = {"id": "1", "name": "A", "city": "B", "address": {"zip": "1", "street": "C"}}
    assert "Left out" not in shop.error("replace", whole)["review"]


def test_a_merged_update_clears_nothing(shop):
    shown = lines(shop, "amend", {"id": "1", "name": "Depot"})
    assert shown[-1] == "Fields that are not given keep their present values."


def test_an_update_shows_the_present_row_as_its_caller_may_read_it(shop):
    assert lines(shop, "people_update", {"id": 1, "city": "Wuxi", "phone": PHONE})[3:] == [
        "Values:",
        "- id (The id of a row of people.): 1",
        '- city: "Suzhou" → "Wuxi"',
        '- phone: "[masked]" → "[masked]"',
        "The rest of the row:",
        '- name: "张伟"',
        '- zone: "north"',
    ]


@pytest.mark.parametrize("key", [2, 3])
def test_a_row_outside_the_filter_reads_as_one_that_is_not_there(shop, key):
    assert lines(shop, "people_update", {"id": key, "city": "A"})[-3:] == [
        '- city: "A"',
        "",
        "No row has this key now.",
    ]


def test_a_caller_who_may_not_read_the_row_is_not_shown_it(folder):
    with serve(folder, env=ENV | {"MCPGEN_ROLE": "blind"}) as shop:
        error = shop.error("people_update", {"id": 1, "city": "Wuxi"})
    assert error["review"].endswith("The row's present values could not be read.")
    assert "Suzhou" not in json.dumps(error)


def test_a_roles_rows_and_columns_limit_the_present_row(folder):
    with serve(folder, env=ENV | {"MCPGEN_ROLE": "local"}) as shop:
        own, other = (lines(shop, "people_update", {"id": key, "phone": "1"}) for key in (1, 4))
    assert own[own.index("The rest of the row:") + 1 :] == ['- city: "Suzhou"', '- zone: "north"']
    assert other[-1] == "No row has this key now."


def test_the_read_is_audited_and_a_dry_run_makes_none(folder, shop):
    shop.error("people_update", {"id": 1, "city": "A"})
    assert "sql" in shop.dry_run("people_update", {"id": 1, "city": "A"})["data"]
    assert [(line["tool"], line["status"]) for line in audit_lines(folder)[-3:]] == [
        ("people_get", "ok"),
        ("people_update", "confirmation_required"),
        ("people_update", "dry_run"),
    ]


def test_only_an_approver_sees_the_real_values_and_nobody_the_secrets(folder, shop):
    arguments = {"phone": PHONE, "password": "hunter2-long", "note": "hunter2"}
    error = shop.error("refund", arguments)
    hiding = shop.error("refund", {"note": "account 4711", "password": "account 4711"})
    shop.error("people_delete", {"id": 1})
    listed = approvals(folder, "list").stdout
    assert PHONE not in json.dumps([error, shop.error("refund", arguments), hiding])
    for line in (f'- phone: "{PHONE}"', '- note: "account 4711"', '- name: "张伟"', "Pays back."):
        assert line in listed.splitlines()
    assert "/refund" not in listed
    detailed = approvals(folder, "list", "--details").stdout
    assert "/refund" in detailed
    assert not [
        each for each in ("hunter2-long", '"73145"', OLD_PHONE, ": 7777") if each in detailed
    ]
    stored = b"".join(path.read_bytes() for path in (folder.parent.parent / "state").glob("*.*"))
    assert PHONE.encode() not in stored


def test_a_rejections_reason_reaches_the_model_and_marks_a_repeat(folder, shop):
    first = shop.error("refund", {"amount": 5})["approval_id"]
    assert approvals(folder, "reject", first, "--reason", "Paid in May.").returncode == 0
    declined = shop.error("refund", {"amount": 5, "approval_id": first})
    assert (declined["code"], declined["reason"]) == ("declined", "Paid in May.")
    repeat = shop.error("refund", {"amount": 5})
    assert repeat["approval_id"] != first
    assert repeat["rejected_before"]["reason"] == "Paid in May."
    assert '(shell): "Paid in May."' in approvals(folder, "list").stdout
    (decided,) = json.loads(approvals(folder, "history", "--json").stdout)
    assert (decided["id"], decided["status"]) == (first, "rejected")


def test_more_than_a_hundred_waiting_requests_are_all_listed(folder, shop):
    filed = [shop.error("refund", {"amount": 1000 + n})["approval_id"] for n in range(105)]
    listed = json.loads(approvals(folder, "list", "--json").stdout)
    assert [each["id"] for each in listed[-105:]] == filed
