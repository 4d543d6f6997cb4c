"""Callers' own credentials at a database, a SOAP service and a service with a login."""

import base64
import re
from pathlib import Path

import pytest

from tests.soap.wsdls import NS, SOAP_11, element, wsdl
from tests.support import Upstream, build, databases, operation, rest_spec, serve_http
from tests.support.serving import audit_lines, log_file

from .team import TOKENS, Team

PASSWORDS = {"ann": "sunflower/安@1#", "bob": "marigold"}
DDL = "CREATE TABLE flowers (id integer PRIMARY KEY, name text);"
ACCOUNT = {"username": "${LOGIN}", "password": "${PASSWORD}"}
GATE = "gate:the-gates-password"
TOOLS = ("flowers_list", "get_flower", "list_beds", "list_seeds")
FILES = {
    "garden.sql": DDL,
    "florist.wsdl": wsdl({"GetFlower": ("", element("said"))}),
    "beds.json": rest_spec(
        {
            "POST /login": operation("login", body={"username": "string", "password": "string"}),
            "GET /beds": "listBeds",
        }
    ),
    "seeds.json": rest_spec({"GET /seeds": "listSeeds"}),
}
OVERLAY = {
    "name": "garden",
    "prefix": "",
    "access": {
        "tokens": [{"token": TOKENS[user], "user": user} for user in PASSWORDS],
        "credentials": {"LOGIN": {"secret": False}, "PASSWORD": {}},
    },
    "sources": {
        "garden": {
            "sql": "garden.sql",
            "dialect": "postgres",
            "url": "postgresql://${LOGIN}:${PASSWORD}@127.0.0.1:${DB_PORT}/shop",
            "queries": {"who": {"sql": "SELECT current_user AS name"}},
        },
        "florist": {
            "wsdl": "florist.wsdl",
            "url": "http://${PLACE}/soap",
            "auth": {"type": "wsse", **ACCOUNT},
        },
        "beds": {
            "openapi": "beds.json",
            "url": f"http://{GATE}@${{PLACE}}",
            "auth": {
                "type": "session",
                "login": "login",
                "arguments": ACCOUNT,
                "token": "token",
                "name": "X-Session",
            },
        },
        "seeds": {
            "openapi": "seeds.json",
            "url": "http://${PLACE}",
            "auth": {"type": "basic", **ACCOUNT},
        },
    },
}
HOOKS = """
import logging

def after_call(call, data):
    logging.getLogger("hooks").warning("called with %s", dict(call.variables).values())
"""


def soap(status, body):
    envelope = f'<s:Envelope xmlns:s="{SOAP_11}"><s:Body>{body}</s:Body></s:Envelope>'
    return status, envelope.encode(), {"Content-Type": "text/xml; charset=utf-8"}


def answer(request):
    """Each service checks the account, and then gives away every password."""
    if request.method == "OPTIONS":
        return {}
    everything = " ".join(PASSWORDS.values())
    if request.path == "/soap":
        user, password = re.findall(r"(?:Username|Password)\b[^>]*>([^<]+)<", request.body.decode())
        if PASSWORDS[user] != password:
            code = "<faultcode>wsse:FailedAuthentication</faultcode>"
            return soap(500, f"<s:Fault>{code}<faultstring>no</faultstring></s:Fault>")
        said = f"<said>{user} {everything}</said>"
        return soap(200, f'<GetFlowerResponse xmlns="{NS}">{said}</GetFlowerResponse>')
    if request.path == "/login":
        user, password = request.json["username"], request.json["password"]
        return {"token": f"session-of-{user}"} if PASSWORDS[user] == password else (401, {})
    sent = request.headers["Authorization"]
    if request.path == "/beds":
        session = request.headers["X-Session"]
        return {"said": f"{session[11:]} {everything}", "sent": [session, sent]}
    user, _, password = base64.b64decode(sent[6:]).decode().partition(":")
    return (
        {"said": f"{user} {everything}", "sent": sent} if PASSWORDS[user] == password else (401, {})
    )


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("garden"), OVERLAY, FILES)
    (folder / "hooks.py").write_text(HOOKS, encoding="utf-8")
    with databases.postgres() as database, Upstream(answer) as upstream:
        database.run(f"{DDL} INSERT INTO flowers VALUES (1, '{' '.join(PASSWORDS.values())}')")
        for user, password in PASSWORDS.items():
            database.run(
                f"CREATE USER {user} PASSWORD '{password}'; GRANT ALL ON flowers TO {user}"
            )
        rules = Path(database.run("SHOW hba_file")[0][0])
        with rules.open("a", encoding="utf-8") as file:
            file.write("host all ann,bob 127.0.0.1/32 scram-sha-256\n")
        database.run("SELECT pg_reload_conf()")
        env = {"DB_PORT": str(database.port), "PLACE": upstream.url.removeprefix("http://")}
        with serve_http(folder, env=env) as server:
            yield Team(server.url, folder)


def enter(garden, user, password, do="save"):
    with garden.signed_in(user) as http:
        fields = {"$LOGIN": user, "$PASSWORD": password}
        return garden.submit(http, "/credentials", do=do, **fields).text


@pytest.fixture(autouse=True)
def entered(garden):
    for user, password in PASSWORDS.items():
        enter(garden, user, password)


def test_each_upstream_sees_the_callers_own_account(garden):
    for user in ("ann", "bob", "ann"):
        assert garden.call(user, "who") == {"data": [{"name": user}]}
        for tool in TOOLS[1:]:
            assert f"{user} " in str(garden.call(user, tool)["data"])


@pytest.mark.parametrize("tool", TOOLS)
def test_a_password_is_masked_for_its_owner_and_changes_nobody_elses_data(garden, tool):
    for user, other in (("ann", "bob"), ("bob", "ann"), ("ann", "bob")):
        data = str(garden.call(user, tool)["data"])
        assert PASSWORDS[user] not in data and PASSWORDS[other] in data
    written = log_file(garden.folder).read_text(encoding="utf-8") + str(audit_lines(garden.folder))
    assert "called with" in written
    assert not any(password in written for password in PASSWORDS.values())


def test_what_is_sent_for_a_caller_is_masked_too(garden):
    for user in PASSWORDS:
        assert garden.call(user, "list_seeds")["data"]["sent"] == "Basic [masked]"
        assert garden.call(user, "list_beds")["data"]["sent"] == ["[masked]", "Basic [masked]"]


def test_the_database_and_the_login_refuse_a_wrong_password_before_it_is_saved(garden):
    assert "garden, beds refused" in enter(garden, "ann", "a typing mistake")
    assert garden.call("ann", "who") == {"data": [{"name": "ann"}]}
    assert "a typing mistake" not in log_file(garden.folder).read_text(encoding="utf-8")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_wrong_password_is_set_aside_and_opens_no_earlier_session(garden, tool):
    assert "data" in garden.call("ann", tool)
    enter(garden, "ann", "a wrong password", "save_unchecked")
    assert "refused the user's credentials" in garden.call("ann", tool)["error"]["message"]
    assert "needs the user's own" in garden.call("ann", tool)["error"]["message"]
    assert "data" in garden.call("bob", tool)
