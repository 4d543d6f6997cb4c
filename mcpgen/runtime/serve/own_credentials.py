"""Puts callers' own upstream credentials into a service's calls."""

from ..features.caller_credentials import CredentialStore, UserCredentials
from .service import Service


def use_own_credentials(service: Service) -> UserCredentials:
    credential_store = CredentialStore(service.store, service.sealer)
    credentials = UserCredentials(service.raw_settings, credential_store)
    service.pipeline.outfitters.append(credentials.outfit)
    service.pipeline.on_rejection.append(credentials.rejected)
    return credentials
