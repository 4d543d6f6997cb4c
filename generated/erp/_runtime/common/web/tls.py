"""The TLS client of a server's calls and of `init`'s downloads."""

import ssl
import sys
from typing import Literal

from ...contract.sources import Tls

if sys.platform == "win32":
    import ctypes

    # Wine's checks pass a chain that reaches no root. Python reads its store for OpenSSL.
    HAS_OWN_STORE = not hasattr(ctypes.windll.ntdll, "wine_get_version")
else:
    # Elsewhere OpenSSL reads the system's authorities itself.
    HAS_OWN_STORE = sys.platform == "darwin"

_LEGACY_CIPHERS = "ALL:!aNULL:!eNULL:@SECLEVEL=0"
_OP_LEGACY_SERVER_CONNECT = 0x4  # The ssl module names it from Python 3.12.
_WEAK_CERTIFICATE = (66, 67, 68)  # OpenSSL's codes for a short key or an old digest.


class UnusableFile(Exception):
    def __init__(self, role: Literal["ca", "cert"], file: str, error: OSError) -> None:
        super().__init__(error.strerror or str(error))
        self.role = role
        self.file = file


def client_context(tls: Tls) -> ssl.SSLContext:
    """`tls` has its variables filled in and its paths resolved."""
    # The system's own checks refuse many private certificates, such as long-lived ones.
    uses_store = HAS_OWN_STORE and tls.verify and not tls.ca
    context = _system_context() if uses_store else ssl.create_default_context()
    if not tls.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if tls.legacy:
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.set_ciphers(_LEGACY_CIPHERS)
        context.options |= _OP_LEGACY_SERVER_CONNECT
    if tls.ca or tls.legacy:
        # Python 3.13 turned this on, and many company authorities do not meet it.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if tls.ca:
        try:
            context.load_verify_locations(tls.ca)
        except OSError as error:
            raise UnusableFile("ca", tls.ca, error) from None
    if tls.cert:
        try:
            # With no password at all, OpenSSL would prompt for one on the terminal.
            context.load_cert_chain(tls.cert, tls.key, tls.password or "")
        except OSError as error:
            raise UnusableFile("cert", tls.cert, error) from None
    return context


def _system_context() -> ssl.SSLContext:
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()  # SSL_CERT_FILE counts beside the store.
    return context


def is_weak_certificate(error: BaseException) -> bool:
    return getattr(error, "verify_code", None) in _WEAK_CERTIFICATE
