"""A MySQL URL's options, as PyMySQL takes them."""

import ssl
from collections.abc import Iterable
from typing import Any

from sqlalchemy.util import asbool

_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
# As text, "false" would count as true.
_FLAGS = ("ssl_disabled", "ssl_verify_identity")


def driver_options(given: Iterable[tuple[str, str]]) -> tuple[dict[str, str], dict[str, Any]]:
    """The options that stay text, and the others. MySQL's own tools write `ssl-mode`."""
    options = {name.replace("-", "_"): value for name, value in given}
    typed: dict[str, Any] = {name: asbool(options.pop(name)) for name in _FLAGS if name in options}
    modes = [options.pop(name) for name in ("ssl_mode", "sslmode", "sslMode") if name in options]
    mode = modes[0].upper().replace("-", "_") if modes else "PREFERRED"
    if mode not in _MODES:
        raise ValueError(f"ssl-mode is one of {', '.join(_MODES)}")
    if mode == "DISABLED":
        typed["ssl_disabled"] = True
    elif mode != "PREFERRED":
        typed["ssl"] = _context(mode, options)
    return options, typed


def _context(mode: str, options: dict[str, str]) -> ssl.SSLContext:
    """Takes the options that name files out of `options`."""
    file, folder = options.pop("ssl_ca", None), options.pop("ssl_capath", None)
    context = ssl.create_default_context(cafile=file, capath=folder)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes fail it.
    context.check_hostname = mode == "VERIFY_IDENTITY"
    if mode == "REQUIRED" and not (file or folder):
        context.verify_mode = ssl.CERT_NONE
    if certificate := options.pop("ssl_cert", None):
        key, password = options.pop("ssl_key", None), options.pop("ssl_key_password", "")
        context.load_cert_chain(certificate, key, password)
    if ciphers := options.pop("ssl_cipher", None):
        context.set_ciphers(ciphers)
    return context
