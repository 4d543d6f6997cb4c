"""Gitea, from the Swagger file that it serves."""

import base64
import io
import json
import os
import shutil
import subprocess
import tempfile
import urllib.request
import zipfile
from pathlib import Path

import pytest

from tests.live.first_use import User, init_and_build, listening
from tests.support import mcpgen, serve
from tests.support.programs import installed
from tests.support.serving import free_port, server_environment

pytestmark = pytest.mark.live
PASSWORD = "only-for-tests-1"
CONFIG = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    """Reaches the service without mcpgen, to set it up and to see what a call did."""

    def __init__(self, url, token):
        self.url, self.token = url, token

    def fetch(self, path, body=None):
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            self.url + path, body and json.dumps(body).encode(), headers
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.read()

    def api(self, path, body=None):
        return json.loads(self.fetch(f"/api/v1{path}", body))

    def repository(self, name):
        self.api("/user/repos", {"name": name, "private": True, "auto_init": True})
        return {"owner": "admin1", "repo": name}


@pytest.fixture(scope="module")
def gitea():
    program, port = installed("gitea", "bin/gitea"), free_port()
    with tempfile.TemporaryDirectory(prefix="mcpgen-gitea-") as name:
        home = Path(name)
        (home / "app.ini").write_text(CONFIG.format(port=port))
        options = {"cwd": home, "env": {"HOME": name, "PATH": os.defpath}}
        # Gitea does not run as root, and another account cannot reach root's folders.
        command = [shutil.copy(program, home), "--work-path", name, "--config", home / "app.ini"]
        if os.geteuid() == 0:
            for path in (home, home / "app.ini"):
                shutil.chown(path, "nobody")
            options["user"] = "nobody"

        def run(*arguments):
            return subprocess.check_output([*command, *arguments], text=True, **options)

        def add_user(user, *flags):
            account = ["--username", user, "--password", PASSWORD, "--email", f"{user}@example.com"]
            return run("admin", "user", "create", *account, "--must-change-password=false", *flags)

        run("migrate")
        token = add_user("admin1", "--admin", "--access-token").split()[-1]
        add_user("member1")
        with listening([*command, "web"], port, home / "web.log", **options) as url:
            yield Gitea(url, token)


@pytest.fixture(scope="module")
def folder(gitea, tmp_path_factory):
    return init_and_build(tmp_path_factory.mktemp("user"), "gitea", f"{gitea.url}/swagger.v1.json")


@pytest.fixture(scope="module")
def user():
    return User()


@pytest.fixture(scope="module")
def server(gitea, folder, user):
    with serve(folder, env={"GITEA_AUTHORIZATION": gitea.token}, elicitation_callback=user) as one:
        yield one


def read(tool, **arguments):
    """The service is so large that its operations are behind a search tool."""
    return "gitea_call_read_tool", {"tool": f"gitea_{tool}", "arguments": arguments}


def write(tool, **arguments):
    return "gitea_call_write_tool", {"tool": f"gitea_{tool}", "arguments": arguments}


def encoded(content):
    return base64.b64encode(content).decode()


@pytest.fixture(scope="module")
def busy(gitea):
    repo = gitea.repository("busy")
    for number in range(1, 65):
        gitea.api("/repos/admin1/busy/issues", {"title": f"问题 {number}"})
    return repo


@pytest.mark.parametrize("asked", [{}, {"limit": 100}], ids=["default", "above its cap"])
def test_more_leads_to_all_64_issues(server, busy, asked):
    pages = server.pages(*read("issue_list_issues", **busy, **asked))
    assert sorted(issue["number"] for page in pages for issue in page["data"]) == [*range(1, 65)]
    assert not any("warnings" in page or "incomplete" in page for page in pages)


def test_one_call_gives_all_64_titles(server, busy):
    asked = read("issue_list_issues", **busy, result_fields=["title"], result_limit=100)
    assert server.call(*asked) == {"data": [{"title": f"问题 {n}"} for n in range(64, 0, -1)]}
    described = server.data("gitea_describe_tool", {"tool": "gitea_issue_list_issues"})
    assert "title" in described["description"].partition("result_fields")[2]


def test_a_list_without_links_is_whole_or_says_that_it_is_not(gitea, server):
    repo = gitea.repository("labels")
    for number in range(35):
        gitea.api("/repos/admin1/labels/labels", {"name": f"l{number}", "color": "#ff0000"})
    pages = server.pages(*read("issue_list_labels", **repo, page=1))
    count = len({label["id"] for page in pages for label in page["data"]})
    assert count == 35 or "35" in json.dumps([page.get("warnings") for page in pages])


def test_a_search_finds_the_operation(server):
    found = server.data("gitea_search_tools", {"query": "create an issue"})["tools"]
    assert "gitea_issue_create_issue" in [tool["name"] for tool in found]


def test_a_create_happens_only_once_it_is_confirmed(gitea, server, user, monkeypatch):
    call = write("issue_create_issue", **gitea.repository("create"), title="轴承 is late")
    with monkeypatch.context() as patch:
        patch.setattr(user, "action", "decline")
        assert server.error(*call)["code"] == "declined"
    assert gitea.api("/repos/admin1/create/issues") == []
    assert server.data(*call)["number"] == 1
    assert "轴承 is late" in user.asked[-1]
    assert [each["title"] for each in gitea.api("/repos/admin1/create/issues")] == ["轴承 is late"]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ({"content": encoded(bytes(range(256))), "filename": "图 1.png"}, bytes(range(256))),
        ({"text": "价格\r\n1.10", "filename": "note.txt"}, "价格\r\n1.10".encode()),
    ],
    ids=["binary", "text"],
)
def test_an_upload_arrives_byte_for_byte(gitea, server, busy, file, content):
    made = server.data(*write("issue_create_issue_attachment", **busy, index=1, attachment=file))
    assert made["name"] == file["filename"]
    assert gitea.fetch(f"/attachments/{made['uuid']}") == content


@pytest.fixture(scope="module")
def files(gitea):
    return gitea.repository("files")


def content_of(result):
    """A file comes as a block of its own, or as its text."""
    if len(result.content) == 1:
        return json.loads(result.content[0].text)["data"].encode()
    resource = result.content[1].resource
    return base64.b64decode(resource.blob) if hasattr(resource, "blob") else resource.text.encode()


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("2026/价 格.json", b'{"price": 1.10}'),
        ("empty.txt", b""),
        ("page.html", b"<!DOCTYPE html><html>a</html>"),
    ],
    ids=["json", "empty", "html"],
)
def test_a_file_comes_back_as_it_was_stored(server, files, path, content):
    server.data(*write("repo_create_file", **files, filepath=path, content=encoded(content)))
    assert content_of(server.raw(*read("repo_get_raw_file", **files, filepath=path))) == content


def test_an_archive_opens(server, files):
    archive = content_of(server.raw(*read("repo_get_archive", **files, archive="main.zip")))
    assert "files/README.md" in zipfile.ZipFile(io.BytesIO(archive)).namelist()


def test_a_read_follows_a_renamed_repository_and_a_write_names_it(gitea, server):
    repo = gitea.repository("before")
    server.data(*write("repo_edit", **repo, name="after"))
    assert server.data(*read("repo_get", **repo))["name"] == "after"
    error = server.error(*write("issue_create_issue", **repo, title="Lost"))
    assert "/repos/admin1/after/issues" in error["message"]
    assert gitea.api("/repos/admin1/after/issues") == []


def test_a_password_and_sudo_are_both_sent(folder):
    account = {"GITEA_USERNAME": "admin1", "GITEA_PASSWORD": PASSWORD}
    with serve(folder, env=account | {"GITEA_SUDO_HEADER_API_KEY": "member1"}) as server:
        assert server.data(*read("user_get_current"))["id"] == 2


def test_missing_credentials_are_named(folder):
    with serve(folder) as server:
        assert "GITEA_AUTHORIZATION" in server.error(*read("user_get_current"))["message"]


def test_doctor_needs_only_one_of_the_credentials(gitea, folder):
    env = server_environment(folder, {"GITEA_AUTHORIZATION": gitea.token})
    result = mcpgen("doctor", folder, env=env)
    assert result.exit_code == 0, result.output
