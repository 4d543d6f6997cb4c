from tests.authoring.conftest import project

__all__ = ["project"]
