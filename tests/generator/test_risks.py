"""The risks that a build gives, and those that `init` proposes."""

import json

import pytest

from tests.support import build, mcpgen, operation, rest_spec, write_files

ARGUMENT = [{"name": "q", "in": "query", "schema": {"type": "string"}}]
# The key, operationId and summary, then the risk in a plain build and after `init`.
REST = [
    ("GET /job/run/{id}", "", "", "write", "write"),
    ("GET /job/pause", "pauseUsingGET", "", "write", "write"),
    ("GET /a/one", "", "删除用户", "write", "danger"),
    ("GET /a/two", "", "根据编号批量删除订单", "write", "danger"),
    ("GET /a/three", "", "用户密码重置", "write", "write"),
    ("GET /a/four", "", "查询消息并标记已读", "write", "write"),
    ("GET /a/five", "", "Removes the user.", "write", "danger"),
    ("GET /a/six", "", "Share a file with a team", "write", "write"),
    ("GET /a/seven", "", "Gets the next message and deletes it", "write", "danger"),
    ("GET /b/one", "", "查询已删除的用户", "read", "read"),
    ("GET /b/two", "", "登录日志", "read", "read"),
    ("GET /b/three", "", "订单取消原因列表", "read", "read"),
    ("GET /b/four", "", "Release notes", "read", "read"),
    ("GET /b/five", "", "Get the start and stop times", "read", "read"),
    ("GET /order/{id}", "", "", "read", "read"),
    ("GET /workflow/run/{id}", "", "Get a workflow run", "read", "read"),
    ("GET /pulls/{id}/merge", "", "Check if it has been merged", "write", "read"),
    ("GET /user/delete", "", "查询用户", "danger", "danger"),
    ("GET /users/{id}/delete", "users_delete_retrieve", "", "danger", "danger"),
    ("GET /e/one", "delete_user_list", "", "danger", "danger"),
    ("GET /stages/user_logout", "stages_user_logout_list", "", "write", "read"),
    ("POST /orders/search", "", "", "write", "read"),
    ("POST /reasons", "getCloseReasons", "", "write", "read"),
    ("POST /c/one", "", "商品审核列表", "write", "read"),
    ("POST /c/two", "", "分页查询订单", "write", "read"),
    ("POST /c/three", "", "商品审核", "write", "write"),
    ("POST /c/four", "", "获取验证码", "write", "write"),
    ("POST /c/five", "", "删除商品", "write", "danger"),
    ("POST /c/six", "findOrCreateUser", "", "write", "write"),
    (
        "POST /c/seven",
        "",
        "Retrieve the account. If there is none, it is created.",
        "write",
        "write",
    ),
    ("POST /c/eight", "", "The Settle API is used with reservations", "write", "write"),
    ("POST /c/nine", "unpinMessage", "Removes a pin", "write", "write"),
    ("POST /list", "", "Create a list", "write", "write"),
    ("POST /messages/{id}/read", "", "", "write", "write"),
    ("POST /accounts/{id}/verify", "", "Verify an account", "write", "write"),
    ("POST /api/query", "", "", "write", "write"),
    ("PUT /d/one", "getThing", "", "write", "write"),
    ("DELETE /d/two", "getOther", "", "danger", "danger"),
    ("POST /batch", "", "", "write", "danger"),
    ("POST /odata/$batch", "", "Send a group of requests", "write", "danger"),
    ("POST /graphql", "", "Query the graph", "write", "danger"),
    ("GET /graphql", "", "", "write", "danger"),
    ("POST /db", "ExecuteSql", "", "write", "danger"),
    ("POST /users/batch", "", "批量新增用户", "write", "write"),
    ("GET /batch/{id}", "", "", "read", "read"),
]
SOAP = [
    ("IMachine_getName", "", "write", "read"),
    ("IDisplay_getScreenResolution", "", "write", "read"),
    ("IMachine_setName", "", "write", "write"),
    ("ItemSearch", "", "write", "read"),
    ("SaveSearch", "", "write", "write"),
    ("ArchiveList", "", "write", "write"),
    ("IssueCheck", "", "write", "write"),
    ("CapitalCity", "Returns the name of the capital", "write", "read"),
    ("Fn12", "This operation deletes an order", "write", "danger"),
    ("CheckOrder", "Approves the order", "write", "write"),
    ("GetItems", "This operation will add or update items", "read", "read"),
    ("GetAndResend", "", "write", "write"),
    ("订单详情", "", "write", "read"),
    ("ExecuteSql", "", "write", "danger"),
    ("GetExecuteSqlHistory", "", "read", "read"),
]


def rest(rows):
    def one(key, name, summary):
        in_path = [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}]
        parameters = ARGUMENT + (in_path if "{id}" in key else [])
        return operation(name, summary=summary, parameters=parameters)

    return rest_spec({key: one(key, name, summary) for key, name, summary, *_ in rows})


def wsdl(rows):
    abstract = "".join(
        f'<operation name="{name}"><documentation>{text}</documentation>'
        '<input message="t:m"/><output message="t:m"/></operation>'
        for name, text, *_ in rows
    )
    body = '<s:body use="literal" namespace="urn:t"/>'
    concrete = "".join(
        f'<operation name="{name}"><input>{body}</input><output>{body}</output></operation>'
        for name, *_ in rows
    )
    return f"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:t"
        xmlns:t="urn:t" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/">
      <message name="m"/><portType name="P">{abstract}</portType>
      <binding name="B" type="t:P">
        <s:binding style="rpc" transport="http://schemas.xmlsoap.org/soap/http"/>{concrete}
      </binding>
      <service name="S">
        <port name="P" binding="t:B"><s:address location="http://127.0.0.1:9"/></port>
      </service>
    </definitions>"""


def tools_in(folder):
    catalog = json.loads((folder / "catalog.json").read_bytes())
    return {tool["operation"]: tool for tool in catalog["tools"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("risks")
    write_files(folder, {"rest.json": rest(REST), "soap.wsdl": wsdl(SOAP)})
    for name, spec in (("rest", "rest.json"), ("soap", "soap.wsdl")):
        overlay = folder / f"{name}.mcpgen.yaml"
        mcpgen("init", folder / spec, "-o", overlay)
        mcpgen("build", folder / spec, "-o", folder / "plain")
        mcpgen("build", overlay, "-o", folder / "proposed")
    return folder


@pytest.mark.parametrize(
    ("server", "key", "risks"),
    [*(("rest", row[0], row[-2:]) for row in REST), *(("soap", row[0], row[-2:]) for row in SOAP)],
)
def test_the_risk_in_a_plain_build_and_after_init(folder, server, key, risks):
    built = (tools_in(folder / way / server)[key]["risk"] for way in ("plain", "proposed"))
    assert tuple(built) == risks


def test_init_gives_the_reason_for_what_it_proposes(folder):
    text = (folder / "rest.mcpgen.yaml").read_text("utf-8")
    assert "GET /a/one: # danger: its summary says '删除'\n" in text
    assert "POST /orders/search: # read: its path says 'search'\n        risk: read #" in text
    assert "POST /batch: # danger: 'batch' carries other requests, and one may delete\n" in text


RUN = "GET /job/run/{id}"
SPEC = rest([(RUN, "", ""), ("GET /jobs", "", ""), ("POST /jobs", "", "")])


def tools_of(tmp_path, source, **keys):
    overlay = {"name": "shop", "sources": {"api": {"openapi": "a.json", **source}}, **keys}
    return tools_in(build(tmp_path, overlay, {"a.json": SPEC}))


@pytest.mark.parametrize(
    ("source", "keys", "offered", "policy"),
    [
        ({}, {}, True, "confirm"),
        ({"include": [{"risk": "read"}]}, {}, True, "confirm"),
        ({"exclude": [{"risk": "write"}]}, {}, True, "confirm"),
        ({"exclude": [{"risk": "read"}]}, {}, False, "confirm"),
        ({"include": [{"risk": "write"}]}, {}, False, "confirm"),
        ({}, {"policy": {"write": "deny"}}, True, "confirm"),
        ({}, {"policy": {"write": "allow"}}, True, "allow"),
        ({"tools": {RUN: {"policy": "allow"}}}, {}, True, "allow"),
        ({"tools": {RUN: {"policy": "deny"}}}, {}, False, "deny"),
    ],
)
def test_a_raised_tool_is_offered_exactly_when_a_read_would_be(
    tmp_path, source, keys, offered, policy
):
    tool = tools_of(tmp_path, source, **keys)[RUN]
    assert (tool["risk"], tool["enabled"], tool["policy"]) == ("write", offered, policy)


def test_a_raised_tool_keeps_its_roles(tmp_path):
    roles = {
        "viewer": {"tools": ["*"], "risks": ["read"]},
        "editor": {"tools": ["*"], "risks": ["write"]},
    }
    tools = tools_of(tmp_path, {}, roles=roles)
    assert (tools[RUN]["roles"], tools["POST /jobs"]["roles"]) == (["viewer"], ["editor"])


@pytest.mark.parametrize(
    "entries",
    [
        {RUN: {"risk": "read"}},
        {"GET *": {"risk": "read"}},
        {RUN: {"paging": {"page": "q"}}},
        {"POST /jobs": {"job": {"poll": RUN, "arguments": {"id": "reply.id"}, "done_when": "ok"}}},
    ],
)
def test_a_tool_stays_a_read_if_the_overlay_says_so_or_repeats_it(tmp_path, entries):
    tool = tools_of(tmp_path, {"tools": entries})[RUN]
    assert (tool["risk"], tool["policy"]) == ("read", "allow")


@pytest.mark.parametrize(
    ("entries", "warns"),
    [
        ({}, True),
        ({"POST *": {"risk": "read"}}, True),
        ({"POST /batch": {"risk": "write"}}, False),
        ({"POST /batch": {"enabled": False}}, False),
    ],
)
def test_a_build_warns_of_a_carrier_that_nobody_reviewed(tmp_path, entries, warns):
    overlay = {"name": "shop", "sources": {"api": {"openapi": "a.json", "tools": entries}}}
    spec = rest([("POST /batch", "", ""), ("GET /jobs", "", "")])
    write_files(tmp_path, {"a.json": spec, "shop.mcpgen.yaml": json.dumps(overlay)})
    built = mcpgen("build", tmp_path / "shop.mcpgen.yaml", "-o", tmp_path)
    assert ("[carries-requests] POST /batch" in built.stderr) == warns


def test_init_withholds_a_get_whose_method_a_header_overrides(tmp_path):
    spec = rest([("GET /items", "listItems", ""), ("GET /jobs", "", "")])
    header = {"name": "X-HTTP-Method-Override", "in": "header", "schema": {"type": "string"}}
    spec["paths"]["/items"]["get"]["parameters"] = [header]
    write_files(tmp_path, {"a.json": spec})
    assert mcpgen("init", tmp_path / "a.json", "-o", tmp_path / "a.mcpgen.yaml").exit_code == 0
    text = (tmp_path / "a.mcpgen.yaml").read_text("utf-8")
    assert "GET /items: # danger: 'X-HTTP-Method-Override' carries other requests" in text
