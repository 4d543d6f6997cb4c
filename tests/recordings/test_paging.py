"""Two recorded pages are enough for a server to read a whole list."""

import json
from urllib.parse import urlencode

import pytest

from tests.authoring.steps import succeed, written
from tests.recordings.recorded import entry, har, init
from tests.support import serve
from tests.support.upstream import Received, Upstream

ROWS = [{"id": number} for number in range(101, 124)]
# Each list's two recorded requests, and where a request's page starts.
LISTS = {
    "usual": ([{}, {"page": 2}], lambda q: (int(q.get("page", 1)) - 1) * 5),
    "short": ([{"p": 1, "_": 11}, {"p": 2, "_": 12}], lambda q: (int(q.get("p", 1)) - 1) * 5),
    "strict": (
        [{"pageNo": 1, "rows": 5}, {"pageNo": 2, "rows": 5}],
        lambda q: (int(q["pageNo"]) - 1) * 5,
    ),
    "zero": ([{"pg": 0}, {"pg": 1}], lambda q: int(q.get("pg", 0)) * 5),
    "skipping": ([{"start": 0}, {"start": 5}], lambda q: int(q.get("start", 0))),
    "ordinal": ([{"von": 1}, {"von": 6}], lambda q: int(q.get("von", 1)) - 1),
    "mislabelled": ([{"offset": 0}, {"offset": 1}], lambda q: int(q.get("offset", 0)) * 5),
    "odata": ([{"$skip": 0}, {"$skip": 5}], lambda q: int(q.get("$skip", 0))),
    "scrolled": ([{}, {"pos": "at-5"}], lambda q: int(q.get("pos", "at-0")[3:])),
    "since": ([{}, {"since_id": 105}], lambda q: int(q.get("since_id", 100)) - 100),
    "search": (
        [{"pager": {"current": 1}}, {"pager": {"current": 2}}],
        lambda q: (q.get("pager", {}).get("current", 1) - 1) * 5,
    ),
}


def answer(request):
    name = request.path.rpartition("/")[2]
    if name == "strict" and request.query.keys() != {"pageNo", "rows"}:
        return 400, {"error": "pageNo and rows are required"}
    start = max(LISTS[name][1](request.json if request.body else request.query), 0)
    reply = {"result": {"rows": ROWS[start : start + 5]}}
    if name == "scrolled":
        reply["resumeFrom"] = f"at-{start + 5}" if start + 5 < len(ROWS) else None
    return reply | ({"total": len(ROWS)} if name == "ordinal" else {})


def recorded(url, name, arguments):
    if name == "search":
        reply = answer(Received("POST", "/api/search", None, json.dumps(arguments).encode()))
        return entry(f"{url}/api/search", reply, method="POST", body=arguments)
    target = f"/api/{name}?{urlencode(arguments)}"
    return entry(url + target, answer(Received("GET", target, None, b"")))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paging")
    with Upstream(answer) as service:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            init(
                har(*(recorded(service.url, n, q) for n, (sent, _) in LISTS.items() for q in sent))
            )
            succeed("build")
        with serve(folder / "generated" / "shop") as session:
            yield session


@pytest.mark.parametrize("name", LISTS)
def test_more_leads_to_every_row(shop, name):
    pages = shop.pages(f"shop_{'post' if name == 'search' else 'get'}_api_{name}")
    assert [row for page in pages for row in page["data"]["result"]["rows"]] == ROWS
    assert not any("warnings" in page or "incomplete" in page for page in pages)


def test_a_filter_that_goes_from_1_to_2_is_no_page_number(project):
    replies = {1: {"rows": ROWS[:5], "total": 9}, 2: {"rows": ROWS[5:10], "total": 14}}
    init(har(*(entry(f"/rows?category={n}&limit=5", reply) for n, reply in replies.items())))
    assert "paging: {" not in written()
