"""Statements and their results for the debug log, less the values of hidden and masked columns."""

import re
from collections.abc import Iterable
from typing import Any

from ...common.field_names import MASK
from ...common.values import json_safe
from ...contract.backends.sql import Column
from ...model.backend import Call
from ...model.reply import Reply
from ...system import debug_log
from .statements import parameter_name

_NUMBER = re.compile(r"_\d+$")


class StatementLog:
    def __init__(self, source: str, columns: Iterable[Column], call: Call) -> None:
        self._source = source
        self._arguments = call.arguments
        self._concealed = {
            parameter_name(column.name) for column in columns if column.hidden or column.masked
        }

    def statement(self, sql: str, parameters: dict[str, Any]) -> None:
        shown = {
            name: MASK if {name, _NUMBER.sub("", name)} & self._concealed else json_safe(value)
            for name, value in parameters.items()
        }
        debug_log.write([f"{self._source} > {sql}"], shown or None, self._arguments)

    def reply(self, reply: Reply) -> None:
        """Not the driver's rows, which still hold hidden columns."""
        debug_log.write([f"{self._source} < result"], reply.data, self._arguments)
