"""Signs a request's body and timestamp with an X.509 key, as WS-Security describes."""

from pathlib import Path

import xmlsec
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from lxml import etree
from zeep.wsse.signature import BinarySignature

from ...common.errors import ToolError
from ...common.soap.names import to_document
from ...contract.backends.auth import WsseAuth
from ...model.source import Source

_METHODS = {
    "rsa-sha256": (xmlsec.constants.TransformRsaSha256, xmlsec.constants.TransformSha256),
    "rsa-sha1": (xmlsec.constants.TransformRsaSha1, xmlsec.constants.TransformSha1),
}


class Signer:
    def __init__(self, source: Source, auth: WsseAuth) -> None:
        expand = source.environment.expand
        cert = source.overlay_folder / Path(expand(auth.cert or "")).expanduser()
        named_key = expand(auth.key or "")
        key = source.overlay_folder / Path(named_key).expanduser() if named_key else cert
        password = source.environment.secret(auth.key_password or "") or None
        try:
            _check_pair(cert, key, password)
            self._signature = BinarySignature(key, cert, password, *_METHODS[auth.algorithm])
        except (OSError, ValueError) as error:
            message = f"Source {source.name} cannot sign its requests: {error}."
            raise ToolError("not_configured", f"{message} Ask the user to fix `auth`.") from None

    def sign(self, document: str, charset: str) -> str:
        """Takes the finished text, so that the signature is of what the service will parse."""
        parser = etree.XMLParser(huge_tree=True, resolve_entities=False)
        try:
            envelope = etree.fromstring(document.partition("?>")[2], parser)
            self._signature.apply(envelope, {})
        except (etree.XMLSyntaxError, xmlsec.Error) as error:
            raise ToolError(
                "not_configured",
                f"The request cannot be signed ({error}), and was not sent. XML signatures need "
                "every namespace of the WSDL to be an absolute URI. Tell the user.",
            ) from None
        # zeep puts it first, but strict services want it after all that it refers to.
        security = envelope.findall("{*}Header/{*}Security/{*}BinarySecurityToken/..")[0]
        security.append(security[0])
        return to_document(envelope, charset)


def _check_pair(cert: Path, key: Path, password: str | None) -> None:
    """xmlsec names no cause, and would sign with a key that is not the certificate's."""
    try:
        public = x509.load_pem_x509_certificate(cert.read_bytes()).public_key()
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError(f"{cert} holds no PEM certificate") from None
    try:
        private = load_pem_private_key(key.read_bytes(), password.encode() if password else None)
    except TypeError:
        cause = "is not encrypted, so remove" if password else "is encrypted, and needs"
        raise ValueError(f"the key in {key} {cause} `key_password`") from None
    except (ValueError, UnsupportedAlgorithm):
        hint = ", or `key_password` is wrong" if password else ""
        raise ValueError(f"{key} holds no PEM private key{hint}") from None
    if not isinstance(private, RSAPrivateKey):
        raise ValueError(f"the key in {key} is no RSA key")
    if private.public_key() != public:
        raise ValueError(f"the key in {key} does not belong to the first certificate in {cert}")
