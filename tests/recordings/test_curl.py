"""curl commands. tests/live/test_recording.py reads those that Chromium itself writes."""

from pathlib import Path

import pytest

from mcpgen.sources.recordings.formats.curl import read_curl
from tests.recordings.recorded import body_fields, init, parameters, routes

URL = "http://127.0.0.1:9/notes?tag[]=a%20b&n=1"
COPIES = {
    "bash": r"""curl 'http://127.0.0.1:9/notes?tag\[\]=a%20b&n=1' \
  -H 'content-type: application/json' \
  -b 'sid=1' \
  --data-raw $'{"text":"it\'s \\"5%\\"\u0021"}' ;""",
    "firefox bash": rf"""curl '{URL}' --globoff --compressed -X POST -H 'Cookie: sid=1' """
    r"""-H 'Content-Type: application/json' --data-raw $'{"text":"it\'s \\"5%\\"\041"}'""",
    "cmd": r"""curl ^"http://127.0.0.1:9/notes?tag^\[^\]=a^%^20b^&n=1^" ^
  -H ^"content-type: application/json^" ^
  -b ^"sid=1^" ^
  --data-raw ^"^{^\^"text^\^":^\^"it's ^\^\^\^"5^%^\^\^\^"^!^\^"^}^" &""",
    "older firefox cmd": 'curl "http://127.0.0.1:9/notes?tag[]=a"%"20b&n=1" -X POST '
    '-H "Content-Type: application/json" -H "Cookie: sid=1" '
    r'''--data-raw "{""text"":""it's \\""5"%"\\""!""}"''',
}


@pytest.mark.parametrize("copy", COPIES)
def test_each_shells_quoting_is_undone(copy):
    calls = read_curl(f"{COPIES[copy]}\n{COPIES[copy]}\n", Path("calls.txt")).calls
    assert len(calls) == 2
    for call in calls:
        assert (call.method, call.path) == ("POST", "/notes")
        assert call.query == [("tag[]", "a b"), ("n", "1")]
        assert (call.header("cookie"), call.sent) == ("sid=1", {"text": 'it\'s "5%"!'})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_of_mixed_commands(project, encoding):
    text = rf"""
# Notes
{COPIES["cmd"]}

curl -sSXDELETE -u ann:pw 127.0.0.1:9/notes/7 | jq .
curl -G http://127.0.0.1:9/notes -d n=5 --data-urlencode 'q=a&b' -o out.json
curl http://127.0.0.1:9/files -F title=x -F file=@a.pdf
curl http://127.0.0.1:9/pictures -H 'Content-Type: multipart/form-data; boundary=B' \
  --data-raw $'--B\r\nContent-Disposition: form-data; name="n"\r\n\r\n1\r\n--B\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\n\r\n--B--'
curl http://127.0.0.1:9/forms --data-raw 'agent=007&n=1'
curl http://127.0.0.1:9/logo -H 'Accept: image/avif,*/*'
"""  # noqa: E501
    spec, output = init(text.replace("\n", "\r\n").encode(encoding))
    paths = spec["paths"]
    assert len(routes(spec)) == 6
    assert "fonts: 1" in output
    assert paths["/notes/{id}"]["delete"]["security"] == [{"basic": []}]
    assert parameters(paths["/notes"]["get"]) == {"n": "integer", "q": "string"}
    assert [body_fields(paths[path]["post"]) for path in ("/files", "/pictures", "/forms")] == [
        ("multipart/form-data", {"title": "string", "file": "string"}),
        ("multipart/form-data", {"n": "integer", "f": "string"}),
        ("application/x-www-form-urlencoded", {"agent": "string", "n": "integer"}),
    ]


def test_a_required_argument_with_a_secret_s_name(project):
    spec, _ = init("curl http://127.0.0.1:9/invitations/:token")
    assert routes(spec) == {"GET /invitations/{token}"}
