"""The generator's readers."""

from pathlib import Path

from mcpgen.diagnostics import InputError
from mcpgen.documents.yaml12 import parse_yaml
from tests.fuzz.runner import Target
from tests.support.building import ROOT

TARGETS = [
    Target(
        "yaml",
        lambda data: parse_yaml(data.decode(errors="replace"), Path("a.yaml"), unique_keys=False),
        lambda: [(ROOT / "specs/erp/stock.yaml").read_bytes()],
        refusals=(InputError,),
    )
]
