"""Calls SOAP 1.1 and 1.2 services, from the contract that a build made of their WSDL."""

from ...model.backend import Backend, Source


def open_backend(source: Source) -> Backend:
    # Imported here because the generator needs the contract's classes, but no HTTP client.
    from .backend import SoapBackend

    return SoapBackend(source)
