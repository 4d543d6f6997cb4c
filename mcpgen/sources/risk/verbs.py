"""The verb of a name or a summary."""

from dataclasses import dataclass

from ...runtime.contract.base import Risk


@dataclass(frozen=True)
class Verb:
    risk: Risk
    word: str
    certain: bool = True
    """False for a word that may mean something else, such as `view` or `order`."""
