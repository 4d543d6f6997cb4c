"""How often search finds the right tool on public sets: python benchmarks/search_public.py DIR

search_sets.py says what DIR holds. No overlay tunes the specs, and nothing is sent anywhere.
Change the ranking by the tuning half alone, and then measure with --held-out.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from search import figures
from search_sets import RequestSet, public_sets

from mcpgen.building.assembling import load_server
from mcpgen.building.render.contract_files import catalog_of
from mcpgen.diagnostics import Diagnostics
from mcpgen.documents import load_document
from mcpgen.overlay.loading import validated
from mcpgen.runtime.common.search.ranking import Index, merged
from mcpgen.runtime.contract.catalog import ToolEntry

KEYWORDS = Path(__file__).with_name("search_keywords.yaml")
WITH_KEYWORDS = 40


def offered(requests: RequestSet, scratch: Path) -> list[ToolEntry]:
    config = {"name": "api", "policy": {"danger": "confirm"}, "sources": requests.sources}
    server = load_server(validated(config, scratch / "api.mcpgen.yaml"), Diagnostics())
    return [entry for entry in catalog_of(server, []).tools if entry.enabled]


def places(
    requests: RequestSet, half: str, entries: list[ToolEntry]
) -> Iterator[tuple[str, int | None]]:
    """Where the first right tool stands, for each way to ask."""
    index, keywords = Index(entries, "api"), load_document(KEYWORDS).data
    keys = {entry.name: (entry.source, entry.operation.lower()) for entry in entries}
    for number, request in enumerate(requests.half(half)):
        ways = {"as typed": [request.text]}
        if number < WITH_KEYWORDS:
            ways["keywords"] = keywords[request.id].split(", ")
        for way, queries in ways.items():
            ranked = enumerate(merged(map(index.rank, queries)), 1)
            yield way, next((at for at, name in ranked if keys[name] in request.right), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, metavar="DIR")
    parser.add_argument("--held-out", action="store_true", help="instead of the tuning half")
    options = parser.parse_args()
    half = "held_out" if options.held_out else "tuning"
    found: dict[str, dict[str, list[int | None]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        for requests in public_sets(options.sets.resolve(), Path(scratch)):
            entries = offered(requests, Path(scratch))
            for way, place in places(requests, half, entries):
                found[way][f"  {requests.name}, {len(entries)} tools"].append(place)
    for way, by_set in found.items():
        for label, each in by_set.items():
            print(figures(label, each))
        print(figures(f"{half}, {way}", [place for each in by_set.values() for place in each]))


if __name__ == "__main__":
    main()
