"""Compares our requests with zeep's for each WSDL of a corpus. Nothing is sent or fetched.

    python benchmarks/zeep_corpus.py CORPUS [--only TEXT] [--most N]

Each operation is tried with its required arguments, and again with optional ones.
"""

import argparse
import asyncio
import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

from corpus import build, built_server
from dry_runs import META
from mcp import Client, StdioServerParameters
from samples import NoSample, sample
from zeep_check import Judge, NoVerdict

from mcpgen.commands.diff.builds import offered_tools
from mcpgen.runtime.common.consent_arguments import CONSENT_ARGUMENTS


async def compare(wsdl: Path, folder: Path, most: int | None) -> Counter[str]:
    try:
        judge = Judge(wsdl)
    except NoVerdict as error:
        print(f"  zeep cannot open it: {error}")
        return Counter(unopened=1)
    if build(folder, {"wsdl": str(wsdl), "url": "http://127.0.0.1:9"}).returncode:
        print("  mcpgen cannot open it")
        return Counter(unopened=1)
    server, counts = built_server(folder), Counter[str]()
    env = {"MCPGEN_STATE_DIR": str(folder / "state"), "MCPGEN_CONFIG_DIR": str(folder / "config")}
    command = StdioServerParameters(command=sys.executable, args=[str(server.script)], env=env)
    async with Client(command) as client:
        for tool in offered_tools(server)[:most]:
            name = tool.entry.operation
            for optional in (False, True):
                try:
                    arguments = sample(tool.schema, tool.definitions, optional=optional)
                    added = {*CONSENT_ARGUMENTS, "result_fields", "result_limit"}
                    arguments = {key: arguments[key] for key in arguments if key not in added}
                    result = await client.call_tool(tool.name, arguments, meta=META)
                    if result.is_error:
                        raise NoVerdict(f"the dry run failed: {result.structured_content}")
                    found = judge.differences(name, arguments, result.structured_content["data"])
                except (NoSample, NoVerdict) as error:
                    verdict, reason = "no verdict", str(error)[:200]
                else:
                    verdict, reason = ("different", found[0]) if found else ("same", "")
                counts[verdict] += 1
                if verdict != "same":
                    print(f"  {name}, {verdict}: {reason}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", default="", help="only files with this in their name")
    parser.add_argument("--most", type=int, help="at most this many operations of each")
    options = parser.parse_args()
    with (options.corpus / "manifest.tsv").open(encoding="utf-8", newline="") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    total = Counter[str]()
    for file in (row["file"] for row in rows if row["kind"] == "wsdl"):
        if options.only in file:
            print(file, flush=True)
            with tempfile.TemporaryDirectory() as folder:
                wsdl = (options.corpus / file).resolve()
                counts = asyncio.run(compare(wsdl, Path(folder), options.most))
            print(f"  {dict(counts)}", flush=True)
            total += counts
    print(dict(total))


if __name__ == "__main__":
    main()
