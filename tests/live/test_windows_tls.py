"""Windows Python under Wine checks a service's certificate."""

import ssl

import pytest
import trustme

from tests.live.test_windows import SPEC, Windows
from tests.support import Upstream

pytestmark = pytest.mark.live


def test_an_unknown_authority_is_refused_until_it_is_named(tmp_path):
    windows, authority = Windows(tmp_path), trustme.CA(key_type=trustme.KeyType.RSA)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost", key_type=trustme.KeyType.RSA).configure_cert(tls)
    with Upstream(lambda request: SPEC, tls=tls) as service:
        url = f"https://localhost:{service.server_port}/shop.json"
        with pytest.raises(AssertionError, match="is not trusted"):
            windows.mcpgen("init", url)
        assert "2 operations" in windows.mcpgen("init", url, "--ca", "ca.pem")
