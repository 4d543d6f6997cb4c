"""A large build counts what a small one lists."""

import re

import pytest

from tests.authoring.specs import openapi
from tests.support import mcpgen, write_files


def with_bad_pattern(number):
    schema = {"type": "string", "pattern": f"({number}"}
    return {"parameters": [{"name": "code", "in": "query", "schema": schema}]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("summary")
    spec = openapi(
        {
            **{f"GET /items{n}": with_bad_pattern(n) for n in range(50)},
            **{f"POST /items{n}": "Create an item" for n in range(7)},
            **{f"DELETE /items{n}": "Delete an item" for n in range(3)},
            "GET /sendInvoice": {"operationId": "sendInvoice"},
        }
    )
    spec["x-ms-paths"] = {f"/other{n}": {} for n in range(4)}
    write_files(folder, {"shop.json": spec})
    command = ("build", folder / "shop.json", "--url", "http://127.0.0.1:9", "-o", folder / "out")
    return lambda *flags: mcpgen(*command, *flags)


def test_a_large_build_fits_a_screen_and_counts_all_that_it_leaves_out(run):
    output = run().output
    assert len(output.splitlines()) <= 24
    for line in (
        r"read +allow +50\n",
        r"write +confirm +8 +check the risk of 1, such as shop_send_invoice",
        r"danger +withheld +3 +the policy for danger is deny",
        r"skipped +4 +it stands under `x-ms-paths`",
        r"and 49 more of warning \[bad-pattern\], which --verbose lists",
    ):
        assert re.search(line, output), output


def test_verbose_lists_every_operation_and_warning(run):
    result = run("--verbose")
    assert len(re.findall(r" /(items|other|send)", result.stdout)) == 65
    assert result.stderr.count("[bad-pattern]") == 50


def test_strict_lists_every_warning_that_fails_it(run):
    result = run("--strict")
    assert (result.exit_code, result.stderr.count("[bad-pattern]")) == (1, 50)
