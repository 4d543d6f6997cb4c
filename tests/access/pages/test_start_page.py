"""The start page, and the pages' two languages."""

import ast
import re
from pathlib import Path

import pytest

from mcpgen.runtime.serve import http
from mcpgen.runtime.serve.http.layout.chinese import CHINESE
from tests.access.team import Team
from tests.support import build, rest_spec, serve_http

pytestmark = pytest.mark.slow


def test_it_links_to_what_the_reader_may_use(office, page):
    links = page.locator("main h2 a")
    page.goto(office.at("/"))
    assert links.all_inner_texts() == ["Approvals", "Your credentials"]
    assert office.url in page.inner_text("main")
    office.open(page, "/credentials", "ann")
    page.get_by_role("link", name="Sales office").click()
    page.wait_for_url(office.at("/"))
    assert links.all_inner_texts() == ["Your credentials"]


def test_a_server_without_sign_in_has_one_too(tmp_path):
    overlay = {"name": "bare", "sources": {"api": {"openapi": "api.json", "url": "${URL}"}}}
    folder = build(tmp_path, overlay, {"api.json": rest_spec({"GET /items": "listItems"})})
    with serve_http(folder) as server:
        start, other = (Team(server.url).get(route) for route in ("/", "/approvals"))
    assert (start.status_code, server.url in start.text) == (200, True)
    assert ("/approvals" in start.text, other.status_code) == (False, 404)


@pytest.mark.parametrize(
    ("accepted", "language"),
    [("zh-CN,zh;q=0.9,en;q=0.8", "zh"), ("de,zh-TW;q=0.5", "zh"), ("en-US,zh", "en"), ("*", "en")],
)
def test_the_browsers_language_is_used(office, accepted, language):
    page = office.get("/nowhere", headers={"Accept-Language": accepted})
    assert (page.status_code, f'<html lang="{language}">' in page.text) == (404, True)


def test_an_unknown_path_does_not_become_a_link(office):
    assert "elsewhere.test" not in office.get("//elsewhere.test/").text


def test_a_chosen_language_lasts_and_keeps_the_search(office, page):
    office.open(page, "/approvals", "boss")
    page.goto(office.at("/approvals?q=退款"))
    page.get_by_role("link", name="中文").click()
    assert page.get_by_label("申请人、工具").input_value() == "退款"
    page.goto(office.at("/credentials"))
    assert page.title() == "我的凭据 - Sales office"


def test_every_sentence_has_its_chinese_and_none_is_left_over():
    folder, texts = Path(http.__file__).parent, set()
    for file in [*folder.glob("pages/*.py"), *folder.glob("layout/s*.py")]:
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = [n for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
        texts |= {node.value for node in constants if isinstance(node.value, str)}
    sentences = {text for text in texts if re.match(r"[A-Z][a-z ]|\{\w+\} ", text)}
    untranslated = {text for text in sentences - CHINESE.keys() if "%" not in text}
    assert untranslated == {"English", "Bearer "}
    assert CHINESE.keys() <= texts
    for english, chinese in CHINESE.items():
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", chinese))
