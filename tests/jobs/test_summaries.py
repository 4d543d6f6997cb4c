"""`summarize`, with a scripted model behind the host."""

import json

import mcp_types as types
import pytest

from tests.jobs.depot import SPEC, overlay
from tests.support import ERAS, build, connect, serve_http

ROWS = [{"n": n, "phone": "138"} for n in range(50)]
WITH_TOOLS = types.SamplingCapability(tools=types.SamplingToolsCapability())


@pytest.fixture(scope="module")
def url(tmp_path_factory, depot):
    tools = {"listItems": {"summarize": True}, "post": {"summarize": True}}
    rules = overlay(depot, tools, mask={"fields": "phone"})
    folder = build(tmp_path_factory.mktemp("summaries"), rules, {"depot.json": SPEC})
    with serve_http(folder) as process:
        yield process.url


@pytest.fixture
def key(depot, request):
    depot.answers[request.node.name] = ROWS
    return {"key": request.node.name}


def pages_in(messages):
    blocks = [block for message in messages for block in message.content_as_list]
    texts = [block.content[0].text for block in blocks if block.type == "tool_result"]
    texts = [line for line in blocks[0].text.splitlines() if line.startswith('{"data"')] + texts
    return [json.loads(text) for text in texts]


def says(*blocks):
    return types.CreateMessageResultWithTools(role="assistant", content=list(blocks), model="m")


def uses(name, arguments):
    return says(types.ToolUseContent(id="use", name=name, input=arguments))


async def adder(_, params):
    """Reads every page, and gives the sum."""
    pages = pages_in(params.messages)
    if more := pages[-1].get("more"):
        return uses(params.tools[0].name, more["arguments"])
    lists = (page["data"] for page in pages)
    rows = [row for data in lists for row in (data["rows"] if isinstance(data, dict) else data)]
    text = types.TextContent(text=f"{sum(row['n'] for row in rows)} {rows[-1]['phone']}")
    return types.CreateMessageResult(role="assistant", content=text, model="m")


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("capability", [WITH_TOOLS, None])
def test_the_hosts_model_condenses_a_large_result(url, depot, key, era, capability):
    with connect(url, era, sampling_callback=adder, sampling_capabilities=capability) as session:
        summary, *pages = session.pages("list_items", key)
        assert session.data("list_items", {"key": "small"}) == {"key": "small"}
    assert summary["data"] == {"summary": "1225 [masked]"}
    assert summary["summarized"]["read_whole"]
    assert [row["n"] for page in pages for row in page["data"]] == list(range(50))
    assert len(depot.arrivals(key["key"])) == 1


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("capability", [WITH_TOOLS, None])
def test_a_summary_of_a_cut_list_says_so(url, depot, key, era, capability):
    depot.answers[key["key"]] = {"total": 99, "rows": ROWS}
    with connect(url, era, sampling_callback=adder, sampling_capabilities=capability) as session:
        summary = session.call("list_items", key)
    assert summary["data"] == {"summary": "1225 [masked]"}
    assert "counts 99 items and has given 50" in summary["incomplete"]


@pytest.mark.parametrize("era", ERAS)
def test_a_write_is_made_once(url, depot, key, era):
    with connect(url, era, sampling_callback=adder, sampling_capabilities=WITH_TOOLS) as session:
        assert ("summarized" in session.call("post", key)) == (era == "legacy")
    assert len(depot.arrivals(key["key"])) == 1


@pytest.mark.parametrize("era", ERAS)
def test_a_model_that_only_calls_other_tools_gets_nowhere(url, depot, key, era):
    async def stray(_, params):
        return uses("post", {"key": "stray"})

    with connect(url, era, sampling_callback=stray, sampling_capabilities=WITH_TOOLS) as session:
        assert len(session.data("list_items", key)) == 20
    assert not depot.arrivals("stray")


@pytest.mark.parametrize("era", ERAS)
def test_a_long_summary_of_a_part_is_cut_and_marked(url, key, era):
    async def hasty(_, params):
        return says(types.TextContent(text="长" * 20_000))

    with connect(url, era, sampling_callback=hasty, sampling_capabilities=WITH_TOOLS) as session:
        result = session.raw("list_items", key)
    assert len(result.content[0].text) <= 7500
    assert result.structured_content["summarized"]["read_whole"] is False


async def refusing(_, params):
    return types.ErrorData(code=-1, message="The user said no.")


@pytest.mark.parametrize(
    ("era", "model"), [("legacy", None), ("modern", None), ("legacy", refusing)]
)
def test_without_sampling_the_pages_are_the_normal_ones(url, key, era, model):
    with connect(url, era, sampling_callback=model) as session:
        assert [len(page["data"]) for page in session.pages("list_items", key)] == [20, 20, 10]
