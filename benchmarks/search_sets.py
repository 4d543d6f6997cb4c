"""Public sets of requests with their tools, each split into a tuning half and a held-out half.

None of their data is in this project. DIR holds a copy of each, under the folder name given here:

RestGPT   RestBench, Song et al. 2023, github.com/Yifan-Song793/RestGPT (MIT)
MetaTool  ToolE, Huang et al. 2023, github.com/HowieHwong/MetaTool (MIT)
spider    Spider, Yu et al. 2018, github.com/taoyds/spider (data: CC BY-SA 4.0)
cspider   CSpider, Min et al. 2019: the dev.json and gold_dev.sql of its release with 954 questions
"""

import csv
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HALVES = ("tuning", "held_out")
_MOST_IN_A_HALF = 200
_TABLE = re.compile(r"\b(?:from|join)\s+(\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    text: str
    right: frozenset[tuple[str, str]]
    """The source and operation of each tool that counts as a hit, in lower case."""
    topic: str
    """Requests with one topic fall in the same half."""

    @property
    def id(self) -> str:
        return _digest(self.text)


@dataclass(frozen=True)
class RequestSet:
    name: str
    sources: dict[str, dict[str, str]]
    """As in an overlay."""
    requests: list[Request]

    def half(self, name: str) -> list[Request]:
        topics = sorted({request.topic for request in self.requests}, key=_digest)
        own = set(topics[HALVES.index(name) :: 2])
        found = {request.id: request for request in self.requests if request.topic in own}
        return [found[key] for key in sorted(found)[:_MOST_IN_A_HALF]]


def public_sets(folder: Path, scratch: Path) -> Iterator[RequestSet]:
    """Specs that have to be made are written to `scratch`."""
    yield _restbench(folder / "RestGPT")
    yield _toole(folder / "MetaTool/dataset", scratch)
    examples = folder / "spider/evaluation_examples/examples"
    schemas = {each["db_id"]: each for each in _read(examples / "tables.json")}
    english = [(each, each["query"]) for each in _read(examples / "dev.json")]
    yield _databases("Spider", english, schemas, scratch)
    answers = (folder / "cspider/gold_dev.sql").read_text(encoding="utf-8").splitlines()
    chinese = list(zip(_read(folder / "cspider/dev.json"), answers, strict=True))
    yield _databases("CSpider", chinese, schemas, scratch)


def _restbench(folder: Path) -> RequestSet:
    """Any step of a solution is a hit, except the search for an id that most begin with."""
    sources, requests = {}, []
    for name in ("tmdb", "spotify"):
        sources[name] = {"openapi": str(folder / f"specs/{name}_oas.json")}
        for each in _read(folder / f"datasets/{name}.json"):
            steps = [step.strip().lower() for step in each["solution"]]
            steps = [step for step in steps if " /search" not in step] or steps
            right = frozenset((name, step) for step in steps)
            requests.append(Request(each["query"], right, each["query"]))
    return RequestSet("RestBench", sources, requests)


def _toole(folder: Path, scratch: Path) -> RequestSet:
    paths = {
        f"/{name}": {"get": {"operationId": name, "description": text, "responses": {}}}
        for name, text in _read(folder / "plugin_des.json").items()
    }
    spec = scratch / "toole.json"
    document = {"openapi": "3.0.3", "info": {"title": "ToolE", "version": "1"}, "paths": paths}
    spec.write_text(json.dumps(document), encoding="utf-8")
    with (folder / "data/all_clean_data.csv").open(encoding="utf-8", newline="") as file:
        requests = [
            Request(
                row["Query"], frozenset([("toole", f"get /{row['Tool']}".lower())]), row["Tool"]
            )
            for row in csv.DictReader(file)
        ]
    return RequestSet("ToolE", {"toole": {"openapi": str(spec)}}, requests)


def _databases(
    name: str, questions: list[tuple[Any, str]], schemas: dict[str, Any], scratch: Path
) -> RequestSet:
    """All the databases make one server. A hit lists or counts a table that the answer reads."""
    sources, requests = {}, []
    for question, answer in questions:
        database = question["db_id"]
        source = database.lower()
        if source not in sources:
            script = scratch / f"{source}.sql"
            script.write_text("\n".join(_tables(schemas[database])), encoding="utf-8")
            sources[source] = {"sql": str(script), "dialect": "sqlite"}
        tables = _TABLE.findall(answer.lower())
        right = [(source, f"{table}.{verb}") for table in tables for verb in ("list", "count")]
        requests.append(Request(question["question"], frozenset(right), database))
    return RequestSet(name, sources, requests)


def _tables(schema: dict[str, Any]) -> Iterable[str]:
    columns = list(zip(schema["column_names_original"], schema["column_types"], strict=True))
    for number, table in enumerate(schema["table_names_original"]):
        parts = [
            f'"{column}" {"NUMERIC" if kind == "number" else "TEXT"}'
            + (" PRIMARY KEY" if at in schema["primary_keys"] else "")
            for at, ((owner, column), kind) in enumerate(columns)
            if owner == number
        ]
        if not table.startswith("sqlite_"):
            yield f'CREATE TABLE "{table}" ({", ".join(parts)});'


def _read(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
