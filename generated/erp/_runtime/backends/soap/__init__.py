"""Calls SOAP 1.1 and 1.2 services, from the contract that a build made of their WSDL."""

from ...model.backend import Backend
from ...model.source import Source
from .backend import SoapBackend


def open_backend(source: Source) -> Backend:
    return SoapBackend(source)
