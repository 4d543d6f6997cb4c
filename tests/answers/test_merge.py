"""`merge`: an update reads its record first, so that a caller sends only what changes."""

import json
from decimal import Decimal

import pytest

from tests.support import Upstream, build, mcpgen, operation, rest_spec, serve, write_files
from tests.support.serving import audit_lines, wait_until

TEXT = {"type": "string"}
ADDRESS = {
    "type": "object",
    "properties": {"city": TEXT, "street": TEXT, "checked": TEXT | {"readOnly": True}},
    "required": ["city", "street"],
}
FIELDS = {
    "id": {"type": "integer", "readOnly": True},
    "name": TEXT,
    "iban": TEXT,
    "note": {"type": ["string", "null"]},
    "credit": {"type": "number"},
    "tags": {"type": "array", "items": TEXT},
    "address": {"$ref": "#/components/schemas/Address"},
}
PERSON = {"type": "object", "properties": FIELDS, "required": ["name", "iban"]}
IBAN = "DE02120300000000202051"
STORED = (
    f'{{"id": 7, "name": "Ann", "iban": "{IBAN}", "note": "n", "credit": 99999999999999999.10, '
    '"serial": 12345678901234567890, "tags": ["a", "b"], '
    '"address": {"city": "Lyon", "street": "Rue 1", "checked": "yes"}}'
)
WRITABLE = {
    "name": "Ann",
    "iban": IBAN,
    "note": "n",
    "credit": Decimal("99999999999999999.10"),
    "serial": 12345678901234567890,
    "tags": ["a", "b"],
    "address": {"city": "Lyon", "street": "Rue 1"},
}
JSON = {"Content-Type": "application/json"}


def reading(name, schema, **more):
    reply = {"description": "", "content": {"application/json": {"schema": schema}}}
    return operation(name, **more) | {"responses": {"200": reply}}


def writing(name, schema, media_type="application/json"):
    body = {"required": True, "content": {media_type: {"schema": schema}}}
    return operation(name, requestBody=body)


CLOSED = {"properties": {"code": TEXT, "name": TEXT, "note": TEXT}, "additionalProperties": False}
SPEC = rest_spec(
    {
        "GET /people/{id}": reading("getPerson", PERSON),
        "PUT /people/{personId}": writing("putPerson", PERSON),
        "PUT /gated/{id}": writing("putGated", PERSON),
        "PUT /later/{id}": writing("putLater", PERSON),
        "PUT /forms/{id}": writing("putForm", PERSON, "application/x-www-form-urlencoded"),
        "GET /people": reading("listPeople", {"type": "array", "items": PERSON}),
        "GET /firm/find": reading(
            "findFirm", {"properties": {"ok": TEXT, "data": CLOSED}}, query={"code": "string"}
        ),
        "POST /firm/update": writing("updateFirm", CLOSED),
        "GET /pets/{petId}": "getPet",
        "PUT /pets": writing("putPet", {"properties": {"id": {"type": "integer"}, "name": TEXT}}),
    },
    {"Address": ADDRESS},
)
OVERLAY = """
name: crm
prefix: ""
policy: {{write: allow}}
mask: {{fields: [iban]}}
roles:
  clerk: {{tools: ["*"]}}
  writer: {{tools: [put_person]}}
sources:
  api:
    openapi: a.json
    url: {url}
    error_when: failed
    limits: {{retries: 0, concurrency: 1}}
    tools:
      getPerson: {{select: "{{name: name}}"}}
      putPerson: {{merge: getPerson, params: {{note: {{default: none}}}}}}
      putGated: {{merge: getPerson, policy: confirm}}
      putLater: {{merge: getPerson, job: true}}
      updateFirm: {{merge: findFirm}}
      putPet: {{merge: {{read: getPet, arguments: {{petId: id}}}}}}
"""


def people(request):
    return (200, STORED.encode(), JSON | {"ETag": '"v1"'}) if request.method == "GET" else {}


def sent(request):
    return json.loads(request.body, parse_float=Decimal)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Upstream() as api:
        overlay = OVERLAY.format(url=api.url)
        folder = build(tmp_path_factory.mktemp("merge"), overlay, {"a.json": SPEC})
        with serve(folder, env={"MCPGEN_ROLE": "clerk"}) as crm:
            yield api, crm, folder


@pytest.fixture
def api(running):
    running[0].reset(people)
    return running[0]


@pytest.fixture
def crm(running, api):
    return running[1]


def methods(api):
    return [request.method for request in api.requests]


def test_only_what_names_the_record_is_required(crm):
    tool = crm.tools()["put_person"]
    assert tool.input_schema["required"] == ["personId"]
    assert "keep their values" in tool.description
    assert "may be cleared" not in tool.description


@pytest.mark.parametrize(
    ("given", "changed"),
    [
        ({"name": "Bea"}, {"name": "Bea"}),
        ({"note": None, "tags": ["c"]}, {"note": None, "tags": ["c"]}),
        ({"address": {"city": "Nice"}}, {"address": {"city": "Nice", "street": "Rue 1"}}),
    ],
)
def test_the_rest_goes_back_raw_and_exact_less_what_is_read_only(crm, api, given, changed):
    crm.data("put_person", {"personId": "7", **given})
    assert [(each.method, each.path) for each in api.requests] == [
        ("GET", "/people/7"),
        ("PUT", "/people/7"),
    ]
    assert sent(api.last) == WRITABLE | changed
    assert b":99999999999999999.10," in api.last.body
    assert api.last.headers["If-Match"] == '"v1"'


def test_a_wrapped_record_is_found_and_a_closed_body_gets_only_its_fields(crm, api):
    api.reset(lambda request: {"ok": "y", "data": {"code": "F", "name": "A", "note": "n", "x": 1}})
    crm.data("update_firm", {"code": "F", "name": "B"})
    assert api.requests[0].query == {"code": "F"}
    assert sent(api.last) == {"code": "F", "name": "B", "note": "n"}
    assert "If-Match" not in api.last.headers


def test_the_key_is_needed_though_the_spec_calls_it_optional(crm, api):
    assert "Give code" in crm.error("update_firm", {"name": "B"})["message"]
    assert api.requests == []


def test_the_overlay_can_name_the_key(crm, api):
    api.reset(lambda request: {"id": 3, "name": "Rex", "age": 2})
    crm.data("put_pet", {"id": 3, "name": "Max"})
    assert (api.requests[0].path, sent(api.last)) == ("/pets/3", {"id": 3, "name": "Max", "age": 2})


def test_a_412_is_a_conflict(crm, api):
    api.reset(lambda request: people(request) or (412, {}))
    assert crm.error("put_person", {"personId": "7", "name": "Bea"})["code"] == "conflict"
    assert methods(api) == ["GET", "PUT"]


@pytest.mark.parametrize(
    "reply",
    [
        (404, {}),
        (503, {}),
        {"failed": True, "name": "Ann", "iban": IBAN},
        {"message": "no such person"},
        {"name": "Ann"},
        [{"name": "Ann", "iban": IBAN}],
        (204, b""),
        (200, b"<!DOCTYPE html><html>Sign in</html>", {"Content-Type": "text/html"}),
        (200, STORED.encode().replace(b"Lyon", b"Ly\xf6n"), JSON),
        (200, STORED.encode().replace(b'"n"', b"NaN"), JSON),
    ],
    ids=["404", "503", "error_when", "other", "partial", "list", "empty", "page", "garbled", "nan"],
)
def test_a_read_that_gives_no_whole_record_sends_no_write(crm, api, reply):
    api.reset(lambda request: reply)
    error = crm.error("put_person", {"personId": "7", "name": "Bea"})
    assert methods(api) == ["GET"]
    assert "sent" in error["message"]
    assert IBAN not in json.dumps(error)


def test_no_masked_value_comes_out_through_an_error_or_the_audit_file(running, crm, api):
    echo = {"detail": f"{IBAN} is not allowed"}
    api.reset(lambda request: people(request) or (400, echo | {"got": request.json}))
    error = crm.error("put_person", {"personId": "7", "name": "Bea"})
    assert error["body"]["detail"] == "[masked] is not allowed"
    assert IBAN not in json.dumps([error, audit_lines(running[2])])
    assert audit_lines(running[2])[-1]["arguments"] == {"personId": "7", "name": "Bea"}


def test_nor_through_a_reply_that_quotes_it(running, crm, api):
    api.reset(lambda request: people(request) or {"message": f"Saved {IBAN}"})
    assert crm.data("put_person", {"personId": "7", "name": "Bea"}) == {"message": "Saved [masked]"}
    assert IBAN not in json.dumps(audit_lines(running[2]))


def test_a_masked_value_is_to_be_left_out(crm):
    error = crm.error("put_person", {"personId": "7", "iban": "[masked]"})
    assert "Leave it out" in error["message"]


def test_a_dry_run_reads_nothing(crm, api):
    preview = crm.dry_run("put_person", {"personId": "7", "name": "Bea"})["data"]
    assert (preview["body"], api.requests) == ({"name": "Bea"}, [])


def test_consent_is_for_the_changes_and_outlasts_a_failed_read(crm, api):
    change = {"id": "7", "name": "Bea"}
    asked = crm.error("put_gated", change)
    assert (asked["preview"]["body"], api.requests) == ({"name": "Bea"}, [])
    confirmed = change | {"confirm_token": asked["confirm_token"]}
    api.reset(lambda request: (500, {}))
    crm.error("put_gated", confirmed)
    api.reset(people)
    crm.data("put_gated", confirmed)
    assert sent(api.last) == WRITABLE | {"name": "Bea"}


def test_the_caller_must_be_allowed_the_read(running, api):
    with serve(running[2], env={"MCPGEN_ROLE": "writer"}) as crm:
        error = crm.error("put_person", {"personId": "7", "name": "Bea"})
    assert (error["code"], "get_person" in error["message"]) == ("forbidden", True)
    assert api.requests == []


def test_a_job_merges_when_it_runs(crm, api):
    poll = crm.data("put_later", {"id": "7", "name": "Bea"})["poll"]
    wait_until(lambda: crm.data(poll["tool"], poll["arguments"]).keys() & {"result", "error"})
    assert sent(api.last) == WRITABLE | {"name": "Bea"}


def test_changes_made_side_by_side_all_last(crm, api):
    stored = {"name": "Ann", "iban": IBAN, "note": "n", "tags": []}
    api.reset(lambda request: stored.update(request.json if request.body else {}) or dict(stored))
    changes = [{"name": "Bea"}, {"note": "m"}, {"tags": ["c"]}]
    crm.parallel([("put_person", {"personId": "7", **change}) for change in changes])
    assert stored == {"name": "Bea", "iban": IBAN, "note": "m", "tags": ["c"]}


def test_a_session_that_adds_its_token_still_sends_the_whole_record(api, tmp_path):
    token = {"name": "sid", "in": "query", "schema": TEXT}
    spec = rest_spec(
        {
            "POST /login": "login",
            "GET /people/{id}": reading("getPerson", PERSON) | {"parameters": [token]},
            "PUT /people/{id}": writing("putPerson", PERSON) | {"parameters": [token]},
        },
        {"Address": ADDRESS},
    )
    auth = {"type": "session", "login": "login", "token": "sid", "in": "argument", "name": "sid"}
    tools = {"putPerson": {"merge": "getPerson", "policy": "allow"}}
    source = {"openapi": "a.json", "url": api.url, "auth": auth, "tools": tools}
    api.reset(lambda request: people(request) or {"sid": "session-1"})
    with serve(build(tmp_path, {"name": "crm", "sources": {"a": source}}, {"a.json": spec})) as crm:
        crm.data("crm_put_person", {"id": "7", "name": "Bea"})
    assert sent(api.last) == WRITABLE | {"name": "Bea"}
    assert (api.last.query, api.last.headers["If-Match"]) == ({"sid": "session-1"}, '"v1"')


@pytest.mark.parametrize(
    ("tools", "said"),
    [
        ({"putPerson": {"merge": "getPersn"}}, "getPerson"),
        ({"putPerson": {"merge": "putPet"}}, "whose risk is"),
        ({"getPet": {"merge": "getPerson"}}, "nothing to merge"),
        ({"putPerson": {"merge": "listPeople"}}, "is not a record"),
        ({"putForm": {"merge": "getPerson"}}, "no JSON object"),
        ({"putPet": {"merge": "getPet"}}, "takes petId"),
        ({"putPet": {"merge": {"read": "getPet", "arguments": {"petId": "nr"}}}}, "'nr'"),
        ({"putPerson": {"merge": "getPerson"}, "getPerson": {"enabled": False}}, "disabled"),
        ({"putPerson": {"merge": "getPerson"}, "getPerson": {"policy": "approve"}}, "would skip"),
    ],
)
def test_a_build_refuses_a_merge_that_cannot_work(tmp_path, tools, said):
    overlay = {"name": "crm", "sources": {"api": {"openapi": "a.json", "tools": tools}}}
    write_files(tmp_path, {"a.json": SPEC, "a.mcpgen.yaml": overlay})
    result = mcpgen("build", tmp_path / "a.mcpgen.yaml", "-o", tmp_path / "out")
    assert result.exit_code != 0
    assert said in result.output


def weakly_tagged(accepted):
    def answer(request):
        if request.method == "GET":
            return 200, STORED.encode(), JSON | {"ETag": 'W/"v1"'}
        return {} if request.headers["If-Match"] == accepted else (412, {})

    return answer


@pytest.mark.parametrize("tags", [['W/"v1"'], ['W/"v1"', '"v1"']], ids=["odata", "proxy"])
def test_a_weak_etag_is_tried_in_both_forms_on_one_confirmation(crm, api, tags):
    change = {"id": "7", "name": "Bea"}
    token = crm.error("put_gated", change)["confirm_token"]
    api.reset(weakly_tagged(tags[-1]))
    crm.data("put_gated", change | {"confirm_token": token})
    assert [each.headers["If-Match"] for each in api.requests[1::2]] == tags
    assert sent(api.last) == WRITABLE | {"name": "Bea"}


def test_a_refused_weak_etag_is_never_dropped_and_is_named_as_a_cause(crm, api):
    api.reset(weakly_tagged('"v2"'))
    error = crm.error("put_person", {"personId": "7", "name": "Bea"})
    assert (error["code"], "weak ETag" in error["message"]) == ("conflict", True)
    assert [each.headers["If-Match"] for each in api.requests[1::2]] == ['W/"v1"', '"v1"']


@pytest.mark.parametrize(
    "then",
    [
        (200, STORED.encode(), JSON | {"ETag": 'W/"v2"'}),
        (200, STORED.replace("Ann", "Bea").encode(), JSON | {"ETag": 'W/"v1"'}),
        (500, {}),
    ],
    ids=["another tag", "another record", "no answer"],
)
def test_a_refused_update_is_sent_again_only_if_the_record_is_as_it_was(crm, api, then):
    answer = weakly_tagged('"v1"')
    api.reset(lambda request: then if methods(api) == ["GET", "PUT", "GET"] else answer(request))
    assert crm.error("put_person", {"personId": "7", "name": "Bea"})["code"] == "conflict"
    assert methods(api).count("PUT") == 1


def test_a_refused_post_is_never_sent_again(crm, api):
    """nginx, if it caches POSTs, passes one on and then answers 412. It caches the read too."""
    firm = (200, {"data": {"code": "a", "name": "A"}}, {"ETag": 'W/"v1"'})
    api.reset(lambda request: firm if request.method == "GET" else (412, {}))
    assert "weak ETag" in crm.error("update_firm", {"code": "a", "name": "B"})["message"]
    assert methods(api) == ["GET", "POST"]
