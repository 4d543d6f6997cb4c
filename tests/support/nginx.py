"""nginx on a loopback port, sharing requests in turn among other loopback ports."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from .databases import _program
from .serving import free_port, wait_for_port

# One process, so that it needs no other account and its turns are exact.
_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    upstream replicas {{ {servers} keepalive 16; }}
    server {{
        listen 127.0.0.1:{port}{tls};
        location {path}/ {{
            proxy_pass http://replicas/;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Connection "";
            proxy_buffering off;
            client_max_body_size 4m;
        }}
    }}
}}
"""


@contextmanager
def nginx(ports, path="", port=None, certificate=None):
    """Yields the URL under which the replicas' routes are. `certificate` is trustme's."""
    program, port = _program("nginx", "/usr/sbin"), port or free_port()
    servers = " ".join(f"server 127.0.0.1:{own} fail_timeout=1s;" for own in ports)
    with tempfile.TemporaryDirectory(prefix="mcpgen-nginx-") as folder:
        tls = ""
        if certificate:
            certificate.private_key_and_cert_chain_pem.write_to_path(Path(folder, "tls.pem"))
            tls = " ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem"
        config = _CONFIG.format(servers=servers, port=port, path=path, tls=tls)
        Path(folder, "nginx.conf").write_text(config)
        process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
        try:
            wait_for_port(port, process)
            yield f"{'https' if tls else 'http'}://127.0.0.1:{port}{path}"
        finally:
            process.terminate()
            process.wait(30)
