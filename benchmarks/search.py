"""How often search mode finds the right tool: python benchmarks/search.py DIR [--misses]

DIR holds the specs that the files under search_requests/ name. No overlay tunes them, each request
is the query as it stands, and nothing is sent anywhere.
"""

import argparse
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from mcpgen.building.assembling import load_server
from mcpgen.building.render.contract_files import catalog_of
from mcpgen.diagnostics import Diagnostics
from mcpgen.documents import load_document
from mcpgen.overlay.loading import validated
from mcpgen.runtime.common.search.ranking import Index

REQUESTS = Path(__file__).parent / "search_requests"


@cache
def searchable(spec: Path) -> tuple[Index, dict[str, str]]:
    """The index over every operation, and each tool's operation."""
    sources = {"api": {"openapi": spec.name}}
    overlay = validated({"name": "api", "policy": {"danger": "confirm"}, "sources": sources}, spec)
    entries = catalog_of(load_server(overlay, Diagnostics()), []).tools
    return Index(entries, "api"), {entry.name: entry.operation for entry in entries}


def place_of(request: str, expected: str | list[str], spec: Path) -> int | None:
    index, operations = searchable(spec)
    globs = [expected] if isinstance(expected, str) else expected
    right = {name for name, key in operations.items() if any(fnmatchcase(key, g) for g in globs)}
    if not right:
        raise SystemExit(f"{spec} has no operation {expected}")
    return next((at for at, name in enumerate(index.rank(request), 1) if name in right), None)


def figures(label: str, places: list[int | None]) -> str:
    first, five = (sum(bool(place and place <= top) for place in places) for top in (1, 5))
    total = len(places)
    return (
        f"{label:<28} first {first:>2}/{total:<3} top five {five:>2}/{total} ({five / total:.0%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", type=Path, metavar="DIR")
    parser.add_argument("--misses", action="store_true", help="list what is not in the top five")
    options = parser.parse_args()
    for file in sorted(REQUESTS.glob("*.yaml")):
        every: list[int | None] = []
        for name, requests in load_document(file).data.items():
            spec = next(options.specs.rglob(name), None)
            if spec is None:
                raise SystemExit(f"{options.specs} holds no {name}")
            places = {text: place_of(text, keys, spec) for text, keys in requests.items()}
            print(figures(f"  {name}", list(places.values())))
            every += places.values()
            for text, place in places.items():
                if options.misses and not (place and place <= 5):
                    print(f"    {place or '-'}: {text}")
        print(figures(file.stem, every))


if __name__ == "__main__":
    main()
