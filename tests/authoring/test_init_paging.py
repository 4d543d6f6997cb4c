"""The `paging` that `init` proposes, and a walk by it with no hand edits."""

import pytest
import yaml

from tests.support import Upstream, mcpgen, operation, rest_spec, serve, write_files


def number(**keywords):
    return {"type": "integer", **keywords}


def replying(described, **fields):
    schema = {"type": "object", "properties": fields}
    content = {"application/json": {"schema": schema}}
    return described | {"responses": {"200": {"description": "A page.", "content": content}}}


TEXT = {"type": "string"}
ITEMS = {"type": "array", "items": {"type": "object", "properties": {"id": TEXT}}}
META = {"type": "object", "properties": {"next-cursor": TEXT}}
PAGEABLE = {"type": "object", "properties": {"pageNo": number(), "pageSize": number()}}
CSV = {"200": {"description": "A file.", "content": {"text/csv": {}}}}
CASES = {
    "GET /one": (
        operation("a", query={"page": number(minimum=1), "per_page": number()}),
        {"page": "page", "size": "per_page", "first": 1},
    ),
    "GET /zero": (
        operation("b", query={"page": number(default=0), "size": number()}),
        {"page": "page", "size": "size", "first": 0},
    ),
    "GET /unsigned": (
        operation("c", query={"page": number(minimum=0), "size": number(), "pageSize": number()}),
        {"page": "page", "size": "pageSize"},
    ),
    "GET /odata": (
        operation("d", query={"$skip": number(), "$top": number()}),
        {"offset": "$skip", "size": "$top"},
    ),
    "GET /brackets": (
        operation("e", query={"page[number]": number(), "page[size]": number()}),
        {"page": "page[number]", "size": "page[size]"},
    ),
    "GET /nested": (
        operation("f", query={"q": PAGEABLE}),
        {"page": "q.pageNo", "size": "q.pageSize"},
    ),
    "GET /cursor": (
        replying(operation("g", query={"cursor": TEXT, "page": number()}), rows=ITEMS, meta=META),
        {"cursor": "cursor", "next": 'meta."next-cursor"'},
    ),
    "GET /after": (
        replying(operation("h", query={"starting_after": TEXT}), data=ITEMS, has_more={}),
        {"cursor": "starting_after", "next": "data[-1].id"},
    ),
    "GET /undescribed": (operation("i", query={"cursor": TEXT}), None),
    "GET /users": (operation("j", query={"startIndex": number(), "count": number()}), None),
    "GET /updates": (
        operation("k", query={"offset": number(description="An identifier."), "limit": number()}),
        None,
    ),
    "GET /misnamed": (
        operation("l", query={"offset": number(description="页数"), "limit": number()}),
        None,
    ),
    "GET /clock": (operation("m", query={"offset": number(), "after": TEXT}), None),
    "GET /wiki": (operation("n", query={"page": TEXT}), None),
    "GET /book/{page}": (operation("o"), None),
    "GET /file": (operation("p", query={"page": number()}) | {"responses": CSV}, None),
    "DELETE /old": (operation("q", query={"page": number(), "size": number()}), None),
}


@pytest.fixture(scope="module")
def overlay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("init-paging")
    write_files(folder, {"shop.json": rest_spec({key: case[0] for key, case in CASES.items()})})
    file = folder / "shop.mcpgen.yaml"
    assert mcpgen("init", folder / "shop.json", "-o", file).exit_code == 0
    return file


@pytest.mark.parametrize("key", CASES)
def test_paging_is_proposed_only_where_the_parameters_show_it(overlay, key):
    entry = yaml.safe_load(overlay.read_bytes())["sources"]["shop"]["tools"][key] or {}
    expected = CASES[key][1]
    assert entry.get("paging") == (expected and expected | {"guessed": True})


def test_what_only_a_person_can_settle_is_a_comment(overlay):
    text = overlay.read_text(encoding="utf-8")
    assert "# paging: {cursor: cursor, guessed: true} # Add `next`" in text
    assert "# paging: {offset: startIndex, size: count, guessed: true} # If this skips" in text


@pytest.mark.parametrize("first", [0, 1])
def test_a_proposal_reaches_every_row(overlay, tmp_path, first):
    def answer(request):
        size, index = int(request.query["pageSize"]), int(request.query.get("page", first)) - first
        return list(range(45))[max(index, 0) * size :][:size]

    with Upstream(answer) as upstream:
        built = mcpgen("build", overlay, "-o", tmp_path / "out", "--url", upstream.url)
        assert built.exit_code == 0, built.output
        with serve(tmp_path / "out" / "shop") as shop:
            assert [n for part in shop.pages("shop_c") for n in part["data"]] == list(range(45))
