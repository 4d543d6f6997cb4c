"""Runs each test of a module once for every database, through the module's `shop` fixture."""

import pytest

DIALECTS = {"postgres": "postgres", "mariadb": "mysql", "mysql": "mysql", "sqlite": "sqlite"}


def pytest_generate_tests(metafunc):
    if "shop" not in metafunc.fixturenames:
        return
    dialects = getattr(metafunc.function, "dialects", DIALECTS.values())
    programs = [
        pytest.param(program, marks=[pytest.mark.live] if program == "mysql" else [])
        for program, dialect in DIALECTS.items()
        if dialect in dialects
    ]
    metafunc.parametrize("shop", programs, indirect=True, scope="module")


def only(*dialects):
    """Not a skip, which would mean a missing database."""
    return lambda test: setattr(test, "dialects", dialects) or test
