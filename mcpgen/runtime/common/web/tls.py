"""The TLS client of a server's calls and of `init`'s downloads."""

import ssl
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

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
    def __init__(self, role: Literal["ca", "cert"], file: Path, error: OSError) -> None:
        super().__init__(error.strerror or str(error))
        self.role = role
        self.file = file


@dataclass(frozen=True, kw_only=True)
class TlsOptions:
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    password: str | None = field(default=None, repr=False)
    verify: bool = True
    legacy: bool = False

    def context(self) -> ssl.SSLContext:
        # The system's own checks refuse many private certificates, such as long-lived ones.
        uses_store = HAS_OWN_STORE and self.verify and not self.ca
        context = _system_context() if uses_store else ssl.create_default_context()
        if not self.verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if self.legacy:
            context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
            context.set_ciphers(_LEGACY_CIPHERS)
            context.options |= _OP_LEGACY_SERVER_CONNECT
        if self.ca or self.legacy:
            # Python 3.13 turned this on, and many company authorities do not meet it.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if self.ca:
            try:
                context.load_verify_locations(self.ca)
            except OSError as error:
                raise UnusableFile("ca", self.ca, error) from None
        if self.cert:
            try:
                # With no password at all, OpenSSL would prompt for one on the terminal.
                context.load_cert_chain(self.cert, self.key, self.password or "")
            except OSError as error:
                raise UnusableFile("cert", self.cert, error) from None
        return context


def _system_context() -> ssl.SSLContext:
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()  # SSL_CERT_FILE counts beside the store.
    return context


def is_weak_certificate(error: BaseException) -> bool:
    return getattr(error, "verify_code", None) in _WEAK_CERTIFICATE
