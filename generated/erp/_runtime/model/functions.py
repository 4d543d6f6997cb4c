"""Calls a function under tools/ with arguments that carry the spec's names."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..contract.requests import UNSET, Arguments, Http, without_unset


class ToolFunction:
    def __init__(self, function: Callable[..., Any], aliases: Mapping[str, str]) -> None:
        """`aliases` gives the parameter for each argument that the function calls otherwise."""
        parameters = inspect.signature(function).parameters
        spec_names = {alias: name for name, alias in aliases.items()}
        self._function = function
        self._parameters = {spec_names.get(name, name): name for name in parameters}
        # A hook may remove even a required argument.
        self._absent = {
            name: UNSET for name, found in parameters.items() if found.default is found.empty
        }

    def __call__(self, arguments: Arguments) -> Any:
        keywords: Arguments = dict(self._absent)
        undeclared = {}
        for name, value in arguments.items():
            if name in self._parameters:
                keywords[self._parameters[name]] = value
            else:
                undeclared[name] = value
        request = self._function(**keywords)
        if isinstance(request, Http):  # It has no place for an argument that a hook made up.
            return request
        return replace(request, arguments=undeclared | without_unset(request.arguments))
