from tests.server.conftest import running_upstream, upstream  # noqa: F401
