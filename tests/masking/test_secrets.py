"""Results, previews, the audit and logs agree on what a secret is."""

import json
import sqlite3

import pytest

from mcpgen.runtime.common.field_names import is_secret, may_be_credential, mentions_credential
from mcpgen.runtime.contract.settings import Mask
from mcpgen.runtime.results.masking import Masker
from tests.support import build, operation, rest_spec, serve
from tests.support.serving import audit_lines, log_file

SECRETS = [
    *("token", "api_token", "accesstoken", "passwordhash", "PasswordHash", "id_token"),
    *("X-Auth-Token", "hf_token", "pwd", "clientsecret", "secretkey"),
    *("SecretAccessKey", "private-key", "api.key", "passPhrase", "password2"),
    *("Set-Cookie", "authorization", "jwt", "登录密码", "口令", "密钥", "令牌", "@token"),
    *("wsse:Password",),
]
ORDINARY = [
    *("next_token", "nextPageToken", "pagetoken", "continuationToken"),
    *("$skiptoken", "SyncToken", "confirm_token", "idempotency_token"),
    *("file_token", "max_token", "total_tokens", "token_type", "key", "sort_key"),
    *("signature", "password_changed_at", "secretary", "passport"),
]
SPEC = rest_spec(
    {
        "GET /find": operation("find", query={"api_token": "string", "sort_key": "string"}),
        "GET /list": operation("list", query={"token": "string"}),
    }
)
OVERLAY = """
name: shop
prefix: ""
mask: {patterns: [{regex: "E[0-9]{6}"}]}
sources:
  api:
    openapi: a.json
    url: ${URL}?sig=${SIGNED}&v=2
    headers: {Authorization: "${LOGIN}", X-Tenant: "${TENANT_TOKEN}"}
    tools:
      list: {paging: {cursor: token, next: token}}
"""
VARIABLES = {"SIGNED": "planted-sig", "LOGIN": "Token planted-login", "TENANT_TOKEN": "planted-t"}


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_is_one_everywhere(name):
    assert is_secret(name) and may_be_credential(name) and mentions_credential(name)
    mask = Masker(Mask(), set()).data
    assert mask({name: "x"}) == {name: "[masked]"}
    assert mask(json.dumps({name: "x"})) == json.dumps({name: "[masked]"})


def test_cursors_and_other_names_stay():
    reply = dict.fromkeys(ORDINARY, "x")
    assert Masker(Mask(), set()).data(reply) == reply


def test_a_word_of_a_passphrase_is_no_credential():
    assert Masker(Mask(), {"purple elephants"}).data("elephants") == "elephants"


def test_an_approver_sees_personal_data_but_no_secret():
    masker = Masker(Mask(fields=("phone",), patterns=("email",)), {"the-credential"})
    shown = {"phone": "1", "to": "a@example.com"}
    masked = masker.secrets_only().data(shown | {"token": "t", "n": "the-credential"})
    assert masked == shown | {"token": "[masked]", "n": "[masked]"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("secrets"), OVERLAY, {"a.json": SPEC})


@pytest.fixture(scope="module")
def shop(folder, running_upstream):
    env = VARIABLES | {"URL": running_upstream.url, "MCPGEN_LOG": "debug"}
    with serve(folder, env=env) as session:
        yield session


def test_no_secret_is_in_a_result_a_preview_the_audit_or_the_log(shop, folder, upstream):
    reply = {"token": "planted-runner", "said": "planted-login planted-t planted-sig E123456"}
    upstream.reset(lambda request: reply)
    arguments = {"api_token": "planted-argument", "sort_key": "name"}
    preview = json.dumps(shop.dry_run("find", arguments))
    assert "sort_key=name" in preview
    assert shop.data("find", arguments) == {"token": "[masked]", "said": " ".join(["[masked]"] * 4)}
    assert upstream.last.query == arguments | {"sig": "planted-sig", "v": "2"}
    log = log_file(folder).read_text(encoding="utf-8")
    assert "said" in log
    assert "planted" not in preview + log + json.dumps(audit_lines(folder))


@pytest.mark.parametrize("body", [b"", {"id": 1}])
def test_a_signed_query_in_a_location_header_is_masked(shop, upstream, body):
    address = "/f?id=1&key=A-1&X-Amz-Signature={0}&sig={0}&page_token=p"
    upstream.reset(lambda request: (201, body, {"Location": address.format("planted")}))
    assert address.format("[masked]") in json.dumps(shop.call("find"))


def test_a_csv_reply_is_masked_by_column(shop, upstream):
    upstream.reset(lambda request: (200, b"id,password\r\n1,x\r\n", {"Content-Type": "text/csv"}))
    assert shop.data("find") == "id,password\r\n1,[masked]\r\n"


def test_a_cursor_named_token_stays_usable(shop, upstream):
    pages = {
        None: {"items": [{"token": "runner"}], "token": "second"},
        "second": {"items": [{"id": 2}], "token": None},
    }
    upstream.reset(lambda request: pages[request.query.get("token")])
    assert [page["data"] for page in shop.pages("list")] == [
        {"items": [{"token": "[masked]"}], "token": "second"},
        pages["second"],
    ]


def test_a_column_named_token_is_masked_and_still_finds_its_row(tmp_path):
    with sqlite3.connect(tmp_path / "a.db") as database:
        database.executescript(
            "create table invites (token text primary key, guest text);"
            "create view codes as select token as code, guest from invites;"
            "insert into invites values ('t1', 'ann'), ('t2', 'bob');"
        )
    database.close()
    overlay = "{name: shop, prefix: '', sources: {db: {sql: a.db}}}"
    with serve(build(tmp_path, overlay)) as shop:
        assert shop.data("invites_get", {"token": "t2"}) == {"token": "[masked]", "guest": "bob"}
        assert shop.data("codes_list", {"where": {"code": "t1"}}) == [
            {"code": "[masked]", "guest": "ann"}
        ]
