"""The authorization server: its metadata, its keys, and the tokens that it signs."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx2
import jwt

from ...common.errors import ToolError
from ...common.web.public_address import is_loopback
from ...contract.access import OAuth
from ...system.environment import Environment

# No HS256: whoever knows the public key could sign with it.
_ALGORITHMS = (
    *(kind + bits for kind in ("RS", "PS", "ES") for bits in ("256", "384", "512")),
    "EdDSA",
)
_KEYS_FRESH_SECONDS = 300
_KEYS_USABLE_SECONDS = 86400
_REFETCH_SECONDS = 5
_CLOCK_SKEW_SECONDS = 60
_log = logging.getLogger("mcpgen")


class Issuer:
    def __init__(self, oauth: OAuth, environment: Environment, resource: str) -> None:
        self.url = environment.expand(oauth.issuer).strip()
        if not _is_protected(self.url):
            message = "access.oauth.issuer must be an https URL (or http on loopback)."
            raise ToolError("not_configured", message)
        audiences = filter(None, map(environment.expand, oauth.audience))
        self._audiences = list(audiences) or [resource]
        self._jwks_url = environment.expand(oauth.jwks_url or "")
        self._metadata: Mapping[str, Any] = {}
        self._keys: list[dict[str, Any]] = []
        self._fetched = self._refetch_at = -math.inf
        self._fetching = asyncio.Lock()

    async def claims(self, token: str) -> dict[str, Any] | None:
        """None unless the issuer signed the token for this server and it is still good."""
        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, RecursionError):
            return None
        if header.get("alg") not in _ALGORITHMS:
            return None
        for key in await self._keys_named(header.get("kid")):
            if claims := self._verified(token, key, header["alg"]):
                return claims
        return None

    async def endpoint(self, name: str) -> str:
        self._metadata = self._metadata or await self._discover()
        url = self._metadata.get(name)
        if not isinstance(url, str) or not _is_protected(url):
            self._metadata = {}
            raise self._unavailable(f"its metadata has no https `{name}`")
        return url

    async def request(self, method: str, url: str, **options: Any) -> dict[str, Any]:
        """The JSON object in a successful answer; empty if there is none."""
        is_local = is_loopback(urlsplit(url).hostname or "")
        try:
            async with httpx2.AsyncClient(timeout=5, trust_env=not is_local) as client:
                response = await client.request(method, url, **options)
            body = response.json() if response.is_success else None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._unavailable(str(error) or type(error).__name__) from error
        except ValueError:
            return {}
        return body if isinstance(body, dict) else {}

    def _verified(self, token: str, key: dict[str, Any], algorithm: str) -> dict[str, Any] | None:
        if key.get("alg", algorithm) != algorithm or key.get("use", "sig") != "sig":
            return None
        try:
            claims = jwt.decode(
                token,
                jwt.PyJWK(key, algorithm),
                algorithms=[algorithm],
                audience=self._audiences,
                # Issuers disagree on the closing slash, and people on whether to copy it.
                issuer=[self.url.rstrip("/"), self.url.rstrip("/") + "/"],
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp"]},
            )
            # The leeway is for a token from a clock that runs ahead, not for an expired one.
            return claims if float(claims["exp"]) > time.time() else None
        except (jwt.InvalidAudienceError, jwt.InvalidIssuerError) as error:
            expected = f"`iss` must be {self.url}, and `aud` {' or '.join(self._audiences)}"
            _log.warning("A signed token was refused (%s): %s.", error, expected)
        except (jwt.PyJWTError, ValueError, TypeError):
            pass
        return None

    async def _keys_named(self, key_id: str | None) -> list[dict[str, Any]]:
        def matching() -> list[dict[str, Any]]:
            return [key for key in self._keys if not key_id or key.get("kid", key_id) == key_id]

        def are_stale() -> bool:
            return not matching() or time.monotonic() > self._fetched + _KEYS_FRESH_SECONDS

        # While one request fetches, those whose key is known go on without waiting for it.
        if are_stale() and not (self._fetching.locked() and matching()):
            async with self._fetching:
                if are_stale() and time.monotonic() >= self._refetch_at:
                    await self._fetch_keys()
        if time.monotonic() > self._fetched + _KEYS_USABLE_SECONDS:
            raise self._unavailable("its keys cannot be read")
        return matching()

    async def _fetch_keys(self) -> None:
        is_first = not self._keys
        try:
            url = self._jwks_url or await self.endpoint("jwks_uri")
            keys = (await self.request("GET", url)).get("keys")
            if not isinstance(keys, list) or not keys:
                self._metadata = {}
                raise self._unavailable(f"{url} lists no keys")
        except ToolError as error:
            _log.error("%s", error.message)
        else:
            self._keys = [key for key in keys if isinstance(key, dict)]
            self._fetched = time.monotonic()
        # Made-up key ids must not turn this server into a load on the issuer.
        if not (is_first and self._keys):
            self._refetch_at = time.monotonic() + _REFETCH_SECONDS

    async def _discover(self) -> dict[str, Any]:
        parts = urlsplit(self.url)
        root, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
        for url in (
            f"{root}/.well-known/oauth-authorization-server{path}",
            f"{root}{path}/.well-known/openid-configuration",
            f"{root}/.well-known/openid-configuration{path}",
        ):
            metadata = await self.request("GET", url)
            if str(metadata.get("issuer")).rstrip("/") == self.url.rstrip("/"):
                return metadata
        raise self._unavailable("it publishes no metadata that names it as the issuer")

    def _unavailable(self, cause: str) -> ToolError:
        return ToolError("unavailable", f"Cannot use the authorization server {self.url}: {cause}.")


def _is_protected(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    host = parts.hostname or ""
    return bool(host) and (
        parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host))
    )
