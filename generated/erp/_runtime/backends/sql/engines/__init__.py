"""What differs between databases, one module for each."""

from functools import cache
from importlib import import_module

from ....contract.backends.sql import Dialect
from .base import Engine, Out, Work

__all__ = ["Engine", "Out", "Work", "engine_for"]


@cache
def engine_for(dialect: Dialect) -> Engine:
    engine: Engine = import_module(f".{dialect}", __name__).ENGINE
    return engine
