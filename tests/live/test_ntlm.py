"""NTLM against Apache with mod_auth_gssapi and gss-ntlmssp."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.live.first_use import User, listening
from tests.support import Upstream, build, operation, rest_spec, serve
from tests.support.programs import installed
from tests.support.serving import free_port, log_file, wait_until

pytestmark = pytest.mark.live
ACCOUNT = {"USER_NAME": "CORP\\clerk", "USER_PASSWORD": "clerk-pass-1"}
AUTH = {"type": "ntlm", "username": "${USER_NAME}", "password": "${USER_PASSWORD}"}
SPEC = rest_spec({"GET /items": "items", "POST /items": operation("add", body={"name": "string"})})
MODULES = "mpm_event authn_core authz_core authz_user auth_gssapi proxy proxy_http"
CONFIG = """
ServerName 127.0.0.1
Listen 127.0.0.1:{port}
User nobody
Group nogroup
PidFile pid
ErrorLog /dev/stderr
CustomLog access "%m %U %>s"
ProxyPass / {service}/
<Location />
  AuthType GSSAPI
  AuthName Shop
  GssapiAllowedMech ntlmssp
  GssapiConnectionBound On
  Require valid-user
</Location>
"""


@pytest.fixture(scope="module")
def service():
    """What Apache protects."""
    with Upstream() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def home():
    """Not under pytest's folder, which Apache's own user cannot enter."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def folder(service, home, tmp_path_factory):
    apache, modules, port = installed("ntlm", "apache2"), installed("ntlm", "modules"), free_port()
    lines = [f"LoadModule {name}_module {modules}/mod_{name}.so" for name in MODULES.split()]
    (home / "conf").write_text("\n".join(lines) + CONFIG.format(port=port, service=service.url))
    (home / "users").write_text("CORP:clerk:clerk-pass-1\n")
    env = os.environ | {"NTLM_USER_FILE": str(home / "users")}
    with listening([apache, "-X", "-d", home, "-f", "conf"], port, home / "log", env=env) as url:
        source = {"openapi": "a.json", "url": url, "auth": AUTH}
        overlay = {"name": "shop", "prefix": "", "sources": {"shop": source}}
        yield build(tmp_path_factory.mktemp("user"), overlay, {"a.json": SPEC})


def test_reads_side_by_side_and_a_write_that_is_sent_once(folder, service, home):
    with serve(folder, env=ACCOUNT | {"MCPGEN_LOG": "debug"}, elicitation_callback=User()) as shop:
        assert [each["data"] for each in shop.parallel([("items", {})] * 6)] == [{"ok": True}] * 6
        assert shop.data("add", {"name": "Nut"}) == {"ok": True}
    assert [each.json for each in service.requests if each.method == "POST"] == [{"name": "Nut"}]
    wait_until(lambda: "POST /items 200" in (home / "access").read_text())
    assert (home / "access").read_text().count("POST") == 1
    logged = log_file(folder).read_text("utf-8")
    assert "> POST" in logged
    assert "clerk-pass" not in logged
    assert "TlRMTVNT" not in logged  # How each NTLM message starts.


def test_a_wrong_password_is_tried_once(folder, service, home):
    service.reset()
    with serve(folder, env=ACCOUNT | {"USER_PASSWORD": "mistaken-1"}) as shop:
        errors = [each["error"] for each in shop.parallel([("items", {})] * 3)]
        errors.append(shop.error("items"))
    assert all("refused the NTLM user name and password" in each["message"] for each in errors)
    assert service.requests == []
    assert (home / "log").read_text().count("gss_accept_sec_context() failed") == 1
