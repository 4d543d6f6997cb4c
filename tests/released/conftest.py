import json
import shutil
import tarfile

import pytest

from tests.released import shop
from tests.support import mcpgen


@pytest.fixture(scope="package")
def released(tmp_path_factory):
    """The archive, unpacked. Tests leave it as it is."""
    home = tmp_path_factory.mktemp("released")
    with tarfile.open(shop.ARCHIVE) as archive:
        archive.extractall(home, filter="data")
    return home


@pytest.fixture(scope="package")
def recorded(released):
    return json.loads((released / "recorded.json").read_bytes())


@pytest.fixture(scope="package")
def rebuilt(released, tmp_path_factory):
    """A copy of the release's folder, after a build by today's code."""
    home = tmp_path_factory.mktemp("rebuilt")
    shutil.copytree(released / "generated", home / "generated")
    shutil.copytree(shop.PROJECT, home / "specs")
    result = mcpgen("build", home / "specs" / "shop.mcpgen.yaml", "-o", home / "generated")
    assert result.exit_code == 0, result.output
    return home / "generated" / "shop"
