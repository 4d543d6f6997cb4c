"""The rules that a server enforces, whatever the model asks."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, NonNegativeInt, PositiveFloat, PositiveInt

from ..runtime.contract.base import RISKS, Policy, Risk
from .base import Mark, Section, Texts
from .sql import Condition

_NamedPattern = Literal["email", "phone", "id_card", "card", "secret"]


def _check_regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from error
    except RecursionError:
        raise ValueError("the regular expression nests too deep") from None
    return pattern


class Policies(Section):
    write: Policy = "confirm"
    """The policy for tools whose risk is write."""
    danger: Policy = "deny"
    """The policy for tools whose risk is danger."""
    fallback: Literal["token", "host", "deny"] = "token"
    """What `confirm` means for a host that cannot ask its user."""
    confirm_timeout: PositiveFloat = 300
    """Seconds for which a question or a confirmation token stays open."""
    approval_timeout: PositiveFloat = 86400
    """Seconds for which a request for approval stays open and usable."""


class CustomPattern(Section):
    regex: Annotated[str, AfterValidator(_check_regex)]
    """A Python regular expression. If it takes too long on a text, that whole text is masked."""


class Mask(Section):
    fields: Annotated[Texts, Mark.ADDS_TO_BASE] = []
    """Names or globs of fields whose values are hidden, in any letter case and at any depth."""
    patterns: Annotated[list[_NamedPattern | CustomPattern], Mark.ADDS_TO_BASE] = []
    """What to hide wherever it stands in a text."""
    reveal: Texts = []
    """Fields to show all the same: neither a pattern nor a secret's name hides them."""


class RoleTable(Section):
    where: Annotated[dict[str, Condition], Mark.TYPED_BY_SPEC] = {}
    """The rows that the role reaches, among those that the source's own `where` allows."""
    hide: Annotated[Texts, Mark.ADDS_TO_BASE] = []
    """Columns that the role cannot read, filter, sort or write."""


class Role(Section):
    tools: Texts = []
    """Names or globs of the tools that the role may list and call."""
    risks: list[Risk] = list(RISKS)
    """Keeps only the tools with these risks."""
    tables: Annotated[dict[str, RoleTable] | None, Mark.BUILD_ONLY] = None
    """Limits by `source.table`. With it, `free_query` reaches only tables that the role lists."""


class Audit(Section):
    file: str = "audit.jsonl"
    """Relative to the state directory."""
    max_megabytes: PositiveFloat = 50
    """The size at which the file is set aside and a new one begun."""
    keep: PositiveInt = 20
    """How many such older files are kept."""


class Breaker(Section):
    failures: NonNegativeInt = 5
    """After this many failures in a row, calls are refused for a while. 0 turns that off."""
    cooldown: PositiveFloat = 5
    """Seconds until one call may try again. Each failed try doubles it, up to a minute."""
